"""What a scan fills in: its range, its tags, and the best test of each channel and mass."""

from dataclasses import dataclass, field

import numpy as np

from lhc_anomaly.analyses.search.channels.grid import ScanGrid
from lhc_anomaly.analyses.search.channels.registry import generate_all_groups
from lhc_anomaly.analyses.search.channels.selections import SelectionGroup
from lhc_anomaly.analyses.search.config import SearchConfig
from lhc_anomaly.analyses.search.inputs.binning import choose_binning
from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.analyses.search.scan.fits import HypothesisTest
from lhc_anomaly.analyses.search.settings import SCAN
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.logs import log_progress
from lhc_anomaly.stats.bump_hunt.fit_range import FitRange
from lhc_anomaly.stats.bump_hunt.rivals import PEAK
from lhc_anomaly.stats.bump_hunt.scan import BumpHuntResult, run_bump_hunt
from lhc_anomaly.stats.infer.look_elsewhere import compute_log_p

Cell = tuple[str, float]  # a channel and a mass


@dataclass
class Scan:
    """The best test of each channel at each mass, and the same in toys."""

    scope: ScanGrid
    hunt: BumpHuntResult
    families: list[SelectionGroup]  # of tags
    best: dict[Cell, HypothesisTest] = field(default_factory=dict)
    toys: dict[Cell, Array] = field(default_factory=dict)  # `log_bonferroni_p` of each
    # Some Gaussian toys of all tests, as `(tests, toys)`, with the tests' weights in their cells.
    gaussian_toys: list[tuple[Array, Array]] = field(default_factory=list)
    fit_p: dict[str, dict[str, float]] = field(default_factory=dict)  # by channel and tag

    def add_toys(
        self, family: SelectionGroup, z: Array, gaussian: Array, log_weights: Array
    ) -> None:
        """Take Z as `(tags, masses, widths, toys)`, and the weights as `(masses, widths)`."""
        least = (compute_log_p(z.max(axis=0)) - log_weights[..., None]).min(axis=1)
        for mass, own in zip(family.masses, least, strict=True):
            cell = family.channel, mass
            self.toys[cell] = np.minimum(self.toys.get(cell, np.inf), own)
        kept = gaussian[..., : SCAN.tail_toys * (1 if self.families else SCAN.cheap_toys)]
        kept = kept.astype(np.float16).reshape(-1, kept.shape[-1])
        self.gaussian_toys.append((kept, np.resize(log_weights, len(kept))))


def initialise_scan(data: Events, method: SearchConfig) -> Scan:
    """Hunt for bumps in all events together, and make the tags, but test none of them yet.

    Raises:
        NotTested: If there are too few events or bins for any fit.
    """
    bins, resolution = choose_binning(data, method)
    counts, energy = data.histogram(bins), method.collision_energy_gev
    masses = resolution.grid(bins[0, 0], bins[-1, 1])
    if method.centres_gev is not None:
        masses = np.unique(np.array(method.centres_gev, float))
    is_chosen = method.range_gev[0] is not None
    found = run_bump_hunt(bins, counts, resolution, energy, masses, is_chosen, not method.is_dijet)
    start = found.start.bin
    masses = masses[FitRange(bins[start:], counts[start:], resolution, energy).testable(masses)]
    peaks = tuple((own.low, own.high) for own in found.fit_range.structures if own.kind == PEAK)
    scope = ScanGrid(bins, start, masses, resolution, method, peaks)
    return Scan(
        scope, found, list(log_progress(generate_all_groups(data, scope), "families of tags"))
    )
