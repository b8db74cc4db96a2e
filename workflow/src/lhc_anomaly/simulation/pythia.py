"""Pythia's cards, and the cross section in its closing statistics."""

import re
from collections.abc import Sequence
from pathlib import Path
from string import Template

from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.files import PathLike

SUM_ROW = re.compile(r"\| sum\s+\|\s+\d+\s+\d+\s+(\d+)\s+\|\s+(\S+)\s+\S+\s+\|")
FB_PER_MB = 1e12
SPREAD = """
PhaseSpace:pTHatMin = {}
PhaseSpace:pTHatMax = {}
PhaseSpace:bias2Selection = on
PhaseSpace:bias2SelectionPow = 5
"""


def render_pythia_card(
    template: PathLike, masses: Sequence[float] | None, pt_hat: Sequence[float] | None = None
) -> str:
    """Fill `$parent`, `$x` and `$y` in a card, and what follows from the parent's mass.

    With `pt_hat`, a process of two to two is spread over that range.
    """
    values = dict(zip(("parent", "x", "y"), masses or (), strict=False))
    if masses:
        values |= {"lowest": masses[0] - 100, "highest": masses[0] + 100}
        values |= {"half": masses[0] / 2, "tenth": masses[0] / 10}
    try:
        card = Template(Path(template).read_text("utf-8-sig")).substitute(values)
    except (KeyError, ValueError) as error:
        raise InputError(f"{template}: cannot fill in {error}; see masses_gev") from None
    return card + SPREAD.format(*pt_hat) if pt_hat else card


def parse_cross_section_fb(printout: PathLike) -> float:
    """Read the cross section of all generated events from what Pythia printed."""
    if not (runs := SUM_ROW.findall(Path(printout).read_text("utf-8"))):
        raise InputError(f"{printout}: Pythia printed no cross section; the run did not finish")
    events = sum(int(accepted) for accepted, _ in runs)
    return sum(int(accepted) / events * float(mb) for accepted, mb in runs) * FB_PER_MB
