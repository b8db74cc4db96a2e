"""HEPData's downloads, and plain text with two columns."""

import pandas as pd
import pytest

from helpers import external, select
from lhc_anomaly import search
from lhc_anomaly.errors import InputError
from lhc_anomaly.readers.formats import find_formats

METADATA = "#: name: Figure 1\n#: keyword cmenergies: 7000.0 | 8000.0\n#: SQRT(S) [TeV],,,13\n"
BLOCK = """\
"M(a,b) [MEV]","M(a,b) [MEV] LOW","M(a,b) [MEV] HIGH",{},stat +,stat -,sys +,sys -
4035.0,4034,4036,100,11,-10,5%,-5%
4037.0,4036,4038,-,0,0,0,0
4039.0,4038,4040,25,20%,-20%,5%,-5%

"""
COLUMNS = ["low", "high", "events", "variance"]


def test_hepdata_gives_its_edges_in_gev_and_its_statistical_errors(tmp_path):
    (path := tmp_path / "a.csv").write_text(METADATA + BLOCK.format("Data"))
    expected = [4.034, 4.036, 100, 100, 4.038, 4.04, 25, 25]
    assert select(path)[0][COLUMNS].to_numpy().ravel() == pytest.approx(expected)
    path.write_text(METADATA + BLOCK.format("Data") + "#: RE,,,x\n" + BLOCK.format("Fit"))
    assert select(path, columns={"events": "Data"})[1]["selected"] == 125
    with pytest.raises(InputError, match=r"a.csv: has the dependent variables \['Data', 'Fit'\]"):
        select(path)
    path.write_text(METADATA + BLOCK.format("Data").replace("[MEV]", "[ps]"))
    with pytest.raises(InputError, match="no unit of mass"):
        select(path)


@pytest.mark.parametrize("name", ["cms_jpsi_pairs", "lhcb_pentaquarks"])
def test_real_downloads_equal_their_rows(name):
    path = external(f"collisions/hepdata_{name}.csv")
    rows, table = select(path)[0], pd.read_csv(path, comment="#")
    assert rows.events.tolist() == table.iloc[:, 3].tolist()
    assert search(table, toys=100).facts["events"] == rows.events.sum()


@pytest.mark.parametrize(
    "text",
    [
        "mass events\n101 30\n103 20\n105 10\n",
        "# Dimuons of 2012\n# mass   counts\n  101.0   30\n  103.0   20\n  105.0   10\n",
        "M\tEntries\r\n101\t30\r\n103\t20\r\n105\t10\r\n",
    ],
)
def test_two_columns_of_text_are_bin_centres_and_counts(tmp_path, text):
    (path := tmp_path / "a.txt").write_text(text)
    assert list(find_formats(path)) == ["CSV"]
    expected = [[100, 102, 30, 30], [102, 104, 20, 20], [104, 106, 10, 10]]
    assert select(path)[0][COLUMNS].to_numpy().tolist() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("101 30\n103 20\n105 10\n", "the first row must name the columns"),
        ("m events\n101 30\n103 20\n109 10\n", "no evenly spaced bin centres"),
    ],
)
def test_an_ambiguous_text_table_is_refused_as_a_table(tmp_path, text, message):
    (path := tmp_path / "a.dat").write_text(text)
    with pytest.raises(InputError, match=message):
        select(path)
