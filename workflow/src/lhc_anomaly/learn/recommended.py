"""The recommended classifier: the likelihood ratio of the likeliest pairs of unusual jets."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from lhc_anomaly.errors import InputError
from lhc_anomaly.learn.averaging import ByOdds, Training
from lhc_anomaly.learn.pairs.contrast import Contrast
from lhc_anomaly.learn.pairs.hints import ANY_MASS, find_seed_candidates
from lhc_anomaly.learn.pairs.mixture import Candidate, Pairs, Tilt
from lhc_anomaly.learn.pairs.names import order_mass_first
from lhc_anomaly.learn.pairs.ranking import Jets, Ranking
from lhc_anomaly.runtime.arrays import Array

# A contrast's log posterior is doubled and raised by this much, to the evidence that background
# alone gives the best pair. That of one jet has already gained from the scan.
BOTH_JETS_START, ONE_JET_START = 50, 10
TEMPERATURE = 15  # runners-up within this much evidence keep a say
LEAST_SAY = 1e-3
# Above both, a pair is fitted in detail. With less evidence the details would follow the noise.
CLEAR_EVIDENCE, DETAILED_SAY = 250, 0.05
BLOCK = 100_000  # events that are scored at once


def fit_candidate_signals(
    reference: Jets, data: Jets, most: int
) -> list[tuple[Candidate | Contrast, float]]:
    """Fit a broad signal, and one from each of the best hints, and give each its evidence.

    The background's jets are not quite independent. A pair that only describes that also raises
    the reference's likelihood, and this counts twice against it.
    """
    tilt, scale = cache(partial(Tilt, reference)), data.weight.sum() / reference.weight.sum()
    broad, log_posterior = Contrast.of_both_jets(reference, data)
    found: list[tuple[Candidate | Contrast, float]] = [(broad, BOTH_JETS_START + 2 * log_posterior)]
    for hint in find_seed_candidates(reference, data, most):
        if ANY_MASS not in hint.bands:
            start = Candidate.from_hint(hint, (tilt(hint.bands[0]), tilt(hint.bands[1])))
            pair, log_posterior = start.fitted(Pairs.of(data, hint.bands))
            found.append((pair, log_posterior - 2 * scale * pair.gain(reference)))
        elif min(hint.bands) != ANY_MASS:
            single, log_posterior = Contrast.of_one_jet(hint, reference, data)
            found.append((single, ONE_JET_START + 2 * log_posterior))
    return found


@dataclass(repr=False, eq=False)
class Recommended(ByOdds):
    """Takes the mass and the same shapes of each of two jets.

    Named columns, such as `jet1_mass` and `jet2_tau21`, may come in any order. An array holds one
    jet's mass and shapes, and then the other's.

    Class 1 is fitted as class 0 plus a small signal, with the density b(x) (1 + odds(x)), where
    odds(x) = mu t1(jet 1) t2(jet 2) and each t is a reweighting of class 0's single jets. Nothing
    in it is random.

    Args:
        candidates: Possible signals to fit and weigh up.
        jet_mass: The feature that is the mass, if it has none of the usual names.
    """

    takes_jets: ClassVar[bool] = True
    candidates: int = 24
    jet_mass: str | None = None

    def column_order(self, names: Sequence[Any]) -> list[int]:
        """Arrange named columns as an array must have them. Numbered ones are in that order."""
        if all(isinstance(name, str) for name in names):
            return order_mass_first(names, self.jet_mass)
        return list(range(len(names)))

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the candidates. Only class 0 may have unequal weights."""
        training = Training.of(self, X, y, sample_weight)
        as_given = list(range(training.x.shape[1]))
        self.order_ = self.column_order(self.columns_ or as_given)
        if (width := len(self.order_)) % 2:
            raise InputError(
                "the recommended classifier takes a mass and the same shapes for each of two "
                f"jets, which {width} feature(s) cannot be"
            )
        x = training.x if self.order_ == as_given else training.x[:, self.order_]
        is_data = training.label == 1
        self.ranking_ = Ranking.fit(x[~is_data])
        weight = training.weight[~is_data].astype(np.float64)
        reference = self.ranking_.transform(x[~is_data], weight if np.ptp(weight) else None)
        data = self.ranking_.transform(x[is_data])
        found = fit_candidate_signals(reference, data, self.candidates)
        says = softmax([evidence / TEMPERATURE for _, evidence in found])
        says[0] = max(says[0], LEAST_SAY)  # the broad one orders events far from all the others
        self.signals_: list[tuple[Candidate | Contrast, float]] = []
        for (signal, evidence), say in zip(found, says, strict=True):
            if isinstance(signal, Candidate) and evidence > CLEAR_EVIDENCE and say > DETAILED_SAY:
                self.signals_.append((signal.in_detail(reference, data), say))
            elif say >= LEAST_SAY:
                self.signals_.append((signal, say))
        return self

    def _block_odds(self, events: Array) -> Array:
        jets = self.ranking_.transform(events[:, self.order_])
        return np.sum([say * signal.odds(jets) for signal, say in self.signals_], axis=0)

    def _odds(self, events: Array) -> Array:
        """Average the candidates' odds by their evidence."""
        blocks = np.split(events, range(BLOCK, len(events), BLOCK))
        return np.concatenate([self._block_odds(block) for block in blocks])
