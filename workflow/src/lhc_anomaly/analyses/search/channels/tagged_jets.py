"""Jets as the pre-trained taggers' scores, ranked in the data like any other shapes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from lhc_anomaly.analyses.search.channels.jets import RankedJets
from lhc_anomaly.analyses.search.channels.selections import cache_weakly
from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.learn.pretrained.hypotheses import Hypotheses, list_hypotheses
from lhc_anomaly.learn.pretrained.taggers import Taggers
from lhc_anomaly.runtime.arrays import Array


@cache_weakly
def _score_jets(taggers: Taggers, events: Events) -> Events:
    scores = taggers.scores(events.features[:, taggers.columns_in(events.names)])
    own = ["mass", *(tagger.name for tagger in taggers.taggers)]
    names = tuple(f"jet{k}_{name}" for k in (1, 2) for name in own)
    return replace(events, features=scores, names=names, jet_masses=scores[:, :: len(own)])


@dataclass(frozen=True, eq=False)
class TaggedJets(RankedJets):
    """The data set every efficiency, so a tagger that fits them badly only sorts them badly."""

    taggers: Taggers

    @classmethod
    def with_taggers(cls, data: Events, bins: Array, taggers: Taggers) -> Self:
        ranked = RankedJets.fit(_score_jets(taggers, data), bins)
        return cls(ranked.span, ranked.ranking, ranked.names, taggers)

    def _shapes_of(self, events: Events) -> Events:
        return _score_jets(self.taggers, events)

    @cached_property
    def hypotheses(self) -> Hypotheses:
        return list_hypotheses(self.taggers, self.mass_quantiles)
