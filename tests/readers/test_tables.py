"""Tables with one row an event."""

import awkward as ak
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import uproot

from helpers import external, select, spectrum
from lhc_anomaly.dijet.measurements import measure_both_jets, wrap_builtin_measurement
from lhc_anomaly.dijet.selection import Selection
from lhc_anomaly.dijet.shapes import compute_shape_columns
from lhc_anomaly.errors import InputError

TABLE = pd.DataFrame(
    {
        "mjj": [3500.5, 2800.25, 4100.75],
        "jet1_mass": [500.5, 20.0, 90.0],
        "jet2_mass": [100.25, 30.0, 80.0],
        "jet1_tracks": np.int16([30, 11, 12]),
        "jet2_tracks": np.int16([10, 21, 22]),
        "label": [1, 0, 0],
    }
)
CSV = TABLE.to_csv(index=False)


def to_root(frame, path, kind):
    with uproot.recreate(path) as file:
        getattr(file, kind)("events", {name: frame[name].to_numpy() for name in frame})


WRITERS = {
    "a.parquet": lambda frame, path: frame.assign(note="text").to_parquet(path),
    "a.csv": lambda frame, path: frame.assign(note="text, quoted").to_csv(path),
    "a.csv.gz": lambda frame, path: frame.to_csv(path, index=False),
    "fixed.h5": lambda frame, path: frame.assign(note="text").to_hdf(path, key="a/b"),
    "table.h5": lambda frame, path: frame.to_hdf(
        path, key="a", format="table", data_columns=["label"]
    ),
    "tree.root": lambda frame, path: to_root(frame, path, "mktree"),
    "grid.root.1": lambda frame, path: to_root(frame, path, "mktree"),
    "ntuple.root": lambda frame, path: to_root(frame, path, "mkrntuple"),
}
AS_SAVED = {
    "crlf and bom": "\ufeff" + CSV.replace("\n", "\r\n"),
    "semicolons and decimal commas": CSV.replace(",", ";").replace(".", ","),
    "tabs": CSV.replace(",", "\t"),
    "spaces": CSV.replace(",", " , "),
    "titles": "Run 7, selected events\n\n" + CSV,
    "comments": "# made today\n" + CSV + "# the end\n",
    "numpy's header": "# " + CSV,
    "empty rows": CSV.replace("\n", "\n,,,,,\n\n"),
    "trailing commas": CSV.replace("\n", ",\n"),
    "quotes": TABLE.to_csv(index=False, quoting=1),
    "capitals": CSV.replace("mjj", "MJJ")
    .replace("label", "Label")
    .replace("jet2_mass", "Jet2 Mass"),
    "all capitals": CSV.upper(),
}


def assert_is_the_table(events):
    assert events.mjj.tolist() == [3500.5, 2800.25, 4100.75] and events.label.tolist() == [1, 0, 0]
    assert events.jet1_mass.tolist() == [100.25, 20, 80]  # the lighter one, with its own columns
    assert events.jet1_tracks.tolist() == [10, 11, 22] and events.entry.tolist() == [0, 1, 2]


@pytest.mark.filterwarnings("ignore:(?s).*pickl")
@pytest.mark.parametrize("name", WRITERS)
def test_formats_with_mapped_names(tmp_path, name):
    WRITERS[name](TABLE.rename(columns={"mjj": "M", "jet1_mass": "m1"}), tmp_path / name)
    assert_is_the_table(select(tmp_path / name, columns={"mjj": "M", "jet1_mass": "m1"})[0])
    with pytest.raises(InputError, match=f"{name}: has neither particles .* found .*M"):
        select(tmp_path / name)
    with pytest.raises(InputError, match="no column 'mass' to read as mjj"):
        select(tmp_path / name, columns={"mjj": "mass"})


@pytest.mark.parametrize("variant", AS_SAVED)
def test_csv_as_people_save_it(tmp_path, variant):
    (tmp_path / "a.csv").write_bytes(AS_SAVED[variant].encode())
    assert_is_the_table(select(tmp_path / "a.csv")[0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CSV.replace("2800.25", "n/a?"), "column mjj, entry 1: 'n/a.' is not a finite number"),
        (CSV.replace("3500.5", "#DIV/0!"), "column mjj, entry 0: '#DIV/0!'"),
        (CSV.replace("\n", "\nGeV,GeV,GeV,-,-,-\n", 1), "entry 0: '.*' is not a finite number"),
        (CSV.replace("4100.75", "inf"), "column mjj, entry 2 .*: is infinite"),
        (CSV.replace("21,0", "21,0,7"), "entry 1 has more values than the header"),
        (CSV.partition("\n")[2], "the first row must name the columns"),
        (CSV.replace("jet2_mass", "jet1_mass"), "would both be jet1_mass"),
        ("mjj;x\n3,500;1\n", "'3,500' may have a decimal comma or thousands"),
        (CSV.encode("utf-16").decode("latin-1"), "UTF-8"),
    ],
)
def test_errors_name_file_place_and_cause(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text, "latin-1")
    with pytest.raises(InputError, match=f"a.csv: .*{message}"):
        select(tmp_path / "a.csv")


