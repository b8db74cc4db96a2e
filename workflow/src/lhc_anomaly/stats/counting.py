"""Asymptotic significances of counts above an uncertain background."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlogy

from lhc_anomaly.runtime.arrays import Array


def compute_counting_significance(
    observed: ArrayLike, expected: ArrayLike, error: ArrayLike
) -> Array:
    """Return the signed profile-likelihood significance of a count.

    The background is taken as measured by a second count m = (b / error)^2, so with the total
    T = n + m and the null's share p = b / (b + m),
    Z^2 = 2 [n ln(n / pT) + m ln(m / (1 - p)T)].
    """
    n, b = np.asarray(observed, float), np.asarray(expected, float)
    m = (b / np.asarray(error, float)) ** 2
    total, share = n + m, b / (b + m)
    ratio = xlogy(n, n / (share * total)) + xlogy(m, m / ((1 - share) * total))
    return np.sign(n - b) * np.sqrt(2 * np.maximum(ratio, 0))
