"""Anti-kT clustering with FastJet, down to the two leading jets of each event."""

import awkward as ak
import fastjet
import numpy as np

from lhc_anomaly.kinematics import COMPONENTS, compute_four_momentum
from lhc_anomaly.readers.events import KINEMATICS, validate_particle_lists
from lhc_anomaly.runtime.arrays import Array

MANY, NUDGE = 700, 1e-7  # particles in an event; the nudge is below single precision


def _sum_segments(values: Array, counts: Array) -> Array:
    return np.bincount(np.repeat(np.arange(len(counts)), counts), values, len(counts))


def _perturb_collinear_particles(eta: Array, phi: Array, counts: Array) -> tuple[Array, Array]:
    """Nudge the particles of large events apart. FastJet takes cubic time for collinear ones."""
    position = np.arange(len(eta)) - np.repeat(np.cumsum(counts) - counts, counts)
    nudge = NUDGE * np.repeat(counts > MANY, counts)
    return eta + nudge * (position * 0.7548776662 % 1), phi + nudge * (position * 0.5698402910 % 1)


def cluster(particles: ak.Array, radius: float) -> tuple[ak.Array, ak.Array]:
    """Return each event's two leading anti-kT jets (fewer if it has fewer) and their constituents.

    Args:
        particles: For each event a list of massless `pt`, `eta` and `phi`. Masked entries and
            those with pt = 0 are padding.
        radius: The anti-kT radius.

    Returns:
        Jets with `px`, `py`, `pz` and `E` in falling pT, and a list of particles for each.
    """
    return cluster_leading_jets(validate_particle_lists(particles, "particles"), radius)


def cluster_leading_jets(particles: ak.Array, radius: float) -> tuple[ak.Array, ak.Array]:
    """Do the work of `cluster` on particles that a reader has checked."""
    counts = ak.to_numpy(ak.num(particles))
    pt, eta, phi = (ak.to_numpy(ak.flatten(particles[name])) for name in KINEMATICS)
    momenta = dict(zip(COMPONENTS, compute_four_momentum(pt, eta, phi), strict=True))
    told = (
        dict(
            zip(
                COMPONENTS,
                compute_four_momentum(pt, *_perturb_collinear_particles(eta, phi, counts)),
                strict=True,
            )
        )
        if counts.max(initial=0) > MANY
        else momenta
    )
    vectors = ak.unflatten(ak.zip(told, with_name="Momentum4D"), counts)
    definition = fastjet.JetDefinition(fastjet.antikt_algorithm, radius)
    members = fastjet.ClusterSequence(vectors, definition).constituent_index()
    members = members + (np.cumsum(counts) - counts)  # positions among all particles

    sizes = ak.to_numpy(ak.flatten(ak.num(members, axis=2)))
    flat = ak.to_numpy(ak.flatten(members, axis=None))
    sums = {name: _sum_segments(values[flat], sizes) for name, values in momenta.items()}
    jets = ak.unflatten(ak.zip(sums), ak.num(members))
    leading = ak.argsort(np.hypot(jets.px, jets.py), ascending=False)[:, :2]

    members = ak.flatten(members[leading])
    constituents = ak.flatten(particles)[ak.flatten(members)]
    return jets[leading], ak.unflatten(ak.unflatten(constituents, ak.num(members)), ak.num(leading))
