"""What a signal's jet might be: one of the taggers' kinds, with a mass."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax, stdtr

from lhc_anomaly.learn.pairs.hints import ANY_MASS
from lhc_anomaly.learn.pairs.ranking import MASS_LEVELS, SHAPE_SCORES, SLICE_EDGES, Jets
from lhc_anomaly.learn.pretrained.taggers import MASS_EDGES, Taggers
from lhc_anomaly.runtime.arrays import Array

# In steps of 6%, which meet the W, the Z and the Higgs boson to within 2%.
MASSES = 80.4 * 1.06 ** np.arange(-8, 41)
# A peak in ln(mass) is a Student's t. Light jets are measured less well, and a prong that is lost
# or groomed away widens the lower side. It ends at `PEAK_REACH` widths.
PEAK_WIDTH, PEAK_WIDTH_GEV, LOWER_SIDE, PEAK_DOF, PEAK_REACH = 0.04, 5, 1.7, 2, 4
# Jets in a peak hold their whole decay, and so stand out by this much more than the library's do.
# It and the peak were tuned on simulated signals of two, three and four prongs.
IN_PEAK = 1.4
IMPOSSIBLE = -30.0  # a log-likelihood ratio


@dataclass(frozen=True, eq=False)
class JetHypothesis:
    """A jet's log-likelihood ratio to QCD is that of its mass, plus a z - a^2 / 2.

    z is the tagger's score as a normal score among the reference's jets of the same mass, and a is
    the tagger's separation. So the reference alone says how many jets pass a cut.
    """

    name: str
    tagger: int
    separation: float
    by_mass: Array  # the log-likelihood ratio in each cell of mass

    def _cells_at(self, levels: Array | float) -> Array:
        """Return the quantiles of its jets' masses, as cells."""
        below = np.cumsum(np.exp(self.by_mass) * np.diff(MASS_LEVELS))
        return np.searchsorted(below, levels * below[-1])

    @property
    def band(self) -> int:
        """The band of mass that holds the middle of its jets."""
        middle = MASS_LEVELS[self._cells_at(0.5)]
        return int(np.clip(np.searchsorted(SLICE_EDGES, middle) - 1, 0, ANY_MASS - 1))

    def signal_log_ratios(self, count: int, rng: np.random.Generator) -> Array:
        """Draw the log-likelihood ratios of jets that follow it."""
        a = self.separation
        z = rng.normal(a, 1, count).clip(max=SHAPE_SCORES[-1])
        return self.by_mass[self._cells_at(rng.random(count))] + a * z - a * a / 2

    def blended(self, others: Sequence[JetHypothesis], log_weights: Array) -> Self:
        """Take a weighted mean of some hypotheses' masses."""
        each = np.array([own.by_mass for own in others])
        ratios = np.where(each > IMPOSSIBLE, np.exp(each), 0)
        return replace(
            self, by_mass=_log_ratio(softmax(log_weights) @ ratios * np.diff(MASS_LEVELS))
        )

    def in_reach(self, jets: Jets) -> Array:
        """Find the jets whose mass it allows."""
        cells = np.flatnonzero(self.by_mass > IMPOSSIBLE)
        low, high = MASS_LEVELS[[cells[0], cells[-1] + 1]].astype(np.float32)
        return np.flatnonzero((jets.mass >= low) & (jets.mass <= high))

    def log_ratio(self, jets: Jets, rows: Array) -> Array:
        """Score some jets."""
        a = self.separation
        return self.by_mass[jets.cells[rows]] + a * jets.shapes[rows, self.tagger] - a * a / 2


@dataclass(frozen=True, eq=False)
class PairHypothesis:
    """A signal whose lighter and heavier jet follow two hypotheses."""

    lighter: JetHypothesis
    heavier: JetHypothesis
    level: float  # ln(odds) of an event whose likelihood ratio is 1

    @property
    def bands(self) -> tuple[int, int]:
        return self.lighter.band, self.heavier.band

    def odds(self, jets: Jets) -> Array:
        """Return each event's odds of being signal."""
        rows = self.heavier.in_reach(jets)
        rows, odds = rows[rows % 2 == 1], np.zeros(len(jets.mass) // 2)
        lighter = self.lighter.log_ratio(jets, rows - 1).astype(float)
        both = np.exp(self.level + lighter + self.heavier.log_ratio(jets, rows))
        odds[rows // 2] = both * (lighter > IMPOSSIBLE / 2)
        return odds

    def single_jets(self, jets: Jets) -> Iterator[tuple[Array, Array]]:
        """Yield, for each of the signal's jets, the events with a jet in reach, and its ratio."""
        for own in (self.lighter, self.heavier):
            rows = own.in_reach(jets)
            yield rows // 2, np.exp(own.log_ratio(jets, rows), dtype=float)


class Hypotheses(NamedTuple):
    """All that some taggers suggest."""

    any_mass: dict[float, list[JetHypothesis]]  # by their mass
    own_mass: list[JetHypothesis]


def _log_ratio(shares: Array) -> Array:
    """Compare a signal's share in each cell of mass with the reference's."""
    ratio = shares / shares.sum() / np.diff(MASS_LEVELS)
    return np.log(ratio.clip(min=np.exp(IMPOSSIBLE - 1))).clip(min=IMPOSSIBLE).astype(np.float32)


def list_hypotheses(taggers: Taggers, quantiles: Array) -> Hypotheses:
    """List them for a reference whose jets have these masses at `MASS_LEVELS`."""
    found, ln_mass = Hypotheses({}, []), np.log(quantiles.clip(min=1))
    for mass in MASSES[(quantiles[1] < MASSES) & (quantiles[-2] > MASSES)]:
        pulls = (ln_mass - np.log(mass)) / np.hypot(PEAK_WIDTH, PEAK_WIDTH_GEV / mass)
        sides = np.where(pulls < 0, LOWER_SIDE, 1)
        below = sides * (stdtr(PEAK_DOF, (pulls / sides).clip(-PEAK_REACH, PEAK_REACH)) - 0.5)
        peak = _log_ratio(np.diff(below))
        found.any_mass[mass] = [
            JetHypothesis(f"{own.name} jet of {mass:.0f} GeV", k, IN_PEAK * own.separation, peak)
            for k, own in enumerate(taggers.taggers)
            if own.mass_ratio is None
        ]
    for k, own in enumerate(taggers.taggers):
        if own.mass_ratio is not None:
            centres = np.log(MASS_EDGES[1:] * MASS_EDGES[:-1]) / 2
            ratio = np.interp(ln_mass[:-1], centres, own.mass_ratio) + 1e-3
            by_mass = _log_ratio(ratio * np.diff(MASS_LEVELS))
            found.own_mass.append(JetHypothesis(f"{own.name} jet", k, own.separation, by_mass))
    return found
