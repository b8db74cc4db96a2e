import os
import subprocess

import awkward as ak
import numpy as np
import pytest

from helpers import DATA, ROOT, bundled, default_config
from lhc_anomaly.errors import InputError
from lhc_anomaly.simulation.packing import quantise_particles
from lhc_anomaly.simulation.pythia import parse_cross_section_fb, render_pythia_card

CARD = ROOT / "resources/cards/pythia/two_prong.cmnd"


def test_masses_are_filled_in():
    card = render_pythia_card(CARD, (3500, 300, 200))
    assert "34:m0 = 3500\n" in card and "24:m0 = 300\n" in card and "23:m0 = 200\n" in card
    with pytest.raises(InputError, match="masses_gev"):
        render_pythia_card(CARD, None)


def test_cross_section_comes_from_pythias_statistics(tmp_path):
    (tmp_path / "0.txt").write_text(
        " | sum      |   10000  10000  10000 |   1.752e-08  0.000e+00 |\n"
    )
    assert parse_cross_section_fb(tmp_path / "0.txt") == pytest.approx(17_520)
    with pytest.raises(InputError, match="did not finish"):
        parse_cross_section_fb(DATA / "README.md")


def test_new_events_are_rounded_like_the_bundled_ones():
    events = bundled("qcd", 20)
    nudged = ak.zip({"pt": events.pt * 1.005, "eta": events.eta + 0.001, "phi": events.phi - 0.001})
    for name in ("pt", "eta", "phi"):
        np.testing.assert_allclose(
            ak.flatten(quantise_particles(nudged)[name]), ak.flatten(events[name]), 1e-6
        )


def test_every_signal_card_can_be_filled_in():
    for name, sample in default_config()["simulation"]["dijet"].items():
        card = render_pythia_card(CARD.with_stem(sample["card"]), sample.get("masses_gev"))
        assert "$" not in card and ("m0 = 3500" in card) == ("masses_gev" in sample), name


def test_a_failed_event_costs_neither_the_run_nor_events(tmp_path):
    """A stand-in for Delphes, in which Pythia fails the eighth event of the seed 5."""
    programs = {
        "DelphesPythia8": """
            setting() { sed -n "s/^$1 = //p" pythia.cmnd; }
            [ "$(setting Main:timesAllowErrors)" = 0 ] || exit 139
            events=$([ "$(setting Random:seed)" = 5 ] && echo 7 || setting Main:numberOfEvents)
            echo "$events of seed $(setting Random:seed)" >"$3"
            echo " | sum | 99 99 $events | ${events}e-12 0 |"
        """,
        "hadd": 'cat "${@:2}" >"$1"',
    }
    for folder in ("bin", "cards"):
        (tmp_path / folder).mkdir()
    for name, text in programs.items():
        (tmp_path / "bin" / name).write_text(f"#!/usr/bin/env bash\n{text}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    (tmp_path / "cards/delphes_card_CMS.tcl").touch()
    command = [
        "bash",
        ROOT / "workflow/scripts/simulation/detector.sh",
        CARD,
        CARD,
        "a.root",
        "10",
        "5",
    ]
    environment = os.environ | {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    with (tmp_path / "printout").open("w") as printout:
        subprocess.run(command, cwd=tmp_path, env=environment, stdout=printout, check=True)
    assert (tmp_path / "a.root").read_text() == "7 of seed 5\n3 of seed 6\n"
    assert parse_cross_section_fb(tmp_path / "printout") == pytest.approx((7 * 7 + 3 * 3) / 10)
