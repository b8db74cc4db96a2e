"""The table of channels.

A channel's module has `accepts_events(data, method)`, which tells whether it can use such events,
and `generate_groups(data, scope)`, which yields its selections. `inclusive` needs no selection,
and accepts any events.
"""

from collections.abc import Iterator
from importlib import import_module

from lhc_anomaly.analyses.search.channels.grid import ScanGrid
from lhc_anomaly.analyses.search.channels.selections import SelectionGroup
from lhc_anomaly.analyses.search.inputs.events import Events

INCLUSIVE, PRETRAINED = "inclusive", "pretrained"
CHANNELS = {
    "one_jet": "lhc_anomaly.analyses.search.channels.one_jet",
    "two_jets": "lhc_anomaly.analyses.search.channels.two_jets",
    PRETRAINED: "lhc_anomaly.analyses.search.channels.pretrained",
    "features": "lhc_anomaly.analyses.search.channels.features",
    "classifier": "lhc_anomaly.analyses.search.channels.classifier",
}


def generate_all_groups(data: Events, scope: ScanGrid) -> Iterator[SelectionGroup]:
    """Yield the tags of every channel that takes these events."""
    if data.names and len(scope.masses):
        for name in scope.method.channels or CHANNELS:
            if (channel := import_module(CHANNELS[name])).accepts_events(data, scope.method):
                yield from channel.generate_groups(data, scope)
