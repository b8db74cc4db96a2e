"""Which pairs of hypotheses are more common than independent jets would make them?

Each jet gets a level for each hypothesis: its log-likelihood ratio, rounded down. An event's level
is the sum of its jets'. Signal piles up at the highest levels, where QCD has next to nothing.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import logsumexp

from lhc_anomaly.learn.pairs.ranking import Jets
from lhc_anomaly.learn.pretrained.hypotheses import Hypotheses, JetHypothesis, PairHypothesis
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.jit import compile_kernel

LOWEST, STEP, LEVELS = 1.0, 0.7, 12  # of a jet's log-likelihood ratio
SIZES = 2.0 ** np.arange(1, 15)  # the signal events that are tried, all equally likely
# Jets are taken as independent to 14%: a level counts as no more than this many events.
INDEPENDENCE_EVENTS = 50
NORMALISING_EVENTS = 10  # the weight of independence against the count at all levels
NEAR = 2  # steps of mass within which pairs share their events


@compile_kernel
def _count_levels(
    singles: Array,
    pairs: Array,
    by_mass: Array,
    taggers: Array,
    slopes: Array,
    cells: Array,
    shapes: Array,
    weight: Array,
) -> None:
    found, levels = np.empty((2, len(slopes)), np.int64), np.empty((2, len(slopes)), np.int64)
    counts, scores = np.zeros(2, np.int64), np.empty(len(slopes), np.float32)
    for light in range(0, len(cells), 2):
        for side in range(2):
            own, shape, count = by_mass[cells[light + side]], shapes[light + side], 0
            for at in range(len(slopes)):
                scores[at] = own[at] + slopes[at] * shape[taggers[at]]
            for at in range(len(slopes)):
                if scores[at] >= 0:
                    level = min(int(scores[at]), LEVELS - 1)
                    found[side, count], levels[side, count] = at, level
                    singles[at, level] += weight[light]
                    count += 1
            counts[side] = count
        for one in range(counts[0]):
            for other in range(counts[1]):
                level = levels[0, one] + levels[1, other]
                pairs[found[0, one], found[1, other], level] += weight[light]


class LevelCounts(NamedTuple):
    """Of some events."""

    singles: Array  # (hypotheses, levels): jets
    pairs: Array  # (lighter jet's hypothesis, heavier jet's, levels): events
    events: float

    @classmethod
    def of(cls, listed: Sequence[JetHypothesis], jets: Jets, events: slice = slice(None)) -> Self:
        """Count all or some of the events."""
        start, stop, _ = events.indices(len(jets.mass) // 2)
        rows, size = slice(2 * start, 2 * stop), len(listed)
        offsets = [own.by_mass - own.separation**2 / 2 - LOWEST for own in listed]
        by_mass = np.ascontiguousarray(np.transpose(offsets) / STEP, np.float32)
        slopes = np.array([own.separation / STEP for own in listed], np.float32)
        taggers, weight = np.array([own.tagger for own in listed], np.uint8), jets.weight[rows]
        singles, pairs = np.zeros((size, LEVELS)), np.zeros((size, size, 2 * LEVELS - 1))
        shapes = np.ascontiguousarray(jets.shapes[rows])
        _count_levels(singles, pairs, by_mass, taggers, slopes, jets.cells[rows], shapes, weight)
        return cls(singles, pairs, float(weight[::2].sum(dtype=float)))

    def joined(self, other: Self) -> Self:
        """Add the counts of other events."""
        singles, pairs = self.singles + other.singles, self.pairs + other.pairs
        return type(self)(singles, pairs, self.events + other.events)

    def if_independent(self) -> Array:
        """Predict `pairs` from the single jets."""
        padded = np.pad(self.singles, ((0, 0), (LEVELS - 1, LEVELS - 1)))
        # For each level of a pair, the other jet's level as this one's rises.
        other = sliding_window_view(padded, LEVELS, axis=1)[..., ::-1]
        return np.tensordot(self.singles, other, (1, 2)) / (2 * self.events + 1e-9)

    def smoothed(self) -> Array:
        """Take `pairs` where they are many, and their prediction where they are few."""
        predicted = self.if_independent()
        return predicted * (INDEPENDENCE_EVENTS + self.pairs) / (INDEPENDENCE_EVENTS + predicted)


def _compute_evidence(seen: Array, due: Array, events: float) -> tuple[Array, Array]:
    """Return ln(Bayes factor) and the likeliest signal events, for rows of counts by level."""
    ratios = np.exp(2 * LOWEST + STEP * (np.arange(due.shape[1]) + 1))
    shares = due * ratios / events
    shares /= shares.sum(axis=1, keepdims=True).clip(min=1)
    total, predicted = (x.sum(axis=1, keepdims=True) + NORMALISING_EVENTS for x in (seen, due))
    due = due * total / predicted + 1e-9
    trust, sizes = 1 / (1 + due / INDEPENDENCE_EVENTS), SIZES[max(events / 2, SIZES[0]) >= SIZES]
    weights, relative = np.array([trust * seen, shares / due], np.float32)
    gains = np.array([(weights * np.log(1 + n * relative)).sum(axis=1) for n in sizes.tolist()])
    gains = gains - np.outer(sizes, (trust * shares).sum(axis=1))
    return logsumexp(gains, axis=0) - np.log(len(SIZES)), sizes[gains.argmax(axis=0)]


class Found(NamedTuple):
    """A pair of hypotheses, with its fitted size."""

    pair: PairHypothesis
    evidence: float  # ln(Bayes factor)
    events: float

    @classmethod
    def of(cls, jets: Sequence[JetHypothesis], evidence: float, size: float, events: float) -> Self:
        level = float(np.log(size / events / 2))
        return cls(PairHypothesis(jets[0], jets[1], level), float(evidence), float(size))


class PairScan:
    """All pairs of the hypotheses that may have any mass."""

    def __init__(self, hypotheses: Hypotheses) -> None:
        self.listed = [own for alike in hypotheses.any_mass.values() for own in alike]
        kinds = [len(alike) for alike in hypotheses.any_mass.values()]
        self._step = np.repeat(np.arange(len(kinds)), kinds)

    def _pairs(self, data: LevelCounts, due: Array) -> tuple[Array, Array, Array]:
        """Return the pairs that any event fits, their evidence, and their sizes."""
        pairs = np.argwhere((self._step[:, None] <= self._step) & data.pairs.any(axis=2))
        return pairs, *_compute_evidence(data.pairs[*pairs.T], due[*pairs.T], data.events)

    def likeliest(self, data: LevelCounts, due: Array, most: int) -> list[Found]:
        """List the pairs with the most evidence. `due` is the background, laid out as the pairs."""
        pairs, evidence, sizes = self._pairs(data, due)
        return [
            Found.of([self.listed[k] for k in pairs[at]], evidence[at], sizes[at], data.events)
            for at in np.argsort(-evidence, kind="stable")[:most]
        ]

    def distinct(self, data: LevelCounts, due: Array) -> Iterator[Found]:
        """Yield the best pair at each place in the two masses, blended with those around it."""
        pairs, evidence, sizes = self._pairs(data, due)
        steps, left = self._step[pairs], np.ones(len(pairs), bool)
        kinds = np.array([own.tagger for own in self.listed], int)[pairs]
        while left.any():
            at = np.flatnonzero(left)[evidence[left].argmax()]
            near = left & (abs(steps - steps[at]).max(axis=1) <= NEAR)
            alike = near & (kinds == kinds[at]).all(axis=1)
            jets = [
                self.listed[own].blended([self.listed[k] for k in others], evidence[alike])
                for own, others in zip(pairs[at], pairs[alike].T, strict=True)
            ]
            yield Found.of(jets, logsumexp(evidence[near]), sizes[at], data.events)
            left &= ~near
