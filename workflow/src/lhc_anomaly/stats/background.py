"""Smooth backgrounds. All are linear in the logarithm, so that their fits have one minimum."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.interpolate import BSpline

from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.stats.settings import FIT
from lhc_anomaly.stats.shapes import Resolution, compute_log_centres

POINTS, POINT_WEIGHTS = np.polynomial.legendre.leggauss(4)  # to integrate over a bin
MAX_PARAMETERS, MAX_KNOTS = 7, 24
MAX_GP_LENGTHS = 12  # in a range


def add_ridge(curvature: Array) -> Array:
    """Raise the diagonal by a trifle, for parameters that the data do not tell apart."""
    identity = np.eye(curvature.shape[-1])
    return curvature * (1 + 1e-11 * identity) + 1e-9 * identity


class Background(NamedTuple):
    """Expected counts of the form template x exp(design . theta), with Gaussian priors on theta."""

    template: Array
    design: Array  # (bins, parameters)
    precision: Array  # of each prior; 0 for none
    name: str = ""

    @property
    def order_penalty(self) -> float:
        """What a choice among functions charges for its free parameters, in -2 ln L."""
        return FIT.parameter_penalty * np.count_nonzero(self.precision == 0)

    def repeated(self, categories: int) -> Self:
        """Give each of several categories such a background of its own."""
        return self._replace(
            template=np.tile(self.template, categories),
            design=np.kron(np.eye(categories), self.design),
            precision=np.tile(self.precision, categories),
        )

    def with_nuisance(self, column: Array, precision: float = 1) -> Self:
        """Let ln(background) vary by `column` for one standard deviation, or freely at 0."""
        design = np.column_stack([self.design, column])
        return self._replace(design=design, precision=np.r_[self.precision, precision])

    def hessian(self, expected: Array) -> Array:
        """Return the curvature of -ln L for each row of expected counts."""
        data = (self.design.T * expected[..., None, :]) @ self.design
        return add_ridge(data + np.diag(self.precision))


def _generate_bases(
    mass: Array, resolution: Resolution, energy: float
) -> Iterator[tuple[str, Array]]:
    """Yield each function's name and its terms at these masses, from few to many."""

    def powers(x: Array, count: int) -> Array:
        return np.polynomial.legendre.legvander(2 * (x - x.min()) / np.ptp(x) - 1, count - 1)

    u = np.log(mass)
    bends = np.ptp(u) / (FIT.length_per_parameter * resolution.unit)
    for count in range(2, int(np.clip(bends, 3, MAX_PARAMETERS)) + 1):
        if count <= 4:
            yield f"exponential of a polynomial with {count} parameters", powers(mass, count)
        if count >= 3:
            terms = np.column_stack([powers(u, count - 1), np.log1p(-mass / energy)])
            yield f"dijet function with {count} parameters", terms
    intervals = min(np.ptp(u) / (FIT.length_per_knot * resolution.widths[-1]), MAX_KNOTS)
    while (count := int(intervals) + 3) > MAX_PARAMETERS:
        knots = np.pad(np.linspace(u.min(), u.max(), count - 2), 3, "edge")
        splines = BSpline.design_matrix(u, knots, 3).toarray()
        yield f"spline with {count} parameters", np.column_stack([np.ones(len(u)), splines[:, 1:]])
        intervals /= 1.5


def build_smooth_functions(
    bins: Array, counts: Array, resolution: Resolution, energy: float, breaks: Sequence[float] = ()
) -> list[Background]:
    """List the functions that a spectrum may follow, each started near its best fit.

    They are exp(polynomial in m), the dijet function (1 - x)^p1 / x^(p2 + p3 ln x + ...) with
    x = m / energy, and over wide ranges exp(cubic spline in ln m). Each is integrated over the
    bins. Above each of `breaks`, the level and the slope start afresh.
    """
    widths, error = np.diff(bins), np.sqrt(counts + 0.1)[:, None]
    mass = bins.mean(axis=1, keepdims=True) + widths * POINTS / 2
    u, functions = np.log(mass).ravel(), []
    above = [u - np.log(place) for place in breaks if bins[0, 1] < place < bins[-1, 0]]
    for name, terms in _generate_bases(mass.ravel(), resolution, energy):
        terms = np.column_stack([terms, *(x > 0 for x in above), *(x.clip(min=0) for x in above)])
        # The same functions, combined so that their errors are independent: minimisers need that.
        weighted = terms[:, 1:] - np.average(terms[:, 1:], 0, error.repeat(len(POINTS)) ** 2)
        _, scales, axes = np.linalg.svd(weighted * error.repeat(len(POINTS))[:, None], False)
        kept = scales > 1e-11 * scales[0]
        weighted = weighted @ axes[kept].T * np.linalg.norm(error) / scales[kept]
        terms = np.column_stack([np.ones(len(u)), weighted]).reshape(*mass.shape, -1)
        theta = np.zeros(terms.shape[2])
        for refinements_left in (2, 1, 0):
            parts = widths * POINT_WEIGHTS * np.exp((terms @ theta).clip(-300, 300))
            template = parts.sum(axis=1)
            design = np.einsum("bp,bpk->bk", parts / template[:, None], terms)
            if refinements_left:
                misfit = np.log((counts + 0.1) / template)
                theta += np.linalg.lstsq(design * error, misfit * error[:, 0])[0]
        design[:, 0] = 1  # as it is already, but for rounding
        functions.append(Background(template, design, np.zeros(len(theta)), name))
    return [function for function in functions if len(function.precision) <= len(bins) - 3]


def build_tagged_background(
    bins: Array,
    template: Array,
    resolution: Resolution,
    gp_amplitude: float,
    threshold_amplitude: float = 0,
) -> Background:
    """Model tagged events as a looser spectrum times an efficiency that cannot form a peak.

    ln(efficiency) is a straight line in ln(mass) plus a Gaussian process of size `gp_amplitude`
    (Frate et al., arXiv:1709.05681). A second process, of size `threshold_amplitude`, bends
    quickly at the low end and then dies away. It is for tags that turn on there.
    """

    def kernel(x: Array, length: float) -> Array:
        return np.exp(-((np.subtract.outer(x, x) / length) ** 2) / 2)

    u = compute_log_centres(bins) - np.log(bins[0, 0])
    length = max(FIT.gp_length * resolution.unit, u[-1] / MAX_GP_LENGTHS)
    near = np.exp(-u / (FIT.threshold_length * resolution.unit))
    covariance = gp_amplitude**2 * kernel(u, length)
    covariance += threshold_amplitude**2 * np.outer(near, near) * kernel(near, 0.4)
    variance, modes = np.linalg.eigh(covariance)
    kept = variance > 1e-5
    design = np.column_stack([np.ones(len(u)), u, modes[:, kept] * np.sqrt(variance[kept])])
    precision = np.r_[0, (FIT.slope_width * gp_amplitude) ** -2, np.ones(kept.sum())]
    return Background(template.astype(float), design, precision)
