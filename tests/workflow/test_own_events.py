"""Forests and the aQGC analysis on the user's own files."""

import re

import pytest

from helpers import DATA, ROOT, Study
from lhc_anomaly.tables import read_frame, read_notes

TEXT = {
    "study": "text",
    "samples": {"main": {"files": [str(DATA / "objects.lhco.gz"), "empty.lhco"]}},
}


@pytest.mark.parametrize("attributes", ["objects", "aqgc"])
def test_forest_on_lhco_text(tmp_path, attributes):
    (tmp_path / "empty.lhco").write_text("0 1 0\n")
    study = Study(tmp_path, TEXT | {"outliers": {"attributes": attributes, "trees": 50}})
    study.run("outliers")
    top, flow = (
        read_frame(study.results / f"outliers/{n}.parquet") for n in ("top_events", "cut_flow")
    )
    assert top.score[0] > 0.55 and top.reason1.str.contains("of its isolation").all()
    assert flow["empty"].tolist() == [0, 1]
    assert (flow.events == flow["empty"] + flow.failed_cut + flow.selected).all()


def test_substructure_of_lhco_text_is_refused_before_any_job(tmp_path):
    (tmp_path / "empty.lhco").touch()
    output = Study(tmp_path, TEXT).run("search", "--dry-run", fails=True)
    assert "objects.lhco.gz is LHCO text, which has no jet constituents" in output


def test_aqgc_on_the_users_file_at_another_coupling(tmp_path):
    own = {"V3": {"files": str(DATA / "objects.lhco.gz"), "cross_section_fb": 2.0}}
    study = Study(tmp_path, {"aqgc": {"files": own, "alpha": {"V0": 0.026}}})
    output = study.run(*(f"results/paper/aqgc/pools/{vertex}.parquet" for vertex in ("V0", "V3")))
    assert "V3: each pool has" in output
    mine, scaled = (read_notes(study.results / f"aqgc/pools/{v}.parquet") for v in ("V3", "V0"))
    assert mine["selected_fb"] == pytest.approx(2.0 * mine["selected"] / 200)
    nominal = read_notes(ROOT / "resources/aqgc/V0.parquet")
    assert scaled["selected_fb"] == pytest.approx(4 * nominal["selected_fb"])


def test_no_events_stop_the_run_and_say_why(tmp_path):
    (tmp_path / "a.lhco").write_text("  # typ eta phi pt\n")
    study = Study(tmp_path, {"samples": {"mine": {"files": "a.lhco"}}})
    output = study.run("outliers", outliers={"attributes": "objects"}, fails=True)
    assert "sample 'mine' has no events: there are none in a.lhco" in output
    files = {"mine": {"files": str(DATA / "objects.lhco.gz")}}
    output = study.run(
        "outliers",
        outliers={"attributes": "masses"},
        samples=files,
        fails=True,
        jets={"trigger_gev": 9000},
    )
    assert re.search("no events of sample 'mine' .* are selected. Of 200: .*below_trigger", output)


def test_one_file_for_two_processes_is_refused(tmp_path):
    own = {"files": str(DATA / "objects.root"), "cross_section_fb": 2.0}
    study = Study(tmp_path, {"aqgc": {"vertices": ["V0", "V3"], "files": {"V0": own, "V3": own}}})
    output = study.run("results/paper/aqgc/selected/distinct", fails=True)
    assert re.search(r"objects.root \(sample 'V0'\) is the same as .* \(sample 'V3'\)", output)
