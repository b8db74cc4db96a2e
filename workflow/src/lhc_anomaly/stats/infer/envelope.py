"""One background that gives the limit of an envelope of several, for tools that take only one."""

from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares

from lhc_anomaly.runtime.arrays import Array, divide_or_zero
from lhc_anomaly.stats.infer.asymptotic import Calculator
from lhc_anomaly.stats.infer.cls import Limit
from lhc_anomaly.stats.spectrum import Spectrum

MAX_BUMP = 0.5  # in ln(background), for one error of the signal's size
MAX_STEPS = 12
TOLERANCE = 0.01  # in standard deviations, and in ln CLs


def approximate_envelope(calculator: Calculator, limit: Limit) -> Spectrum:
    """Take the best function, and let a spurious signal stand for the choice among the others.

    That is a bump of the signal's shape in the background. The width and the mean of its prior are
    set such that the median expected limit and the observed one stay as they are.
    """
    if len(calculator.spectra) == 1:
        return calculator.spectra[0]
    signal, median = calculator.signal, limit.expected[2]
    alone = {own: Calculator([own], signal).asimov_q(median) for own in calculator.spectra}
    wanted = calculator.asimov_q(median)
    # A nuisance parameter can only weaken a limit, so the function by itself must give no less.
    enough = [own for own in alone if alone[own] > wanted * (1 - TOLERANCE)]
    base = min(enough, key=alone.__getitem__) if enough else max(alone, key=alone.__getitem__)
    bump = divide_or_zero(median / 2 * signal.counts, base.expected).clip(max=MAX_BUMP)

    def spectrum_at(x: Array) -> Spectrum:
        model = base.model._replace(template=base.model.template * np.exp((x[1] - 1) * bump))
        return replace(base, model=model.with_nuisance(np.sqrt(max(x[0] - 1, 0)) * bump))

    observed = np.nan if np.isnan(limit.observed) else calculator.log_cls(limit.observed)

    def mismatch(x: Array) -> list[float]:
        other = Calculator([spectrum_at(x)], signal)
        expected = np.sqrt(other.asimov_q(median)) - np.sqrt(wanted)
        if np.isnan(observed):
            return [expected, x[1] - 1]
        return [3 * expected, other.log_cls(limit.observed) - observed]

    # Both are counted from 1, since the steps of the derivatives are relative.
    start = [1.01 + 3.84 * max(1 / wanted - 1 / alone[base], 0), 1]
    options = {"diff_step": 0.02, "max_nfev": MAX_STEPS, "xtol": TOLERANCE / 5, "gtol": 1e-4}
    return spectrum_at(least_squares(mismatch, start, bounds=([1, -np.inf], np.inf), **options).x)
