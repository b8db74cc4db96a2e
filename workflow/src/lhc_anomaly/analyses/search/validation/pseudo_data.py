"""Stand-ins for a blinded signal region: as many events, as alike as can be, with no resonance.

Expected limits need events to learn tags from and to give the tags' backgrounds. A resonance is a
peak in mass, with features that stand out at that mass, and with two jets that come together.
Pseudo-data keep none of the three.
"""

from dataclasses import replace

import numpy as np

from lhc_anomaly.analyses.search.channels.event_scores import EventScores, compute_basis
from lhc_anomaly.analyses.search.channels.mass_dependence import follows_mass
from lhc_anomaly.analyses.search.config import SearchConfig
from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.analyses.search.settings import REVIEW
from lhc_anomaly.analyses.search.validation.smooth_spectrum import compute_smooth_masses
from lhc_anomaly.errors import InputError
from lhc_anomaly.learn.pairs.conditional_quantiles import LINEAR_RANGE
from lhc_anomaly.learn.pairs.ranking import NormalScores
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.seeds import derive_seed
from lhc_anomaly.samples import Sample
from lhc_anomaly.stats.bump_hunt.scan import NotTested
from lhc_anomaly.tables import UNLABELLED, Columns

TREND_TERMS = 3


def _draw_event_features(data: Events, mass: Array, rng: np.random.Generator) -> Array:
    """Draw from a Gaussian copula with smooth trends, so that no real event's values are kept.

    Real ones would show a signal's features near its mass, and kinematic ones the mass itself.
    """
    span = min(data.mass[0], mass[0]), max(data.mass[-1], mass[-1]) * (1 + 1e-9)
    old_basis, new_basis = (compute_basis(own, span, TREND_TERMS) for own in (data.mass, mass))
    # The trend of a kinematic feature is subtracted first, since its own quantiles show the peaks.
    values = data.features.astype(float)
    kinematic = follows_mass(NormalScores.fit(values).transform(data.features, rng))
    scale = LINEAR_RANGE * abs(values[:, kinematic]).mean(axis=0)
    rescaled = np.arcsinh(values[:, kinematic] / scale)
    trend = np.linalg.lstsq(old_basis, rescaled)[0]
    values[:, kinematic] = rescaled - old_basis @ trend

    residuals = replace(data, features=values.astype(np.float32))
    ranked = EventScores.fit(residuals, np.array([span]), terms=2)
    covariance = np.atleast_2d(np.cov(ranked.of(residuals)[1].T))
    scores = rng.multivariate_normal(
        np.zeros(len(covariance)), covariance, len(mass), method="eigh"
    )
    values = ranked.invert(scores, mass)
    values[:, kinematic] = np.sinh(values[:, kinematic] + new_basis @ trend) * scale
    return values


def _choose_donors(mass: Array, spread: float, rng: np.random.Generator) -> Array:
    """Give each of the new masses an event whose ln(mass) is within about `spread` of it."""
    return np.argsort(mass * rng.lognormal(0, spread, len(mass)))


def _mix_jets(data: Events, mass: Array, method: SearchConfig, rng: np.random.Generator) -> Columns:
    """Take both momenta from one event and each jet from another, scaled to the new mass."""
    assert data.pt is not None
    half, columns = len(data.names) // 2, dict[str, Array]()
    jets, order = data.features.reshape(len(data), 2, half), np.argsort(-data.pt, axis=1)
    spread = max(np.multiply(REVIEW.mixing, (method.widths[0], method.widths[-1])))
    momenta = _choose_donors(mass, spread, rng)
    for k in (0, 1):
        donor = _choose_donors(mass, max(spread, REVIEW.jet_mixing), rng)
        pt = data.pt[momenta, order[momenta, k]] * mass / data.mass[momenta]
        features = jets[donor, order[donor, k]]
        features[:, 0] *= pt / data.pt[donor, order[donor, k]].clip(min=1)
        columns |= dict(zip(data.names[k * half : (k + 1) * half], features.T, strict=True))
        columns[f"jet{k + 1}_pt"] = pt
    return columns


def generate_pseudo_data(data: Events, method: SearchConfig, name: str) -> Sample:
    """Give each mass of a smooth spectrum features that are typical of it."""
    try:
        mass = compute_smooth_masses(data, method)
    except NotTested:
        raise InputError(
            f"the signal region of sample {name!r} has too few events, or too narrow a spectrum, "
            "for a fit. So it has no expected limits"
        ) from None
    rng = np.random.default_rng(derive_seed(method.seed, "pseudo-data"))
    low, high = method.range_gev
    data = data.take(data.between(low or 0, high or np.inf))
    columns: Columns = {
        "file": np.zeros(len(mass), np.int32),
        "entry": np.arange(len(mass)),
        "label": np.full(len(mass), UNLABELLED),
        "weight": np.ones(len(mass)),
        method.variable: mass,
    }
    if data.per_jet:
        columns |= _mix_jets(data, mass, method, rng)
    elif data.names:
        columns |= dict(zip(data.names, _draw_event_features(data, mass, rng).T, strict=True))
    if data.vertices is not None:
        columns["n_vertices"] = rng.permutation(data.vertices)
    flow = {"file": "pseudo-data", "events": len(mass), "selected": len(mass)}
    return Sample(name, columns, [flow], len(mass), list(data.names))
