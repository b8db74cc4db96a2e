"""The pre-trained classifier: the likeliest pairs of jets that the taggers suggest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from lhc_anomaly.errors import InputError
from lhc_anomaly.learn.averaging import ByOdds, Training
from lhc_anomaly.learn.pairs.ranking import Ranking
from lhc_anomaly.learn.pretrained import BUNDLED
from lhc_anomaly.learn.pretrained.hypotheses import list_hypotheses
from lhc_anomaly.learn.pretrained.pairing import LevelCounts, PairScan
from lhc_anomaly.learn.pretrained.taggers import Taggers
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.files import PathLike

PAIRS = 200  # that have a say


@dataclass(repr=False, eq=False)
class Pretrained(ByOdds):
    """Takes the recommended features of two jets, and has a prior: taggers trained on simulation.

    A hypothesis h is a kind of jet and a mass for each of the two jets. The score is the mean of
    the hypotheses' odds, weighted by their Bayes factors B_h for class 1 over class 0. So the
    labels only have to choose among hypotheses, which takes few events. Nothing in it is random.

    Args:
        taggers: A file that the target `taggers` made, in place of the bundled one.
    """

    takes_jets: ClassVar[bool] = True
    taggers: PathLike | None = BUNDLED

    def column_order(self, names: Sequence[Any]) -> list[int]:
        """Find the taggers' features among named columns. Numbered ones are in that order."""
        taggers = Taggers.read(self.taggers or BUNDLED)
        named = all(isinstance(name, str) for name in names)
        order = taggers.columns_in(names) if named else list(range(len(names)))
        if order is None or len(order) != 2 * len(taggers.features):
            raise InputError(
                f"the pretrained classifier needs {', '.join(taggers.features)} of both jets, as "
                f"the feature set `recommended` has them, and not these {len(names)} feature(s)"
            )
        return order

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Weigh up the hypotheses. Only class 0 may have unequal weights."""
        training = Training.of(self, X, y, sample_weight)
        self.taggers_ = Taggers.read(self.taggers or BUNDLED)
        self.order_ = self.column_order(self.columns_ or range(training.x.shape[1]))
        scores, is_data = self.taggers_.scores(training.x[:, self.order_]), training.label == 1
        self.ranking_ = Ranking.fit(scores[~is_data])
        weight = training.weight[~is_data].astype(np.float64)
        scan = PairScan(list_hypotheses(self.taggers_, self.ranking_.masses))
        reference = LevelCounts.of(scan.listed, self.ranking_.transform(scores[~is_data], weight))
        data = LevelCounts.of(scan.listed, self.ranking_.transform(scores[is_data]))
        due = reference.smoothed() * data.events / reference.events
        found = scan.likeliest(data, due, PAIRS)
        says = softmax([own.evidence for own in found]) if found else []
        self.signals_ = [(own.pair, say) for own, say in zip(found, says, strict=True)]
        return self

    def _odds(self, events: Array) -> Array:
        """Average the hypotheses' odds by their evidence."""
        jets = self.ranking_.transform(self.taggers_.scores(events[:, self.order_]))
        return sum((say * pair.odds(jets) for pair, say in self.signals_), np.zeros(len(events)))
