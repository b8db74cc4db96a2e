"""How one search is made: what its user may choose."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from lhc_anomaly.analyses.search.channels.saved_tag import SavedTag
from lhc_anomaly.analyses.search.inputs.events import DIJET_MASS, Events
from lhc_anomaly.analyses.search.settings import SCAN
from lhc_anomaly.runtime.files import PathLike

if TYPE_CHECKING:
    from lhc_anomaly.learn.ensemble import Ensemble


class Learner(NamedTuple):
    """How each window's classifiers are trained."""

    ensemble: Ensemble
    folds: int
    simulation: Events | None  # the reference, instead of the sidebands


@dataclass(frozen=True, kw_only=True)
class SearchConfig:
    """The fields are named as the keys under `search` in a configuration."""

    variable: str = DIJET_MASS
    resolution: Sequence[float] | None = None
    range_gev: tuple[float | None, float | None] = (None, None)
    centres_gev: Sequence[float] | None = None
    collision_energy_gev: float = 13000
    toys: int = 500
    seed: int = 0
    taggers: PathLike | None = "bundled"  # of the channel `pretrained`
    channels: Sequence[str] | None = None  # to study some alone; by default all that can run
    tag: SavedTag | None = None  # the only test, in place of all channels and masses
    learner: Learner | None = None  # takes the place of the channels that cut on features

    @property
    def is_dijet(self) -> bool:
        return self.variable == DIJET_MASS

    @property
    def widths(self) -> tuple[float, ...]:
        """The relative widths to look for, from narrow to broad."""
        usual = SCAN.dijet_widths if self.is_dijet else SCAN.other_widths
        return tuple(sorted(self.resolution or usual))
