"""A small signal on top of the background, fitted to the data without labels.

Each of the signal's two jets is a reference jet, tilted: its density is exp(theta . f) times the
reference's, where f holds a peak in mass and the shapes with their squares. Background jets are
nearly independent, so each tilt is normalised on single jets. Those are plentiful even where
hardly an event has two.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from lhc_anomaly.learn.pairs.hints import BANDS, SeedCandidate
from lhc_anomaly.learn.pairs.ranking import SLICE_EDGES, Jets, get_partner_indices
from lhc_anomaly.runtime.arrays import Array

REACH = 3.5  # of a signal jet's mass, in half-widths of its band
# Widths of the Gaussian priors on theta. The peak's position and sharpness have a width of 1.
SHAPE_WIDTH, SQUARE_WIDTH = 0.2, 0.05
POWER_WIDTHS, PRODUCT_WIDTH, BUMP_WIDTH = (0.6, 0.12, 0.04), 0.14, 0.4  # of the detailed terms
BUMPS = np.linspace(-REACH, REACH, 12, dtype=np.float32)  # their places across a peak
PEAK = (0, 1)  # the centre of their prior: in the middle of the band, and about as wide
INITIAL_TILT_SIGMAS = 2  # towards a hint's cut at the start of a fit, in widths of the prior
START_RIDGE = 1.5  # shrinks the tilt that a few events suggest
NORMALISING_JETS, DETAILED_NORMALISING_JETS = 60_000, 240_000  # at most
FIT = {"maxiter": 30, "ftol": 1e-3}
# The detailed terms can move a tilt to where the reference has no jets, and the likelihood then
# grows without end. So that fit stops while these many still normalise it, which is to 14%.
FEWEST_EFFECTIVE_JETS = 50
DETAILED_FIT = {"maxiter": 60, "ftol": 1e-5}


def compute_odd_stride(count: int, most: int) -> int:
    """Return a step that keeps at most so many jets. Odd, it takes light and heavy ones alike."""
    step = ceil(count / most)
    return step if step % 2 else step + 1


def _compute_band_offset(mass: Array, band: int) -> Array:
    low, high = SLICE_EDGES[BANDS[band] + [0, 1]].astype(np.float32)
    return (2 * mass - low - high) / (high - low)


def _get_band_rows(jets: Jets, band: int) -> Array:
    if band not in jets.in_reach:
        jets.in_reach[band] = np.flatnonzero(
            abs(_compute_band_offset(jets.mass, band)) < REACH
        ).astype(np.int32)
    return jets.in_reach[band]


def _build_detailed_terms(offset: Array, peak: Array, shapes: Array) -> list[Array]:
    """Return a free shape for the peak, freer powers of the shapes, and all their products."""
    bumps = np.exp(-(((offset[:, None] - BUMPS) / (BUMPS[1] - BUMPS[0])) ** 2) / 2)
    factors = PRODUCT_WIDTH * np.hstack([shapes, peak])
    powers = (width * shapes**power for power, width in enumerate(POWER_WIDTHS, 1))
    products = (x[:, None] * factors[:, k + 1 :] for k, x in enumerate(shapes.T))
    return [BUMP_WIDTH * bumps, *powers, *products]


def _build_terms(jets: Jets, rows: Array, band: int, detailed: bool = False) -> Array:
    """Return f, scaled so that the prior on theta is a standard normal."""
    offset, shapes = _compute_band_offset(jets.mass[rows], band), jets.shapes[rows]
    peak = 2 * np.column_stack([np.tanh(offset / 2), -np.log1p(offset**2)])
    details = _build_detailed_terms(offset, peak, shapes) if detailed else []
    return np.hstack([peak, SHAPE_WIDTH * shapes, SQUARE_WIDTH * shapes**2, *details])


@dataclass(frozen=True)
class Pairs:
    """The ways to read events as signal: a jet in reach of one band, its partner of the other."""

    event: Array  # comes twice where the jets could swap roles
    terms: tuple[Array, Array]
    events: int  # of the sample, in reach or not

    @classmethod
    def of(cls, jets: Jets, bands: tuple[int, int], detailed: bool = False) -> Self:
        """Find the pairs in a sample."""
        rows = _get_band_rows(jets, bands[0])
        rows = rows[
            abs(_compute_band_offset(jets.mass[get_partner_indices(rows)], bands[1])) < REACH
        ]
        terms = (
            _build_terms(jets, rows, bands[0], detailed),
            _build_terms(jets, get_partner_indices(rows), bands[1], detailed),
        )
        return cls(rows // 2, terms, len(jets.mass) // 2)


class Tilt:
    """One of the signal's jets."""

    def __init__(
        self, reference: Jets, band: int, detailed: bool = False, most: int = NORMALISING_JETS
    ) -> None:
        near, most = (
            _get_band_rows(reference, band),
            DETAILED_NORMALISING_JETS if detailed else most,
        )
        rows = near[:: compute_odd_stride(len(near), most)]
        self.share = share = reference.weight[near].sum() / reference.weight.sum()
        self._terms = np.asfortranarray(_build_terms(reference, rows, band, detailed))
        self._weight = reference.weight[rows] * (share / reference.weight[rows].sum())

    def _tilted(self, theta: Array) -> tuple[float, Array]:
        """Return the largest exponent, and the jets' weights once that is taken out."""
        tilted = self._terms @ theta
        tilted -= (largest := tilted.max())
        np.exp(tilted, tilted)
        tilted *= self._weight
        return float(largest), tilted

    def normalise(self, theta: Array) -> tuple[float, Array]:
        """Return the logarithm of the reference's mean exp(theta . f), and its gradient."""
        largest, tilted = self._tilted(theta)
        total = float(tilted.sum())
        return largest + np.log(total), tilted @ self._terms / total

    def effective_jets(self, theta: Array) -> float:
        """Return Kish's effective number of the reference's jets, once they are tilted."""
        tilted = self._tilted(theta)[1].astype(float)
        return float(tilted.sum() ** 2 / (tilted @ tilted))