@pytest.mark.filterwarnings("ignore:(?s).*pickl")
def test_the_public_layout_needs_no_mapping(tmp_path):
    ours, columns = spectrum()[:200].astype(float), {}
    for jet in (1, 2):
        pt, eta, phi, mass = (ours[f"jet{jet}_{k}"] for k in ("pt", "eta", "phi", "mass"))
        values = dict(px=pt * np.cos(phi), py=pt * np.sin(phi), pz=pt * np.sinh(eta), m=mass)
        values |= dict(tau1=0.5 * (mass > 50), tau2=0.125 * (mass > 50), tau3=0.0 * mass)
        columns |= {f"{name}j{jet}": column for name, column in values.items()}
    pd.DataFrame(columns).assign(label=0.0).to_hdf(tmp_path / "a.h5", key="df")
    events, _ = select(tmp_path / "a.h5", Selection(trigger_gev=0))
    assert events.mjj.to_numpy() == pytest.approx(ours.mjj.to_numpy(), rel=2e-3)
    assert np.array_equal(events.jet1_tau21, 0.25 * (ours.jet1_mass > 50))


def test_the_public_layout_as_it_was_published():
    events, _ = select(external("as-saved/features_layout.h5"))
    assert (len(events), events.label.sum()) == (200, 11)
    assert events.mjj[:3].round(1).tolist() == [2388.8, 3271.0, 3043.5]


def test_a_table_without_one_of_a_blocks_columns_is_refused():
    events = spectrum()[:5]
    measured = measure_both_jets(pa.table(events), wrap_builtin_measurement(compute_shape_columns))
    assert len(measured) == 24
    titled = pa.table(events.rename(columns=lambda name: name[:5] + name[5:].title()))
    assert (
        measure_both_jets(titled, wrap_builtin_measurement(compute_shape_columns)).keys()
        == measured.keys()
    )
    renamed = pa.table(events.rename(columns=lambda name: name.replace("groomed_mass", "groomedM")))
    with pytest.raises(
        InputError, match="column jet1_groomed_mass; the nearest is 'jet1_groomedM'"
    ):
        measure_both_jets(renamed, wrap_builtin_measurement(compute_shape_columns))


@pytest.mark.parametrize("column", ["mjj", "jet1_pt", "jet2_mass"])
def test_an_infinite_value_is_refused_only_if_no_cut_drops_its_event(tmp_path, column):
    events = spectrum()[:3].astype(float)
    events.loc[1, column] = np.inf
    events.drop(columns=[] if column == "mjj" else "mjj").to_csv(tmp_path / "a.csv")
    name = column.removeprefix("jet1_").removeprefix("jet2_")
    kept, flow = select(tmp_path / "a.csv", Selection(cuts={name: (None, 13000)}))
    assert kept.entry.tolist() == [0, 2] and flow[f"failed_{name}"] == 1
    with pytest.raises(InputError, match=r"entry 1 .*: is infinite"):
        select(tmp_path / "a.csv", Selection(cuts={name: (0, None)}))


@pytest.mark.parametrize("kind", ["mktree", "mkrntuple"])
def test_elements_of_vector_branches(tmp_path, kind):
    masses = ak.Array([[90.0, 80.0, 5.0], [70.0], [], [20.0, 30.0]])
    with uproot.recreate(path := tmp_path / "a.root") as file:
        getattr(file, kind)("t", {"mjj": np.array([3000, np.nan, -1, 4000]), "jet_m": masses})
    events, flow = select(path, columns={"jet1_mass": "jet_m[0]", "jet2_mass": "jet_m[1]"})
    assert events[["entry", "jet1_mass", "jet2_mass"]].values.tolist() == [[0, 80, 90], [3, 20, 30]]
    assert (flow["no_jets"], flow["one_jet"], flow["selected"]) == (1, 1, 2)
    with pytest.raises(InputError, match=r'jet_m holds a list.* "jet_m\[0\]"'):
        select(path, columns={"jet1_mass": "jet_m"})
