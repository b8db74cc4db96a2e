"""What the networks are told about each jet and each of its particles."""

from typing import Any, NamedTuple, Self

import awkward as ak
import numpy as np

from lhc_anomaly.errors import InputError
from lhc_anomaly.kinematics import wrap_phi
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.jit import compile_kernel

PARTICLE_INPUTS, JET_INPUTS = 6, 4
SMALLEST_ANGLE = 0.01  # about a calorimeter cell; it keeps the logarithms of angles finite
SMALLEST_MASS_GEV = 10.0  # the same for masses
HARD_SHARE = 0.005  # of the jet's pT: most radiation from elsewhere in the event is softer
BLOCK = 2000  # events that are prepared at once


@compile_kernel
def _to_nearest_harder(pt: Array, eta: Array, phi: Array, offsets: Array) -> Array:
    """Return each particle's distance to the nearest harder one in its jet, or at most 1."""
    squares = np.ones_like(pt)
    for jet in range(len(offsets) - 1):
        own = slice(offsets[jet], offsets[jet + 1])
        p, x, y, nearest = pt[own], eta[own], phi[own], squares[own]
        for i in range(len(p)):
            for j in range(len(p)):
                square = (x[i] - x[j]) ** 2 + (y[i] - y[j]) ** 2
                nearest[j] = square if (p[i] > p[j]) & (square < nearest[j]) else nearest[j]
    return np.sqrt(squares)


def _compute_inputs(jets: ak.Array) -> tuple[Array, Array]:
    """Return the inputs of a flat list of jets, and of their particles, each scaled to about 1."""
    counts = ak.to_numpy(ak.num(jets.particles))
    offsets = np.r_[0, np.cumsum(counts)]

    def total(values: Array) -> Array:
        return np.add.reduceat(values, offsets[:-1])

    def spread(values: Array) -> Array:
        return np.repeat(values, counts)

    def flat(values: ak.Array) -> Array:
        return ak.to_numpy(ak.ravel(values)).astype(np.float32)

    pt = flat(jets.particles.pt)
    share = pt / spread(total(pt))
    eta = flat(jets.particles.eta)
    phi = wrap_phi(flat(jets.particles.phi) - spread(flat(jets.phi)))
    eta -= spread(total(share * eta))
    phi -= spread(total(share * phi))
    square = eta**2 + phi**2

    # Coordinates along and across the principal axis, in units of the jet's width.
    angle = np.arctan2(2 * total(share * eta * phi), total(share * (eta**2 - phi**2))) / 2
    width = np.sqrt(total(share * square)) + SMALLEST_ANGLE
    cos, sin = spread(np.cos(angle) / width), spread(np.sin(angle) / width)
    along, across = cos * eta + sin * phi, cos * phi - sin * eta
    along *= spread(np.sign(total(share * along * along * along)))

    # For narrow jets, a mass is the pT times the root-mean-square angle to the axis.
    hard = share * (share > HARD_SHARE)
    kept = total(hard)
    variance = kept * total(hard * square) - total(hard * eta) ** 2 - total(hard * phi) ** 2
    hard_mass = total(pt) * np.sqrt(variance.clip(min=0))

    of_jets = [
        np.log(flat(jets.pt) / 1400) * 4,
        flat(jets.eta),
        np.log((flat(jets.mass) + SMALLEST_MASS_GEV) / 200) * 2,
        np.log((hard_mass + SMALLEST_MASS_GEV) / 200) * 2,
    ]
    of_particles = [
        share,
        np.log(share) / 2 + 2.5,
        np.log(np.sqrt(square) + SMALLEST_ANGLE) + 2,
        np.log(_to_nearest_harder(pt, eta, phi, offsets) + SMALLEST_ANGLE) + 2.5,
        np.arcsinh(along),
        np.arcsinh(abs(across)),
    ]
    return np.column_stack(of_jets), np.column_stack(of_particles)


class Inputs(NamedTuple):
    """Rows of equally many jets. The particles of all jets stand in one list, without padding."""

    jets: Array  # (rows, jets in a row, JET_INPUTS)
    counts: Array  # (rows, jets in a row)
    starts: Array  # of each row in `particles`
    particles: Array  # (particles, PARTICLE_INPUTS), in half precision; first is the pT share

    @classmethod
    def of(cls, jets: Any) -> Self:
        """Measure an awkward array of the shape (rows, jets in a row)."""
        counts = ak.to_numpy(ak.num(jets.particles, axis=2))
        if not counts.all():
            raise InputError(f"event {counts.min(axis=1).argmin()} has a jet without particles")
        starts = np.r_[0, np.cumsum(counts.sum(axis=1))]
        of_jets = np.empty((*counts.shape, JET_INPUTS), np.float32)
        of_particles = np.empty((starts[-1], PARTICLE_INPUTS), np.float16)
        for start in range(0, len(jets), BLOCK):
            stop = min(start + BLOCK, len(jets))
            own, of_particles[starts[start] : starts[stop]] = _compute_inputs(
                ak.flatten(jets[start:stop])
            )
            of_jets[start:stop] = own.reshape(stop - start, -1, JET_INPUTS)
        if not (usable := np.isfinite(of_jets).all(axis=(1, 2))).all():
            raise InputError(
                f"event {usable.argmin()} has a jet whose momentum, mass or particles are "
                "negative or not finite"
            )
        return cls(of_jets, counts, starts[:-1], of_particles)

    def take(self, rows: Array) -> Inputs:
        """Gather a batch."""
        counts = self.counts[rows]
        sizes = counts.sum(axis=1)
        starts = np.cumsum(sizes) - sizes
        index = np.repeat(self.starts[rows] - starts, sizes) + np.arange(sizes.sum())
        return Inputs(self.jets[rows], counts, starts, self.particles.take(index, axis=0))
