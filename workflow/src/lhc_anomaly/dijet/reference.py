"""The reference that jets are transported from, and exact plans from it by POT."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.arrays import Array

PAPERS_GRID = (10, 10)
MAX_PIVOTS = 10_000_000


@dataclass(frozen=True)
class Reference:
    """Weighted points. A plan does not depend on their overall size or position."""

    points: Array
    weights: Array
    is_papers_grid: bool

    @classmethod
    def of(
        cls,
        grid: Sequence[int] = PAPERS_GRID,
        points: ArrayLike | None = None,
        weights: ArrayLike | None = None,
    ) -> Self:
        """Take the points, or else a square grid with so many points along x and y."""
        usual = points is None and weights is None and tuple(grid) == PAPERS_GRID
        if points is None:
            points = list(product(*(np.linspace(-1, 1, count) for count in grid)))
        places = np.array(points, float)
        if places.ndim != 2 or places.shape[1] != 2 or not np.isfinite(places).all():
            raise InputError("the reference's points must be pairs of finite numbers")
        shares = np.ones(len(places)) if weights is None else np.array(weights, float)
        if shares.shape != (len(places),) or not (np.isfinite(shares) & (shares > 0)).all():
            raise InputError(f"the reference needs {len(places)} weights above 0, one a point")
        return cls(places, shares / shares.sum(), usual)

    @property
    def scale(self) -> Array:
        """What each point's barycentre is divided by in the embedding."""
        return np.sqrt(1 / self.weights)

    def barycentres(self, weight: Array, x: Array, y: Array, offsets: Array) -> Array:
        """Return, for each jet and point, the mean (x, y) that the optimal plan sends it to."""
        import ot

        particles = np.column_stack([x, y])
        centres = np.empty((len(offsets) - 1, *self.points.shape))
        for jet, (start, stop) in enumerate(pairwise(offsets)):
            places = particles[start:stop]
            cost = -self.points @ places.T  # the squares in |g - x|^2 are the same for any plan
            plan, notes = ot.emd(
                self.weights, weight[start:stop], cost - cost.min(), MAX_PIVOTS, True
            )
            if notes["result_code"] != 1:  # POT would only warn
                raise RuntimeError(f"POT found no optimal plan for jet {jet}: {notes['warning']}")
            centres[jet] = plan @ places / self.weights[:, None]
        return centres
