"""The masses of pseudo-data: quantiles of a function that is too stiff for any local structure."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

from lhc_anomaly.analyses.search.config import SearchConfig
from lhc_anomaly.analyses.search.inputs.binning import choose_binning
from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.analyses.search.inputs.histograms import compute_quantile_masses
from lhc_anomaly.analyses.search.settings import REVIEW
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.stats.background import build_smooth_functions
from lhc_anomaly.stats.bump_hunt.scan import NotTested, find_fit_start
from lhc_anomaly.stats.fit.newton import fit_newton
from lhc_anomaly.stats.settings import FIT
from lhc_anomaly.stats.shapes import Resolution, compute_log_centres

# A bin's pull on the fit is capped at this fraction of its expected count, lowered step by step.
RELATIVE_CAPS = np.geomspace(1, 0.01, 40)
MAX_TURN_ON_FILL = 0.8  # the mean density below a turn-on's maximum, over the continuum's there


def _fit_continuum(bins: Array, counts: Array, method: SearchConfig) -> Array:
    """Fit the most flexible of the stiff functions, with each bin's pull on it bounded."""
    width = max(REVIEW.hidden_width, method.widths[0])
    resolution = Resolution((width, max(2 * width, method.widths[-1])))
    functions = build_smooth_functions(bins, counts, resolution, method.collision_energy_gev)
    if np.count_nonzero(counts) < FIT.fewest_bins or not functions:
        raise NotTested("range")
    function = max(reversed(functions), key=lambda candidate: len(candidate.precision))
    result = fit_newton(counts, function)
    for relative_cap in RELATIVE_CAPS:
        expected = result.expected[0]
        cap = 2 * np.sqrt(expected + np.minimum(expected, 0.25)) + relative_cap * expected
        # An excess beyond the cap pulls the less the larger it is, so that a peak is passed under.
        residuals = counts - expected
        pulls = np.where(residuals > cap, cap**3 / (residuals**2 + 1e-30), residuals.clip(min=-cap))
        result = fit_newton((expected + pulls).clip(min=0), function, start=result.theta)
    return result.expected[0]


def _model_turn_on(bins: Array, event_count: float, top_density: float) -> Array:
    """Spread `event_count` as half a Gaussian in ln(mass) that rises to `top_density`."""
    edges = np.log(bins / bins[-1, 1])

    def integrate(width: float) -> Array:
        return top_density * width * np.sqrt(2 * np.pi) * np.diff(ndtr(edges / width))[:, 0]

    return integrate(brentq(lambda width: integrate(width).sum() - event_count, 1e-12, 10))


def compute_smooth_masses(data: Events, method: SearchConfig) -> Array:
    """Return as many rising masses as `data` has in the search's range, and none of its own.

    Raises:
        NotTested: If there are too few events or bins for a fit.
    """
    bins, resolution = choose_binning(data, method)
    counts = data.histogram(bins)
    maximum = None if method.range_gev[0] else find_fit_start(bins, counts, resolution).maximum
    start = (
        int(np.searchsorted(compute_log_centres(bins), np.log(maximum) - 1e-9)) if maximum else 0
    )
    expected = _fit_continuum(bins[start:], counts[start:], method)
    if start:
        top_density = expected[0] / np.log(bins[start, 1] / bins[start, 0])
        rising_count = max(counts[:start].sum(), 1e-3)
        if rising_count < MAX_TURN_ON_FILL * top_density * np.log(bins[start, 0] / bins[0, 0]):
            expected = np.r_[_model_turn_on(bins[:start], rising_count, top_density), expected]
        else:  # the maximum is a peak on a continuum that starts at full height
            expected = _fit_continuum(bins, counts, method)
    low, high = method.range_gev
    event_count = len(data.mass[data.between(low or 0, high or np.inf)])
    return compute_quantile_masses(bins, expected, event_count)
