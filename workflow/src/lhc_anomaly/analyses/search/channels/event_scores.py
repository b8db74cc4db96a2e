"""An event's features as normal scores that do not depend on its mass."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lhc_anomaly.analyses.search.channels.grid import ScanGrid
from lhc_anomaly.analyses.search.channels.mass_dependence import (
    find_excess_window,
    follows_mass,
    has_deficit,
    has_uneven_tail,
)
from lhc_anomaly.analyses.search.channels.selections import cache_weakly
from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.analyses.search.settings import FEATURES, JETS, SCULPTING
from lhc_anomaly.learn.pairs.conditional_quantiles import ConditionalQuantiles
from lhc_anomaly.learn.pairs.decorrelation import Decorrelation
from lhc_anomaly.learn.pairs.ranking import NormalScores
from lhc_anomaly.runtime.arrays import Array

SCORES = np.linspace(-4.4, 4.4, 45)


def compute_basis(mass: Array, span: tuple[float, float], term_count: int) -> Array:
    """Return Legendre polynomials of ln(mass), as `(events, term_count)`."""
    u = 2 * np.log(mass / span[0]) / np.log(span[1] / span[0]) - 1
    return np.polynomial.legendre.legvander(u, term_count - 1)


def _build_rows(events: Events, span: tuple[float, float], terms: int) -> tuple[Array, Array]:
    """Return the features and the powers of ln(mass). Two jets are two rows, to be ranked alike."""
    jets = 2 if events.per_jet else 1
    powers = compute_basis(events.mass.repeat(jets), span, terms)
    return events.features.reshape(-1, len(events.names) // jets), powers.astype(np.float32)


@dataclass(frozen=True, eq=False)
class EventScores:
    """Each score's mean and spread follow a polynomial in ln(mass), which is taken out.

    That is too little for a kinematic feature. Each of its tails that has `curves` adds a column.
    """

    span: tuple[float, float]
    scores: NormalScores
    decorrelation: Decorrelation
    curves: tuple[ConditionalQuantiles, ...] = ()

    @classmethod
    def fit(cls, data: Events, bins: Array, terms: int) -> Self:
        span = bins[0, 0], bins[-1, 1]
        some = data.take(data.between(*span)).thinned(JETS.ranked_events)
        values, powers = _build_rows(some, span, terms)
        scores = NormalScores.fit(values, SCORES)
        ranked = scores.transform(values, np.random.default_rng(len(values)))
        return cls(span, scores, Decorrelation.fit(ranked, powers, spread_terms=min(terms, 3)))

    def find_kinematic_tails(self, data: Events, scope: ScanGrid) -> Array:
        """Mark each feature's upper and lower tail, as `(2, features)`, if it could sculpt."""
        is_continuum = scope.mark_continuum(data)
        events = data.take(data.between(*self.span)).take(is_continuum)
        scores, width = self.of(data)[1][is_continuum], scope.resolution.widths[-1]
        tails = [
            has_deficit(side) | has_uneven_tail(side, events.mass, width, FEATURES.shares[1:])
            for side in (scores, -scores)
        ]
        ranks = self.scores.transform(events.features, np.random.default_rng(0))
        return np.array(tails) | follows_mass(ranks)

    def with_curves(self, data: Events, scope: ScanGrid, tails: Array, levels: Array) -> Self:
        """Fit quantile curves to the marked `tails`, in the order of `np.argwhere`."""
        inside, widths = data.take(data.between(*self.span)), scope.resolution.widths
        length = np.log(self.span[1] / self.span[0]) / widths[-1]
        term_count = int(np.clip(length / SCULPTING.length_per_term, *SCULPTING.term_counts))
        basis = compute_basis(inside.mass, self.span, term_count)

        def find_peak(passes: Array, fraction: float) -> slice | None:
            window, z = find_excess_window(passes, inside.mass, widths, fraction)
            # The rows of a loose level are thinned, which adds noise in proportion to the count.
            is_large = passes[window].sum() > SCULPTING.peak_ratio * fraction * len(passes[window])
            return window if is_large and z > SCULPTING.peak_z else None

        curves = tuple(
            ConditionalQuantiles.fit(
                inside.features, column, (1, -1)[side], basis, levels, find_peak
            )
            for side, column in np.argwhere(tails).tolist()
        )
        return replace(self, curves=curves) if curves else self

    @cache_weakly
    def of(self, events: Events) -> tuple[int, Array]:
        """Return the position of the first event in the range, and the scores from there on."""
        inside = events.between(*self.span)
        values, powers = _build_rows(
            events.take(inside), self.span, self.decorrelation.means.shape[1]
        )
        ranked = self.scores.transform(values, np.random.default_rng(len(values)))
        scores = self.decorrelation.transform(ranked, powers).reshape(-1, len(events.names))
        if self.curves:
            term_count = self.curves[0].coefficients.shape[1]
            basis = compute_basis(events.mass[inside], self.span, term_count)
            scores = np.column_stack([scores, *(c.transform(values, basis) for c in self.curves)])
        return inside.start, scores

    def invert(self, scores: Array, mass: Array) -> Array:
        """Return the features, as `(events, features)`, that have these scores at these masses."""
        mean, log_spread = self.decorrelation.means[0], self.decorrelation.log_spreads[0]
        basis = compute_basis(mass, self.span, len(mean))
        ranked = scores * np.exp(basis[:, : len(log_spread)] @ log_spread) + basis @ mean
        columns = zip(ranked.T, self.scores.knots, strict=True)
        return np.column_stack([np.interp(z, self.scores.scores, knots) for z, knots in columns])
