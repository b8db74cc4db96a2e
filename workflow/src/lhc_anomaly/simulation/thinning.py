"""The events of MadGraph's channels, thinned to one shuffled Les Houches file with weights."""

import re

import numpy as np
from scipy.optimize import brentq

from lhc_anomaly.runtime.arrays import Array

EVENT = re.compile(
    r"<event>\n *(?P<particles>\d+) +\d+ +(?P<weight>\S+)(?P<rest>[^<]*)"
    r"(?:<rwgt>\s*<wgt id='bias'>(?P<bias>[^<]*))?"
)
# Two protons at 13 TeV with NNPDF2.3 LO, and one process whose cross section is the mean weight.
HEADER = """<LesHouchesEvents version="3.0">
<init>
2212 2212 6500 6500 0 0 247000 247000 -4 1
{mean:e} 0 {largest:e} 1
</init>
"""


def thin_events(weights: Array, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Keep `count` events at most, by systematic sampling. Return them with their new weights.

    Each is kept with the chance min(1, weight / floor), and then weighs at least the floor.
    """
    order = rng.permutation(len(weights))
    if len(weights) <= count:
        return order, weights[order]
    ends = weights.min() / 2, weights.sum() * 2
    floor = brentq(lambda floor: np.minimum(1, weights / floor).sum() - count, *ends, xtol=1e-300)
    steps = np.floor(rng.random() + np.r_[0, np.cumsum(np.minimum(1, weights[order] / floor))])
    kept = order[np.diff(steps) > 0]
    return kept, np.maximum(weights[kept], floor)


def build_les_houches_events(channels: str, count: int, seed: int) -> str:
    """Thin events whose weights add up to the cross section, and undo the slicing."""
    events = list(EVENT.finditer(channels))
    sampled = np.array([float(event["weight"]) for event in events])
    rows, weights = thin_events(sampled, count, np.random.default_rng(seed))
    weights *= len(rows) / np.array([float(events[row]["bias"] or 1) for row in rows])
    body = "".join(
        f"<event>\n{events[row]['particles']} 1 {weight:e}{events[row]['rest']}</event>\n"
        for row, weight in zip(rows, weights, strict=True)
    )
    return (
        HEADER.format(mean=weights.mean(), largest=weights.max()) + body + "</LesHouchesEvents>\n"
    )
