"""Toys without a signal, which have just the correlations that tests get from shared events."""

import numpy as np

from lhc_anomaly.analyses.search.channels.selections import SelectionGroup, SelectionResult
from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.jit import compile_kernel
from lhc_anomaly.stats.bump_hunt.screening import ScreeningResult, screen_spectra

REFITTED = 60  # toys for each size of tag
TABLE = 1 << 20  # random numbers. Each event reads a run of them, from a random place on


@compile_kernel
def _add_noise(sums: Array, noise: Array, starts: Array, bins: Array, category: Array) -> None:
    """Fill `sums`, which is `(tags, categories, bins, toys)`."""
    tags, categories, _, toys = sums.shape
    for event in range(len(starts)):
        own = noise[starts[event] : starts[event] + toys]
        for tag in range(tags):
            if category[tag, event] < categories and bins[event] >= 0:
                target = sums[tag, category[tag, event], bins[event]]
                for toy in range(toys):
                    target[toy] += own[toy]


@compile_kernel
def _count_shuffled(counts: Array, bins: Array, starts: Array, category: Array) -> None:
    """Fill `counts`, which is `(tags, bins, toys)`."""
    for tag in range(len(counts)):
        for start in starts[category[tag] == 0]:
            for toy in range(counts.shape[2]):
                counts[tag, bins[start + toy], toy] += 1


class _Shuffle:
    """The events stand in a ring in random order, and in toy t each takes the mass t places on."""

    def __init__(
        self,
        data: Events,
        family: SelectionGroup,
        shapes: Array,
        toys: int,
        rng: np.random.Generator,
    ) -> None:
        bins = family.bins_of(data, np.arange(len(data)))
        order = rng.permutation(np.flatnonzero(bins >= 0))
        self._place = np.zeros(len(data), np.intp)
        self._place[order] = rng.permutation(len(order))
        self._ring = np.resize(bins[order].astype(np.int16), len(order) + toys)
        self._model, self._shapes, self._toys = family.background(data), shapes, toys
        self._by_size: dict[int, tuple[ScreeningResult, float]] = {}

    def _linear(self, counts: Array) -> tuple[ScreeningResult, float]:
        """Screen a tag of this size with its background fixed, and see what a refit takes off."""
        if (size := int(counts[:, 0].sum())) not in self._by_size:
            model, some = self._model, counts[:, :REFITTED]
            fixed = screen_spectra(
                size * model.template[None] / model.template.sum(), model, self._shapes
            )
            linear = fixed.counted_z(some[None])[0].max(axis=0).clip(min=0)
            refitted = screen_spectra(some.T.astype(float), model, self._shapes).z.max(axis=1)
            loss = (linear - refitted) @ linear**2 / ((linear**4).sum() + 1e-9)
            self._by_size[size] = fixed, max(float(loss), 0)
        return self._by_size[size]

    def z(self, rows: Array, category: Array) -> Array:
        counts = np.zeros((len(category), len(self._model.template), self._toys), np.float32)
        _count_shuffled(counts, self._ring, self._place[rows], category)
        found = []
        for own in counts:
            fixed, loss = self._linear(own)
            z = fixed.counted_z(own[None])[0]
            found.append(z / (1 + loss * z.clip(min=0)))
        return np.array(found)


class EventToys:
    """Gives each event a random weight in each toy, or a random mass."""

    def __init__(self, data: Events, count: int, seed: int) -> None:
        self._data, self._count, self._rng = data, count, np.random.default_rng(seed)
        size = max(TABLE, 4 * len(data))
        self._noise = self._rng.standard_normal(size + count, np.float32)
        self._start = self._rng.permutation(size)[: len(data)]
        self._shuffles: dict[bytes, _Shuffle] = {}

    def noise(self, family: SelectionGroup, passing: SelectionResult) -> Array:
        """Add up a standard normal number for each event and toy, as `(tags, bins, toys)`.

        In place of the counts, such sums make every test's Z standard normal. This is the
        multiplier bootstrap (Chernozhukov, Chetverikov and Kato, arXiv:1212.6906).
        """
        shape = len(family.names), len(family.shares), len(family.bins), self._count
        sums, bins = np.zeros(shape, np.float32), family.bins_of(self._data, passing.rows)
        category = np.ascontiguousarray(passing.category)
        _add_noise(sums, self._noise, self._start[passing.rows], bins, category)
        return sums.reshape(len(sums), -1, self._count)

    def shuffled_z(
        self, family: SelectionGroup, passing: SelectionResult, tags: Array, shapes: Array
    ) -> Array:
        """Screen tags of one category with the events' masses permuted.

        Unlike Gaussian noise, that is right where a tag expects less than an event near a mass.
        Returns Z as `(tags, shapes, toys)`.
        """
        if (key := family.bins.tobytes()) not in self._shuffles:
            self._shuffles[key] = _Shuffle(self._data, family, shapes, self._count, self._rng)
        return self._shuffles[key].z(passing.rows, passing.category[tags])
