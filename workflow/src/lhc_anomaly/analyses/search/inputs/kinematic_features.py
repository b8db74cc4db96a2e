"""Finds the features that the jet channels and the classifier cannot decorrelate from the mass."""

from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.special import ndtr

from lhc_anomaly.analyses.search.channels.features import fit_scores
from lhc_anomaly.analyses.search.channels.grid import ScanGrid
from lhc_anomaly.analyses.search.channels.jets import JetRanking
from lhc_anomaly.analyses.search.channels.mass_dependence import (
    follows_mass,
    has_deficit,
    has_uneven_tail,
)
from lhc_anomaly.analyses.search.config import SearchConfig
from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.analyses.search.scan.state import initialise_scan
from lhc_anomaly.analyses.search.settings import JETS, SCULPTING
from lhc_anomaly.learn.pairs.ranking import NormalScores, split_jets_by_mass
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.stats.bump_hunt.scan import NotTested

MAX_RANKED_EVENTS = 50_000
MAX_PAIRED_FEATURES = 30


def _mark_jet_shapes(data: Events, scope: ScanGrid) -> Array:
    """Mark the shapes that the jets' momenta nearly determine, or whose ranks follow the mass."""
    inside = data.take(data.between(scope.bins[0, 0], scope.bins[-1, 1]))
    events = inside.take(scope.mark_continuum(data)).thinned(MAX_RANKED_EVENTS)
    if len(events) < SCULPTING.min_tested_rows:
        return np.zeros(len(data.names) // 2 - 1, bool)
    ranking = JetRanking.fit(events)
    shapes = ranking.transform(events).shapes
    assert ranking.decorrelation
    spread = np.exp(np.median(ranking.decorrelation.log_spreads[:, 0], axis=0))
    values = split_jets_by_mass(events.features)[:, 1:]
    ranks = NormalScores.fit(values).transform(values, np.random.default_rng(0))
    is_kinematic = (spread < SCULPTING.min_residual_spread) | follows_mass(ranks)
    mass, width = events.mass.repeat(2), scope.resolution.widths[-1]
    for side in (shapes, -shapes):
        is_kinematic |= has_deficit(side) | has_uneven_tail(
            side, mass, width, [ndtr(-JETS.cuts[0])]
        )
    return is_kinematic


def _mark_for_classifier(data: Events, scope: ScanGrid) -> Array:
    """Mark kinematic features, and pairs whose sum or difference is. A classifier finds both."""
    ranked, tails = fit_scores(data, scope)
    is_kinematic, scores = tails.any(axis=0), ranked.of(data)[1][scope.mark_continuum(data)]
    identity = np.eye(len(data.names), dtype=np.float32)
    for first, second in combinations(np.flatnonzero(~is_kinematic)[:MAX_PAIRED_FEATURES], 2):
        directions = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]], np.float32)
        if has_deficit(scores, directions @ identity[[first, second]]).any():
            is_kinematic[[first, second]] = True
    return is_kinematic


def find_kinematic_features(data: Events, method: SearchConfig) -> list[str]:
    """Name the features to leave out. The channel `features` decides for each of its cuts."""
    if method.tag or not (method.learner or (data.per_jet and len(data.names) > 2)):
        return []
    try:
        scope = initialise_scan(replace(data, names=()), replace(method, centres_gev=[])).scope
    except NotTested:
        return []
    if not data.per_jet:
        is_kinematic = _mark_for_classifier(data, scope)
    else:  # each jet's first feature is its mass, whose turn-on the background allows for
        is_kinematic = np.tile(np.r_[False, _mark_jet_shapes(data, scope)], 2)
    return [name for name, is_marked in zip(data.names, is_kinematic, strict=True) if is_marked]
