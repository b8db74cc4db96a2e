"""The spurious signal: what the same tags show in a calibration sample of background alone."""

from typing import NamedTuple, Self

import numpy as np

from lhc_anomaly.analyses.search.channels.selections import SelectionGroup
from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.analyses.search.settings import SCAN
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.stats.bump_hunt.screening import screen_spectra


class Spurious(NamedTuple):
    """For each tag and shape, or for one test."""

    z: Array  # in the calibration sample, with the errors that its weights give
    ratio: Array  # the searched events for each effective event of that sample

    @classmethod
    def of(cls, family: SelectionGroup, counts: Array, sample: Events, shapes: Array) -> Self:
        """Screen a family's tags in a calibration sample. `counts` are those of the data."""
        model, passing = family.background(sample), family.selection.select(sample)
        is_binned = sample.bins is not None  # whose weights are counts, and so their own variance
        sums = family.counts(sample, passing).clip(min=0) * (model.template > 0)
        squares = family.counts(sample, passing, power=1 if is_binned else 2)
        scale = ((counts.sum(axis=1) + 1e-9) / (sums.sum(axis=1) + 1e-30))[:, None]
        seen = screen_spectra(sums * scale, model, shapes)  # at the size of the data
        ratio = (seen.variance(squares * scale**2) + 1e-12) / (seen.variance(sums * scale) + 1e-12)
        return cls(seen.z / np.sqrt(ratio), ratio)

    @classmethod
    def none(cls, shape: tuple[int, ...] = ()) -> Self:
        return cls(np.zeros(shape), np.zeros(shape))

    def at(self, *index: Array | int) -> Self:
        return type(self)(self.z[index], self.ratio[index])

    def subtracted_from(self, z: Array | float) -> Array:
        """Take a significant spurious signal out of the data's Z, along with its error."""
        corrected = (z - np.sqrt(self.ratio) * self.z) / np.sqrt(1 + self.ratio)
        return np.where(self.z > SCAN.spurious_z, np.minimum(z, corrected), z)
