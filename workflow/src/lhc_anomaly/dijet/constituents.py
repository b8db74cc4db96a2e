"""Jets as flat arrays of constituents, the form that the kernels take."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import awkward as ak
import numpy as np

from lhc_anomaly.errors import InputError
from lhc_anomaly.kinematics import wrap_phi
from lhc_anomaly.readers.events import KINEMATICS, flatten_lists, validate_particle_lists
from lhc_anomaly.runtime.arrays import Array


@dataclass(frozen=True)
class Constituents:
    """Jet k holds the particles from `offsets[k]` to `offsets[k + 1]`."""

    pt: Array
    eta: Array
    phi: Array
    offsets: Array

    @classmethod
    def from_table(cls, table: Any, jet: int) -> Self:
        """Take jet 1 or 2 of each row of a table of selected events."""
        lists = [table[f"particles{jet}_{name}"].combine_chunks() for name in KINEMATICS]
        pt, eta, phi = (column.flatten().to_numpy().astype(np.float64) for column in lists)
        return cls(pt, eta, phi, np.r_[0, np.cumsum(lists[0].value_lengths().to_numpy())])

    @classmethod
    def from_awkward(cls, jets: Any) -> Self:
        """Check and flatten lists of `pt`, `eta` and `phi`."""
        checked = validate_particle_lists(jets, "jets")
        flat, counts = flatten_lists({name: checked[name] for name in KINEMATICS})
        return cls(**flat, offsets=np.r_[0, np.cumsum(counts)])

    def __post_init__(self) -> None:
        if not (counts := np.diff(self.offsets)).all():
            raise InputError(f"jet {counts.argmin()} has no constituent with pt above 0")

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def total(self, values: Array) -> Array:
        """Add up a per-particle quantity in each jet, and hand the sum to each of its particles."""
        return np.repeat(np.add.reduceat(values, self.offsets[:-1]), np.diff(self.offsets))

    @cached_property
    def share(self) -> Array:
        """Each particle's share of its jet's scalar pT."""
        return self.pt / self.total(self.pt)

    @cached_property
    def jet_phi(self) -> Array:
        """The phi of each particle's jet."""
        px, py = self.pt * np.cos(self.phi), self.pt * np.sin(self.phi)
        return np.arctan2(self.total(py), self.total(px))

    @cached_property
    def unwrapped_phi(self) -> Array:
        """Each particle's phi, measured from its jet's direction so that no jet meets the seam."""
        return wrap_phi(self.phi - self.jet_phi)

    def to_awkward(self) -> ak.Array:
        """Return lists in which phi runs on past the seam, so that differences need no wrapping."""
        particles = {"pt": self.pt, "eta": self.eta, "phi": self.jet_phi + self.unwrapped_phi}
        return ak.unflatten(ak.zip(particles), np.diff(self.offsets))
