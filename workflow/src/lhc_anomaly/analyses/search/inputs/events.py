"""All that the search may see of a sample. Truth labels are not part of it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lhc_anomaly.analyses.search.settings import REVIEW
from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.arrays import Array, divide_or_zero

DIJET_MASS = "mjj"
MASSES = ("mass", "mass_difference", "msoftdrop")
PER_EVENT = ("mass", "features", "pt", "jet_masses", "vertices", "weight", "row")


@dataclass(frozen=True, eq=False, kw_only=True)
class Events:
    """Events in rising mass. A histogram has one for each bin, weighted by its count."""

    mass: Array  # that is scanned
    weight: Array  # scaled so that its sum has the variance of a count
    row: Array  # in the sample; -1 for injected events
    features: Array  # (events, names)
    names: tuple[str, ...] = ()
    per_jet: bool = False  # the features are jet 1's, from its mass on, and the same for jet 2
    pt: Array | None = None  # (events, 2); a third of the mass where the files have none
    jet_masses: Array | None = None  # (events, 2)
    vertices: Array | None = None
    bins: Array | None = None  # of a histogram

    def __len__(self) -> int:
        return len(self.mass)

    @property
    def _arrays(self) -> dict[str, Array]:
        return {k: values for k in PER_EVENT if (values := getattr(self, k)) is not None}

    @property
    def effective(self) -> int:
        """The number of unweighted events that these are worth."""
        return round(max(self.weight.sum(), 0) ** 2 / (self.weight @ self.weight + 1e-300))

    def take(self, rows: Array | slice) -> Self:
        """Keep some events, in rising order."""
        return replace(self, **{name: values[rows] for name, values in self._arrays.items()})  # type: ignore[arg-type]

    def with_features(self, names: tuple[str, ...]) -> Self:
        """Keep the named features, in that order."""
        features = self.features[:, [self.names.index(name) for name in names]]
        return replace(self, features=features, names=names, per_jet=self.per_jet and bool(names))

    def thinned(self, most: int) -> Self:
        """Keep evenly spaced events."""
        return self.take(slice(None, None, 1 + len(self) // most))

    def between(self, low: float, high: float) -> slice:
        """Find the events with a mass from `low` up to `high`."""
        return slice(*np.searchsorted(self.mass, (low, high)).tolist())

    def histogram(self, bins: Array, rows: Array | slice = slice(None)) -> Array:
        """Add up the weights of all or some events in bins of mass. No bin is below 0."""
        weight, bounds = self.weight[rows], np.searchsorted(self.mass[rows], bins)
        return np.array([weight[start:stop].sum() for start, stop in bounds]).clip(min=0)

    def injected(self, signal: Self) -> Self:
        """Add events."""
        at = np.searchsorted(self.mass, signal.mass)
        new = signal._arrays | {"row": np.full(len(signal), -1)}
        joined = {k: np.insert(v, at, new[k], axis=0) for k, v in self._arrays.items() if k in new}
        return replace(self, **dict.fromkeys(self._arrays) | joined)  # type: ignore[arg-type]

    def scaled(self, energy: float, jet_mass: float) -> Self:
        """Change the energy scale and the jets' mass scale by these factors."""
        is_mass = np.array([name.endswith(MASSES) for name in self.names], bool)
        if self.per_jet:
            is_mass[:: len(self.names) // 2] = True
        factors = {"mass": energy, "pt": energy, "jet_masses": jet_mass}
        changed = {k: v * v.dtype.type(factors[k]) for k, v in self._arrays.items() if k in factors}
        changed["features"] = self.features * np.where(is_mass, jet_mass, 1).astype(np.float32)
        return replace(self, **changed)

    def _chances(self) -> Array:
        """Give each event's chance of being drawn. Negative weights lower those of similar mass."""
        cell, positive = np.arange(len(self)) // REVIEW.cell_events, self.weight.clip(min=0)
        kept = divide_or_zero(
            np.bincount(cell, self.weight).clip(min=0), np.bincount(cell, positive)
        )
        return positive * kept[cell] / (positive @ kept[cell])

    def draw(self, count: int, rng: np.random.Generator, what: str) -> Self:
        """Draw unweighted events. One comes twice only if its weight calls for more than once."""
        if count > self.effective:
            worth = "are" if self.effective == len(self) else "are weighted ones that are worth"
            raise InputError(
                f"{what} asks for {count:,} events, but there {worth} {self.effective:,}"
            )
        order = rng.permutation(len(self))
        if (self.weight == 1).all():
            return self.take(np.sort(order[:count]))
        marks = (rng.random() + np.arange(count)) / count  # systematic resampling
        picked = np.searchsorted(np.cumsum(self._chances()[order])[:-1], marks, side="right")
        return replace(self.take(np.sort(order[picked])), weight=np.ones(count))
