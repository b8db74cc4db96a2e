"""A limit's model as a HistFactory workspace for pyhf.

The background is exp(design . theta) times a template. A `normsys` is such a factor, but is the
same in all bins of its channel. So each bin of each category is a channel of its own.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.linalg import eigh

from lhc_anomaly.analyses.search.settings import REVIEW
from lhc_anomaly.runtime.arrays import Array, divide_or_zero
from lhc_anomaly.stats.fit.newton import Term
from lhc_anomaly.stats.infer.asymptotic import SOFTNESS, Signal
from lhc_anomaly.stats.spectrum import Spectrum

Json = dict[str, Any]
UNITS = {"ab": 1e-3, "fb": 1, "pb": 1e3, "nb": 1e6}
REACH = 8  # errors of the fit, by which a parameter of the background may move beyond it
MIN_INFORMATION = 0.03  # on the background beneath a signal, as a share of that without one
SMALL_SLOPE = 0.01
NEGLIGIBLE = 1e-4  # events
MAX_EXPONENT = 350  # at the fit; a double holds twice that, as at the upper bounds


class Modes(NamedTuple):
    """The background's parameters, combined so that their priors are 1 and their errors apart.

    pyhf's `normsys` is an exponential only beyond 1, so each parameter is moved to there.
    """

    slopes: Array  # (bins, modes): of ln(background)
    fitted: Array
    centres: Array  # of the priors

    @classmethod
    def of(cls, spectrum: Spectrum, shape: Array) -> Self:
        """Take the errors of the fit with a signal, which under a large one are far wider."""
        model, theta = spectrum.model, spectrum.null.theta[0]
        fit = spectrum.fit(Term("signal", shape[None]))
        information = divide_or_zero(fit.background**2, fit.expected)[0]
        hessian = model.hessian(np.maximum(information, MIN_INFORMATION * spectrum.expected))
        prior_share, axes = eigh(np.diag(model.precision), hessian)
        axes = axes[:, prior_share < REVIEW.unseen_share]
        errors = np.sqrt(prior_share[: axes.shape[1]].clip(min=REVIEW.widest_prior**-2))
        moved = abs((fit.theta[0] - theta) @ hessian @ axes).clip(max=REACH)
        slopes, fitted = model.design @ axes / errors, 1 + (REACH + moved) * errors
        # Only a bin that expects next to nothing is so poorly known.
        slopes /= (abs(slopes) @ fitted / MAX_EXPONENT).clip(min=1)[:, None]
        return cls(slopes, fitted, fitted - (model.precision * theta) @ axes / errors)

    def modifiers(self, at: int) -> list[Json]:
        """Give one bin's factors. The first is fixed, and makes their product 1 at the fit."""
        own = {k: slope for k, slope in enumerate(self.slopes[at]) if abs(slope) > 1e-7}
        reference = -sum(slope * self.fitted[k] for k, slope in own.items())
        factors = [_build_normsys(f"background_{k + 1}", slope) for k, slope in own.items()]
        return [_build_normsys("background_reference", reference), *factors]

    def parameters(self) -> list[Json]:
        own = [
            {
                "name": f"background_{k + 1}",
                "auxdata": [centre],
                "inits": [start],
                "bounds": [[1, 2 * start - 1]],
            }
            for k, (start, centre) in enumerate(zip(self.fitted, self.centres, strict=True))
            if (abs(self.slopes[:, k]) > 1e-7).any()
        ]
        return [*own, {"name": "background_reference", "auxdata": [1], "inits": [1], "fixed": True}]


def _build_normsys(name: str, slope: float) -> Json:
    return {"name": name, "type": "normsys", "data": {"hi": np.exp(slope), "lo": np.exp(-slope)}}


def _build_sample(name: str, values: Array, varied: Sequence[str], modifiers: list[Json]) -> Json:
    """Take the nominal value, and then one up and one down for each of `varied`."""
    shifts = [
        {"name": own, "type": "histosys", "data": {"hi_data": [up], "lo_data": [down]}}
        for own, up, down in zip(varied, values[1::2], values[2::2], strict=True)
        if up != values[0] or down != values[0]
    ]
    return {"name": name, "data": [values[0]], "modifiers": [*modifiers, *shifts]}


