"""Faults that the first rows show stop a run while it is planned, and nothing else does."""

import numpy as np
import pytest

from helpers import DATA, Study, select, spectrum
from lhc_anomaly.dijet.blocks import Block
from lhc_anomaly.dijet.preview import Preview
from lhc_anomaly.dijet.selection import Selection
from lhc_anomaly.errors import InputError
from lhc_anomaly.readers.source import Source

SHAPES, MOMENTA = [Block("shapes")], ["mjj", "jet1_pt", "jet2_pt", "jet1_mass", "jet2_mass"]


def events():
    return spectrum()[:3000].drop(columns="label")


def scaled(factor):
    return events().apply(lambda column: column * (factor if column.name in MOMENTA else 1))


def preview(folder, *frames, blocks=SHAPES, **selection):
    paths = [folder / f"{k}.csv" for k in range(len(frames))]
    for path, frame in zip(paths, frames, strict=True):
        frame.to_csv(path, index=False)
    return Preview(13000).sample("mine", list(map(Source, paths)), Selection(**selection), blocks)


@pytest.mark.parametrize(
    ("frame", "selection", "message"),
    [
        (
            lambda: events().drop(columns="jet2_groomed_mass"),
            {},
            "1.csv: has neither.*groomed_mass",
        ),
        (lambda: scaled(1000), {"mjj_gev": (3300, 3700)}, "as if in MeV"),
        (lambda: scaled(0.001), {}, "as if in TeV"),
        (lambda: events().drop(columns="jet1_eta"), {"cuts": {"jet1_eta": (0, 1)}}, "no column"),
    ],
)
def test_a_fault_in_any_file_is_named(tmp_path, frame, selection, message):
    with pytest.raises(InputError, match=message):
        preview(tmp_path, events(), frame(), **selection)


def test_first_rows_that_are_unlike_the_rest_are_no_fault(tmp_path):
    assert preview(tmp_path, events(), cuts={"mjj": (12000, None)}) is None
    assert preview(tmp_path, events().assign(mjj=0.0), cuts={"mjj": (1, None)}) is None
    strays = events().assign(mjj=lambda own: np.where(own.index < 300, 1e6, own.mjj))
    assert len(preview(tmp_path, strays, events()[:0]).features) == 24
    dropped = events().assign(weight=lambda own: np.where(own.mjj < 3000, 2, 1))
    preview(tmp_path, dropped, cuts={"mjj": (3000, None)}).require_equal_weights("a search")


def test_constituents_are_not_measured():
    path, selection = DATA / "particles.root", Selection(trigger_gev=0)
    first = Preview(13000).sample(
        "mine", [Source(path)], selection, [Block("jets", "mass"), *SHAPES]
    )
    assert first.columns["mjj"].tolist() == select(path, selection)[0].mjj.tolist()
    assert first.features == []


@pytest.mark.parametrize(
    ("target", "signal", "message"),
    [
        ("outliers", {}, "which the isolation forest cannot use"),
        ("limits", {"generated_events": 9000}, "generated_events does not give its acceptance"),
        ("limits", {"systematics": {"isr": {"factors": ["isr"]}}}, "no column 'isr'"),
    ],
)
def test_weights_are_refused_before_any_job(tmp_path, target, signal, message):
    events()[:2000].to_parquet(tmp_path / "data.parquet")
    events()[2000:].assign(weight=np.arange(1000) + 1).to_parquet(tmp_path / "xy.parquet")
    config = {
        "samples": {"data": {"files": "data.parquet"}, "xy": {"files": "xy.parquet"} | signal},
        "search": {"sample": "data", "luminosity_fb": 1},
        "limits": {"signals": ["xy"]},
        "outliers": {"sample": "xy", "attributes": "recommended"},
    }
    study = Study(tmp_path, config)
    output = study.run(target, fails=True)
    assert message in output and "Traceback" not in output
    assert not (study.results / "logs").exists()
