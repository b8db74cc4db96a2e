"""Tables with any mass, and histograms."""

import numpy as np
import pandas as pd
import pytest
import uproot

from helpers import select
from lhc_anomaly.dijet.selection import Selection
from lhc_anomaly.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore:(?s).*pickl")

MUONS = pd.DataFrame(
    {
        "M": [91.25, 88.5, 95.0],
        "MET": [5.0, 50.0, 15.0],
        "nPV": [7, 8, 9],
        "jet1_pt": [30.0, 40.0, 50.0],
        "jet1_mass": [9.0, 8.0, 7.0],
        "jet2_mass": [1.0, 2.0, 3.0],
    }
)
COUNTS, EDGES = np.array([50, 20, 0, 3]), np.array([1000.0, 1100, 1250, 1500, 2000])
BINS = pd.DataFrame({"low": EDGES[:-1], "high": EDGES[1:], "events": COUNTS})


def write(frame, path):
    if path.suffix == ".root":
        with uproot.recreate(path) as file:
            file.mktree("events", {name: frame[name].to_numpy() for name in frame})
    elif path.suffix == ".h5":
        frame.to_hdf(path, key="df")
    else:
        getattr(frame, f"to_{path.suffix[1:]}")(path, index=False)
    return path


@pytest.mark.parametrize("suffix", ["csv", "parquet", "h5", "root"])
def test_any_mass_gets_cuts_but_no_trigger_or_jet_order(tmp_path, suffix):
    path = write(MUONS, tmp_path / f"a.{suffix}")
    events, flow = select(path, Selection(variable="M", cuts={"met": (None, 20)}))
    assert events.M.tolist() == [91.25, 95] and events.entry.tolist() == [0, 2]
    assert events.jet1_mass.tolist() == [9, 7] and events.n_vertices.tolist() == [7, 9]
    assert flow == {"events": 3, "failed_met": 1, "selected": 2}
    with pytest.raises(InputError, match=f"a.{suffix}: has no column 'M_ll'.* nearest is 'M'"):
        select(path, Selection(variable="M_ll"))


@pytest.mark.parametrize("suffix", ["csv", "parquet", "h5", "root"])
def test_a_table_of_bins(tmp_path, suffix):
    path = write(BINS.rename(columns=str.title).assign(mjj=1.0), tmp_path / f"a.{suffix}")
    rows, flow = select(path)
    assert list(rows) == ["entry", "label", "weight", *BINS, "variance"]
    assert np.array_equal(rows[list(BINS)], BINS) and flow == {"events": 73, "selected": 73}


def test_root_histograms_alone_and_by_name(tmp_path):
    with uproot.recreate(path := tmp_path / "a.root") as file:
        file["spectra/mjj"] = COUNTS, EDGES
    assert np.array_equal(select(path)[0][list(BINS)], BINS)
    assert select(path, part=1, parts=2)[0].empty
    with uproot.update(path) as file:
        file["twice"] = 2 * COUNTS, EDGES
    assert select(path, columns={"histogram": "twice"})[1]["selected"] == 146
    with pytest.raises(InputError, match=r"histograms \[spectra/mjj, twice\]. Name one"):
        select(path)


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        (Selection(cuts={"low": (1100, None)}), "neither cut nor blinded"),
        (Selection(delta_eta=(1.3, 2.5)), "neither cut nor blinded"),
        (Selection(mjj_gev=(3300, 3700)), "benchmark needs events"),
    ],
)
def test_what_a_histogram_cannot_do(tmp_path, selection, message):
    with pytest.raises(InputError, match=f"a.csv: is a histogram, .*{message}"):
        select(write(BINS, tmp_path / "a.csv"), selection)
