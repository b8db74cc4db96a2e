"""Tags from jet taggers that were trained beforehand. They are a prior on what a signal is like.

One tagged jet, beside anything or a quark, is tested for every hypothesis. Pairs are too many for
that, and are picked as learned pairs are: by their pairing alone, wherever they lie in mJJ.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from lhc_anomaly.analyses.search.channels import one_jet
from lhc_anomaly.analyses.search.channels.grid import ScanGrid
from lhc_anomaly.analyses.search.channels.pairs import (
    IndependentJets,
    build_pair_group,
    generate_training_ranges,
)
from lhc_anomaly.analyses.search.channels.registry import PRETRAINED
from lhc_anomaly.analyses.search.channels.selections import (
    Selection,
    SelectionGroup,
    SelectionResult,
)
from lhc_anomaly.analyses.search.channels.tagged_jets import TaggedJets
from lhc_anomaly.analyses.search.config import SearchConfig
from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.analyses.search.settings import PRIOR
from lhc_anomaly.learn.pairs.ranking import Jets, get_partner_indices
from lhc_anomaly.learn.pretrained.hypotheses import Hypotheses, JetHypothesis
from lhc_anomaly.learn.pretrained.pairing import LevelCounts, PairScan
from lhc_anomaly.learn.pretrained.taggers import Taggers
from lhc_anomaly.runtime.arrays import Array

QUARK, TOP = "quark jet", "top jet"
DRAWS = 2000  # of a hypothesis, which its cuts are read from
Tag = tuple[JetHypothesis, JetHypothesis | None]  # a jet, and its partner unless that is anything


def accepts_events(data: Events, method: SearchConfig) -> bool:
    if not (method.taggers and one_jet.accepts_events(data, method)):
        return False
    return Taggers.read(method.taggers).columns_in(data.names) is not None


def _compute_log_ratios(tags: Sequence[Tag], jets: Jets, rows: Array) -> Iterator[Array]:
    """Score some jets with their partners, for each tag."""
    partners = get_partner_indices(rows)
    beside = {other: other.log_ratio(jets, partners) for _, other in tags if other}
    for own, other in tags:
        yield own.log_ratio(jets, rows) + (beside[other] if other else 0)


@dataclass(frozen=True)
class TaggedJet(Selection):
    """Either jet follows a hypothesis. All of the tags have the same peak in jet mass."""

    jets: IndependentJets
    tags: Sequence[Tag]
    cuts: Array  # (tags, categories), on the log-likelihood ratio

    def select(self, events: Events) -> SelectionResult:
        first, jets = self.jets.of(events)
        rows = self.tags[0][0].in_reach(jets)
        category = np.zeros((len(self.tags), len(rows)), np.int8)
        each = zip(category, _compute_log_ratios(self.tags, jets, rows), self.cuts, strict=True)
        for own, ratios, cuts in each:
            own[:] = sum((ratios <= cut).view(np.int8) for cut in cuts)
        kept = np.flatnonzero(category.min(axis=0, initial=127) < self.cuts.shape[1])
        rows, starts = np.unique(rows[kept] // 2, return_index=True)
        best = np.minimum.reduceat(category[:, kept], starts, 1) if len(kept) else category[:, :0]
        return SelectionResult(first + rows, best)

    def looser(self, events: Events, bins: Array) -> Array:
        """Count jets by how well the masses fit the first tag, whatever the shapes."""
        (first, jets), (own, other) = self.jets.of(events), self.tags[0]
        rows = own.in_reach(jets)
        fit = np.exp(own.by_mass - own.by_mass.max())[jets.cells[rows]]
        if other:
            fit *= np.exp(other.by_mass - other.by_mass.max())[
                jets.cells[get_partner_indices(rows)]
            ]
        weight = np.bincount(first + rows // 2, fit, len(events))
        return replace(events, weight=weight * events.weight).histogram(bins)


def _compute_cuts(tag: Tag) -> Array:
    """Cut where the hypothesis puts given shares of a signal."""
    rng = np.random.default_rng(0)
    ratios = sum(own.signal_log_ratios(DRAWS, rng) for own in tag if own)
    return np.quantile(ratios, 1 - np.array(PRIOR.efficiencies)).astype(np.float32)


def _generate_fixed_tags(hypotheses: Hypotheses) -> Iterator[tuple[list[Tag], float]]:
    """Yield the tags of each family, and their weight in the trials."""
    quark = [own for own in hypotheses.own_mass if own.name == QUARK]
    masses = np.array(list(hypotheses.any_mass))
    is_boson = (abs(np.log(masses[:, None] / PRIOR.boson_masses)) < PRIOR.near_boson).any(axis=1)
    for alike, own_share in zip(hypotheses.any_mass.values(), is_boson, strict=True):
        weight = PRIOR.boson_weight * own_share / max(is_boson.sum(), 1)
        weight += PRIOR.one_jet_weight / len(masses)
        yield [(own, other) for own in alike for other in (None, *quark)], weight
    for own in hypotheses.own_mass:
        partners = dict.fromkeys([None, *quark, own])
        for other in partners:
            yield [(own, other)], PRIOR.own_mass_weight / len(hypotheses.own_mass) / len(partners)


def _build_single_jet_groups(
    scope: ScanGrid, jets: IndependentJets, hypotheses: Hypotheses
) -> Iterator[SelectionGroup]:
    for tags, weight in _generate_fixed_tags(hypotheses):
        yield SelectionGroup(
            channel=PRETRAINED,
            names=[_describe_hypothesis(*tag) for tag in tags],
            selection=TaggedJet(jets, tags, np.array([_compute_cuts(tag) for tag in tags])),
            bins=scope.bins,
            masses=scope.masses,
            resolution=scope.resolution,
            weight=weight / len(tags),
            shares=np.diff(PRIOR.efficiencies, prepend=0) / PRIOR.efficiencies[-1],
            gp_amplitude=PRIOR.top_amplitude if tags[0][0].name == TOP else PRIOR.amplitude,
            threshold_amplitude=PRIOR.threshold_share * jets.ranked.threshold(tags[0][0].band),
        )


def _describe_hypothesis(own: JetHypothesis, other: JetHypothesis | None) -> str:
    names = [f"a {each.name.replace('_', '-')}" for each in (own, other) if each]
    return " and ".join(names)


def _build_pair_groups(
    data: Events, scope: ScanGrid, jets: IndependentJets, hypotheses: Hypotheses
) -> Iterator[SelectionGroup]:
    """Go down through the ranges of mJJ, each of which holds the one before."""
    (first, scores), scan = jets.of(data), PairScan(hypotheses)
    stop, counts = None, None
    for bins, masses in reversed(list(generate_training_ranges(data, scope))):
        start = data.between(bins[0, 0], bins[-1, 1]).start - first
        more = LevelCounts.of(scan.listed, scores, slice(start, stop))
        stop, counts = start, counts.joined(more) if counts else more
        picked = list(islice(scan.distinct(counts, counts.if_independent()), PRIOR.pairs))
        evidence = np.minimum([own.evidence for own in picked], PRIOR.most_evidence)
        weights = np.exp(PRIOR.tempering * evidence.clip(min=-20))
        for (pair, _, events), weight in zip(picked, weights / weights.sum(), strict=True):
            yield replace(
                build_pair_group(data, jets, pair, events, bins, masses, scope.resolution),
                channel=PRETRAINED,
                names=[_describe_hypothesis(pair.lighter, pair.heavier)],
                weight=weight * PRIOR.pair_weight,
            )


def generate_groups(data: Events, scope: ScanGrid) -> Iterator[SelectionGroup]:
    """Yield the tags of one jet, and the likeliest pairs."""
    assert scope.method.taggers
    widest, _ = next(generate_training_ranges(data, scope))
    bins = max(widest, scope.bins, key=len)
    tagged = TaggedJets.with_taggers(data, bins, Taggers.read(scope.method.taggers))
    jets = IndependentJets.fit(tagged, data)
    yield from _build_single_jet_groups(scope, jets, tagged.hypotheses)
    if tagged.hypotheses.any_mass:
        yield from _build_pair_groups(data, scope, jets, tagged.hypotheses)
