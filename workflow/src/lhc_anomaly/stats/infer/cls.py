"""95% CLs limits (Read, J. Phys. G 28, 2693): from `toys` for few events, else `asymptotic`."""

from typing import NamedTuple

LEVEL = 0.05
SIGMAS = (-2, -1, 0, 1, 2)


class Limit(NamedTuple):
    """Upper limits on the size of a signal."""

    observed: float  # NaN without data
    expected: list[float]  # without a signal, at each of `SIGMAS`
