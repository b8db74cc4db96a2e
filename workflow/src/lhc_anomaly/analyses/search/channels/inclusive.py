"""All events, over a smooth function of the mass."""

from dataclasses import dataclass

import numpy as np

from lhc_anomaly.analyses.search.channels.registry import INCLUSIVE
from lhc_anomaly.analyses.search.channels.selections import (
    Selection,
    SelectionGroup,
    SelectionResult,
)
from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.stats.shapes import Resolution
from lhc_anomaly.stats.spectrum import Spectrum


@dataclass(frozen=True)
class AllEvents(Selection):
    def select(self, events: Events) -> SelectionResult:
        return SelectionResult(np.arange(len(events)), np.zeros((1, len(events)), np.int8))


def build_inclusive_group(
    spectrum: Spectrum, masses: Array, resolution: Resolution
) -> SelectionGroup:
    """Give the tag of all events, with the bins and the function that the bump hunt chose."""
    return SelectionGroup(
        channel=INCLUSIVE,
        names=["all events"],
        selection=AllEvents(),
        bins=spectrum.bins,
        masses=masses,
        resolution=resolution,
        function=spectrum.model,
    )
