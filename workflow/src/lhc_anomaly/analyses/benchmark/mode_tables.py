"""Tables that describe the PCA: the variance it explains, and what its modes do to a jet."""

import numpy as np
import pandas as pd

from lhc_anomaly.dijet.pca import Modes, list_basis_components
from lhc_anomaly.runtime.arrays import Array

HALF_SAMPLE = 5000  # events of each kind behind Fig. 1
SHOWN_MODES = 4


def tabulate_explained_variance(total: Array) -> pd.DataFrame:
    """Give the share of the variance in the first k joint modes."""
    modes = Modes.fit(total)
    variance = modes.variance[modes.basis == "joint"]
    share = np.cumsum(variance) / variance.sum()
    return pd.DataFrame({"modes": np.arange(1, len(share) + 1), "explained": share})


def tabulate_mode_shapes(total: Array, scale: Array) -> pd.DataFrame:
    """Give the mean jet's points, and their shifts for one standard deviation of a mode."""
    modes, mean = Modes.fit(total), total[0, 1:] / total[0, 0]
    frames = []
    for jet in (1, 2):
        span, own = (
            list_basis_components(len(mean))[f"jet{jet}"],
            np.flatnonzero(modes.basis == f"jet{jet}"),
        )
        x, y = mean[span].reshape(-1, 2).T * scale
        for mode, at in enumerate(own[:SHOWN_MODES], start=1):
            shift = modes.vector[at, span] * np.sqrt(modes.variance[at]) * scale.repeat(2)
            share = modes.variance[at] / modes.variance[own].sum()
            columns = {"x": x, "y": y, "dx": shift[::2], "dy": shift[1::2]}
            frames.append(pd.DataFrame({"jet": jet, "mode": mode, "explained": share, **columns}))
    return pd.concat(frames)