@dataclass(frozen=True)
class PairOdds:
    """A fitted signal: the odds of a pair are exp(level + theta_1 . f_1 + theta_2 . f_2)."""

    bands: tuple[int, int]
    thetas: Array
    level: float
    detailed: bool

    def odds(self, jets: Jets) -> Array:
        """Return each event's odds of being signal."""
        pairs = Pairs.of(jets, self.bands, self.detailed)
        one, other = (terms @ theta for terms, theta in zip(pairs.terms, self.thetas, strict=True))
        exponents = self.level + one.astype(float) + other
        return np.bincount(pairs.event, np.exp(exponents.clip(max=50)), pairs.events)

    def single_jets(self, jets: Jets) -> Iterator[tuple[Array, Array]]:
        """Yield, for each of the signal's jets, the events with a jet in reach, and its tilt."""
        for band, theta in zip(self.bands, self.thetas, strict=True):
            rows = _get_band_rows(jets, band)
            exponents = (_build_terms(jets, rows, band, self.detailed) @ theta).astype(float)
            yield rows // 2, np.exp(exponents - exponents.max(initial=0))


@dataclass(frozen=True)
class Candidate:
    """The signal's share of the data as a logit, and then the theta of each of its jets."""

    bands: tuple[int, int]
    tilts: tuple[Tilt, Tilt]
    parameters: Array
    log_normalisation: float = 0  # of the pairs in reach, over what independent jets would give
    detailed: bool = False  # whether f has the terms that only a clear signal can set

    @classmethod
    def from_hint(cls, hint: SeedCandidate, tilts: tuple[Tilt, Tilt]) -> Self:
        """Start with a peak in each band, and lean towards each cut."""
        thetas = [
            np.r_[PEAK, INITIAL_TILT_SIGMAS * direction, 0 * direction]
            for direction in hint.directions
        ]
        return cls(hint.bands, tilts, np.r_[logit(min(hint.share, 0.5)), *thetas])

    def like_its_events(self, hint: SeedCandidate, pairs: Pairs) -> Self:
        """Start from the mean shapes of the hint's events, which are a third of a signal or so."""
        width = hint.directions.shape[1]
        shapes = [terms[:, len(PEAK) : len(PEAK) + width] / SHAPE_WIDTH for terms in pairs.terms]
        inside = np.ones(len(pairs.event), bool)
        for terms, own, direction in zip(pairs.terms, shapes, hint.directions, strict=True):
            in_band = terms[:, 1] > -2 * np.log(2)
            inside &= in_band & (own @ direction > (1 if direction.any() else -1))
        parameters = self.parameters.copy()
        parameters[0] += np.log(3)
        for theta, own in zip(parameters[1:].reshape(2, -1), shapes, strict=True):
            covariance = own.T @ own / len(own) + START_RIDGE * np.eye(width)
            mean = own[inside].sum(axis=0) / max(inside.sum(), 1)
            theta[len(PEAK) : len(PEAK) + width] = (
                2 * np.linalg.solve(covariance, mean) / SHAPE_WIDTH
            )
        return replace(self, parameters=parameters)

    def with_local_normalisation(self, pairs: Pairs) -> Self:
        """Take the background's level near these masses from the sample itself."""
        independent = 2 * pairs.events * self.tilts[0].share * self.tilts[1].share
        return replace(self, log_normalisation=float(np.log(len(pairs.event) / independent)))

    def in_detail(self, reference: Jets, data: Jets) -> Self:
        """Fit again, with the detailed terms."""
        pairs, thetas = Pairs.of(data, self.bands, True), self.parameters[1:].reshape(2, -1)
        thetas = np.pad(thetas, ((0, 0), (0, pairs.terms[0].shape[1] - thetas.shape[1])))
        tilts = Tilt(reference, self.bands[0], True), Tilt(reference, self.bands[1], True)
        parameters = np.r_[self.parameters[0], thetas.ravel()]
        return replace(self, tilts=tilts, parameters=parameters, detailed=True).fitted(pairs)[0]

    def _pair_odds(self, pairs: Pairs) -> tuple[Array, list[Array]]:
        """Return each pair's odds of being signal, and the signal's mean f for each jet."""
        thetas = self.parameters[1:].reshape(2, -1).astype(np.float32)
        exponents, means = (
            np.full(len(pairs.event), self.parameters[0] - np.log(2) - self.log_normalisation),
            [],
        )
        for tilt, theta, terms in zip(self.tilts, thetas, pairs.terms, strict=True):
            norm, mean = tilt.normalise(theta)
            exponents += terms @ theta - norm
            means.append(mean)
        return np.exp(exponents.clip(max=50)), means

    def without_reference(self) -> PairOdds:
        """Keep only the few numbers that score events."""
        thetas = self.parameters[1:].reshape(2, -1).astype(np.float32)
        norms = [tilt.normalise(theta)[0] for tilt, theta in zip(self.tilts, thetas, strict=True)]
        level = self.parameters[0] - np.log(2) - self.log_normalisation - sum(norms)
        return PairOdds(self.bands, thetas, float(level), self.detailed)

    def odds(self, jets: Jets) -> Array:
        """Return each event's odds of being signal."""
        return self.without_reference().odds(jets)

    def gain(self, jets: Jets) -> float:
        """Return the log-likelihood of a sample, above that without signal."""
        ratios = np.log1p(self.odds(jets)) - np.logaddexp(0, self.parameters[0])
        return float(ratios @ jets.weight[::2])

    def fitted(self, data: Pairs) -> tuple[Self, float]:
        """Climb to the nearest maximum of the posterior, and return its log above no signal."""
        position, events = np.unique(data.event, return_inverse=True)[1], data.events
        centre = np.tile(np.pad(PEAK, (0, data.terms[0].shape[1] - len(PEAK))), 2)

        def loss(parameters: Array) -> tuple[float, Array]:
            odds, means = replace(self, parameters=parameters)._pair_odds(data)
            ratios, pulls = 1 + np.bincount(position, odds), parameters[1:] - centre
            gain = np.log(ratios).sum() - events * np.logaddexp(0, parameters[0])
            is_signal = (odds / ratios[position]).astype(np.float32)
            signal = is_signal.sum(dtype=np.float64)
            slopes = [is_signal @ f - signal * m for f, m in zip(data.terms, means, strict=True)]
            slope = np.r_[signal - events * expit(parameters[0]), np.concatenate(slopes) - pulls]
            return pulls @ pulls / 2 - gain, -slope

        climb = partial(minimize, loss, self.parameters, jac=True, method="L-BFGS-B")
        if not self.detailed:
            result = climb(options=FIT)
            return replace(self, parameters=result.x), -result.fun
        steps = [self.parameters]

        def keep_while_normalised(parameters: Array) -> None:
            thetas = parameters[1:].reshape(2, -1).astype(np.float32)
            jet_counts = map(Tilt.effective_jets, self.tilts, thetas, strict=True)
            if min(jet_counts) < FEWEST_EFFECTIVE_JETS:
                raise StopIteration
            steps.append(parameters.copy())

        climb(options=DETAILED_FIT, callback=keep_while_normalised)
        return replace(self, parameters=steps[-1]), -loss(steps[-1])[0]
