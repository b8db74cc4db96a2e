"""Tags from any classifier, which learns to tell a window in mass from a reference.

The events are dealt into folds, and each fold is scored by classifiers that have seen only the
folds before it. A chance cluster then cannot vouch for itself, as it can where every fold trains
every other: given the earlier folds, each one is a fair test, and so is their sum (Dawid,
J. R. Stat. Soc. A 147, 278).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from lhc_anomaly.analyses.search.channels.event_scores import EventScores
from lhc_anomaly.analyses.search.channels.grid import ScanGrid
from lhc_anomaly.analyses.search.channels.selections import (
    Selection,
    SelectionGroup,
    SelectionResult,
    cache_weakly,
)
from lhc_anomaly.analyses.search.config import Learner, SearchConfig
from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.analyses.search.settings import CLASSIFIER
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.seeds import derive_seed

STRAIGHT = 2  # terms of the features' trend with mass


def accepts_events(data: Events, method: SearchConfig) -> bool:
    return method.learner is not None


def _compute_sideband_weights(mass: Array, inside: Array) -> Array:
    """Give the sidebands the window's mean mass, so that any linear trend with it cancels."""
    middle = mass[inside].mean()
    weight = np.zeros(len(mass))
    for side in (~inside & (mass < middle), ~inside & (mass > middle)):
        weight[side] = 1 / max(abs(mass[side] - middle).sum(), 1e-9)
    return weight


def _blur_scores(scores: EventScores, events: Events) -> tuple[int, Array]:
    """Add noise as wide as the trend that was taken out of each score.

    Taking out a trend moves any sharp edge of the features' joint distribution with the mass, and
    a classifier could read the mass from that edge.
    """
    first, values = scores.of(events)
    decorrelation = scores.decorrelation
    shift = abs(decorrelation.means[0, 1]) + abs(decorrelation.log_spreads[0, 1])
    width = np.resize(CLASSIFIER.blur * shift, values.shape[1])
    noise = np.random.default_rng(len(values)).standard_normal(values.shape, np.float32)
    return first, values + width * noise


def _assign_folds(events: int, folds: int, seed: int) -> Array:
    """Deal each run of neighbours in mass out at random, so that all folds have one spectrum."""
    runs = np.tile(np.arange(folds), (events // folds + 1, 1))
    return np.random.default_rng(seed).permuted(runs, axis=1).ravel()[:events]


@dataclass(frozen=True, eq=False)
class ScoreCuts(Selection):
    """For each fold but the first, an ensemble and the cuts on its score."""

    scores: EventScores
    models: list[tuple[Any, Array]]
    seed: int

    @classmethod
    def fit(cls, data: Events, learner: Learner, window: Array, bins: Array, seed: int) -> Self:
        scores = EventScores.fit(data, bins, STRAIGHT)
        first, x = _blur_scores(scores, data)
        mass, fold = data.mass[first : first + len(x)], _assign_folds(len(x), learner.folds, seed)
        inside = (mass >= window[0]) & (mass < window[1])
        weight, models = _compute_sideband_weights(mass, inside), []
        for k in range(1, learner.folds):
            sidebands = (fold < k) & (weight > 0)
            reference, reference_weight = x[sidebands], weight[sidebands]
            if learner.simulation:
                simulated = learner.simulation.take(learner.simulation.between(*window))
                reference, reference_weight = _blur_scores(scores, simulated)[1], simulated.weight
            own = x[(fold < k) & inside]
            model = learner.ensemble.fit(reference, own, derive_seed(seed, k), reference_weight)
            output = model.predict_proba(x[fold == k])[:, 1]
            models.append((model, np.quantile(output, np.subtract(1, CLASSIFIER.shares))))
        return cls(scores, models, seed)

    @cache_weakly
    def select(self, events: Events) -> SelectionResult:
        first, x = _blur_scores(self.scores, events)
        fold = _assign_folds(len(x), len(self.models) + 1, self.seed)
        category = np.full(len(x), len(CLASSIFIER.shares), np.int8)
        for k, (model, cuts) in enumerate(self.models, start=1):
            category[fold == k] = (model.predict_proba(x[fold == k])[:, 1:] <= cuts).sum(axis=1)
        rows = np.flatnonzero(category < len(CLASSIFIER.shares))
        return SelectionResult(first + rows, category[None, rows])


def _group_masses(masses: Array, spacing: float) -> Iterator[Array]:
    while len(masses):
        count = np.searchsorted(masses, masses[0] * np.exp(spacing))
        yield masses[:count]
        masses = masses[count:]


def generate_groups(data: Events, scope: ScanGrid) -> Iterator[SelectionGroup]:
    """Yield a family for each window that has enough events."""
    learner, unit = scope.method.learner, scope.resolution.unit
    assert learner
    fewest = max(CLASSIFIER.fewest_events, 3 * learner.folds)
    for number, masses in enumerate(_group_masses(scope.masses, CLASSIFIER.spacing * unit)):
        centre = float(np.sqrt(masses[0] * masses[-1]))
        window = centre * np.exp(np.multiply(CLASSIFIER.window, unit))
        low, high = centre * np.exp(np.multiply(CLASSIFIER.sidebands, unit))
        bins = scope.bins[(scope.bins[:, 0] >= low) & (scope.bins[:, 1] <= high)]
        if not len(bins):
            continue
        regions = [(data, ends) for ends in pairwise([bins[0, 0], *window, bins[-1, 1]])]
        regions += [(learner.simulation, tuple(window))] if learner.simulation else []
        if all(len(sample.mass[sample.between(*ends)]) >= fewest for sample, ends in regions):
            seed = derive_seed(scope.method.seed, "window", number)
            yield SelectionGroup(
                channel="classifier",
                names=[f"the events that score highest in the window at {centre:.4g} GeV"],
                selection=ScoreCuts.fit(data, learner, window, bins, seed),
                bins=bins,
                masses=masses,
                resolution=scope.resolution,
                shares=np.full(len(CLASSIFIER.shares), 1 / len(CLASSIFIER.shares)),
                gp_amplitude=CLASSIFIER.amplitude,
                spurious_share=CLASSIFIER.spurious_share,
                is_learned=True,
            )
