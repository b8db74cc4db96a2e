"""Takes out of each jet's shapes what the other jet predicts, through flavour or pile-up."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lhc_anomaly.learn.pairs.ranking import Jets, get_partner_indices
from lhc_anomaly.runtime.arrays import Array, group_indices

COARSE_SLICES = (8, 18, 28, 35)
RIDGE, RIDGE_EVENTS = 0.02, 300  # hold back the regression, for alike shapes and for few events


def _group_by_masses(jets: Jets) -> list[Array]:
    """Group the jets by their own mass and their partner's, both coarsely."""
    groups = len(COARSE_SLICES) + 1
    own = np.digitize(jets.slices, COARSE_SLICES).astype(np.int8)
    return group_indices(groups * own + own[get_partner_indices(np.arange(len(own)))], groups**2)


def _stack_partner_shapes(jets: Jets, rows: Array) -> Array:
    return np.column_stack([np.ones(len(rows), np.float32), jets.shapes[get_partner_indices(rows)]])


@dataclass(frozen=True)
class PartnerRegression:
    """A linear regression in each group of masses. Each jet gives up half of what both share."""

    slopes: Array  # (groups, 1 + shapes, shapes)

    @classmethod
    def fit(cls, jets: Jets) -> Self:
        """Regress each jet's shapes on its partner's."""
        slopes = []
        for rows in _group_by_masses(jets):
            x = _stack_partner_shapes(jets, rows)
            ridge = (RIDGE * len(x) + RIDGE_EVENTS) * np.eye(x.shape[1])
            slopes.append(np.linalg.solve(x.T @ x + ridge, x.T @ jets.shapes[rows]))
            slopes[-1][1:] /= 2
        return cls(np.array(slopes, np.float32))

    def transform(self, jets: Jets) -> Jets:
        """Return jets whose shapes are uncorrelated with their partners'."""
        shapes = jets.shapes.copy()
        for rows, slopes in zip(_group_by_masses(jets), self.slopes, strict=True):
            shapes[rows] -= _stack_partner_shapes(jets, rows) @ slopes
        return replace(jets, shapes=shapes)