def _build_signal_samples(values: Array, varied: Sequence[str], rate: list[Json]) -> list[Json]:
    """Write a signal that follows the parabola S a + A a^2 in each variation's parameter a.

    A `histosys` would bend otherwise, unless it is symmetric. So the signal's own gives S a, and
    further samples give A a^2 as (A / d) a (exp(d a) - 1), for a small d.
    """
    up, down = values[1::2], values[2::2]
    slopes, bends = (up - down) / 2, ((up + down) / 2 - values[0]) / SMALL_SLOPE

    def linear(name: str, nominal: float, slopes: Array, modifiers: list[Json]) -> Json:
        return _build_sample(name, nominal + np.r_[0, np.kron(slopes, [1, -1])], varied, modifiers)

    samples = [linear("signal", values[0], slopes, rate)]
    for name, own in zip(varied, np.diag(bends), strict=True):
        if own.any():
            samples.append(
                linear(f"bend_in_{name}", 0, own, [*rate, _build_normsys(name, SMALL_SLOPE)])
            )
    return samples + ([linear("bend_offset", 0, -bends, rate)] if bends.any() else [])


def _linearise_signal(
    signal: Signal, background: Array, size: float, most: float
) -> tuple[Array, Array]:
    """Give the signal and what it takes from the background, as `(1 + 2 variations, bins)`.

    Ours never takes more than there is. This one is linear in the size, equals ours at `size`,
    and leaves a positive mean up to the size `most`.
    """
    both = np.r_[[[signal.counts, signal.leak]], signal.varied.reshape(-1, 2, len(background))]
    counts, leak = both.clip(min=0).transpose(1, 0, 2)
    remaining = SOFTNESS * np.logaddexp(0, (1 - size * leak) / SOFTNESS)
    taken = (leak > 0) * background * (1 - remaining).clip(min=0) / size
    return counts, np.minimum(taken, 0.5 * counts + 0.5 * background / most)


def build_workspace(
    spectrum: Spectrum,
    signal: Signal,
    varied: Sequence[str],
    events_per_fb: float,
    limits: tuple[float, float],
    is_blind: bool,
) -> Json:
    """Write the model. Its parameter of interest is the cross section, in the unit of its name.

    Args:
        spectrum: The counts and their background.
        signal: One selected event of it.
        varied: The names of its variations.
        events_per_fb: The selected events for a cross section of 1 fb.
        limits: The expected one and the highest of interest, in selected events.
        is_blind: Observe the expected background.
    """
    (expected, highest), background, modes = (
        limits,
        spectrum.expected,
        Modes.of(spectrum, signal.counts.clip(min=0)),
    )
    # pyhf's default minimiser needs a parameter of order 1.
    unit = min(UNITS, key=lambda name: abs(np.log(expected / events_per_fb / UNITS[name])))
    scale, poi = events_per_fb * UNITS[unit], f"cross_section_{unit}"
    counts, taken = _linearise_signal(signal, background, expected, highest)
    observed = background if is_blind else spectrum.counts
    rate = [{"name": poi, "type": "normfactor", "data": None}]
    rate.append(_build_normsys("signal_rate", signal.rate_error))
    channels, observations = [], []
    for at in np.flatnonzero(
        (background > NEGLIGIBLE) | (observed >= 1) | (counts[0] > 0)
    ).tolist():
        category, number = divmod(at, len(spectrum.bins))
        low, high = spectrum.bins[number]
        name = f"category_{category + 1}_bin_{number + 1:03d}_{low:.5g}_to_{high:.5g}"
        shape = modes.modifiers(at)
        samples = [_build_sample("background", background[[at]] + 1e-9, [], shape)]
        if counts[:, at].any():
            samples += _build_signal_samples(scale * counts[:, at], varied, rate)
        if taken[:, at].any():
            samples.append(
                _build_sample("signal_in_template", -scale * taken[:, at], varied, rate + shape)
            )
        channels.append({"name": name, "samples": samples})
        observations.append({"name": name, "data": [float(observed[at])]})
    size = {"name": poi, "inits": [expected / scale / 2], "bounds": [[0, 2 * highest / scale]]}
    config = {"poi": poi, "parameters": [size, *modes.parameters()]}
    return {
        "version": "1.0.0",
        "channels": channels,
        "observations": observations,
        "measurements": [{"name": "limit", "config": config}],
    }
