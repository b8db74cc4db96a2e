"""Refuses masses that cannot be in GeV."""

import numpy as np

from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.arrays import Array

STRAY_SHARE = 0.01  # of the events, which may be mismeasured beyond what is possible
LEAST_DIJET_MASS = 1e-3  # of the collision energy


def require_gev(
    name: str,
    variable: str,
    mass: Array,
    weight: Array,
    jet_masses: Array | None,
    energy_gev: float,
    stray_share: float = STRAY_SHARE,
) -> None:
    """Compare a sample's masses with the collision energy, and with its `(events, 2)` jets'."""
    if not len(filled := mass[weight != 0]):
        raise InputError(f"sample {name!r} has no events")
    span, is_dijet = f"from {filled.min():.4g} to {filled.max():.4g}", variable == "mjj"
    is_mev = np.average(mass > energy_gev, weights=abs(weight)) > stray_share
    if is_mev or (is_dijet and filled.max() < LEAST_DIJET_MASS * energy_gev):
        other = "" if is_mev else ". For another mass than a dijet's, set search.variable"
        raise InputError(
            f"sample {name!r} has {variable} {span}, as if in {'MeV' if is_mev else 'TeV'}. "
            f"GeV is expected, for collisions at {energy_gev:g} GeV{other}"
        )
    if is_dijet and jet_masses is not None:
        both = jet_masses.sum(axis=1)
        if (share := np.mean(both > mass)) > stray_share:
            raise InputError(
                f"in {share:.0%} of sample {name!r} the two jets are heavier than their mJJ: their "
                f"masses add up to {both.min():.4g} to {both.max():.4g}, and mJJ runs {span}. "
                "GeV is expected for all of them"
            )
