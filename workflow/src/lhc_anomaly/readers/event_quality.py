"""The cuts that belong to a sample, whichever analysis reads it: certification, triggers, noise."""

from collections.abc import Collection, Iterator

import numpy as np

from lhc_anomaly.errors import InputError
from lhc_anomaly.readers.golden_json import is_certified, read_certified_ranges
from lhc_anomaly.readers.names import describe_alternatives, find_column_name
from lhc_anomaly.readers.source import Source
from lhc_anomaly.runtime.arrays import Array, parse_finite_numbers
from lhc_anomaly.samples import NO_BRANCH
from lhc_anomaly.tables import Columns

PASSES_FILTERS = "passes_event_filters"  # the column in which NanoAOD's reader combines its flags


def apply_quality_cuts(
    columns: Columns, source: Source, absent: Collection[str]
) -> Iterator[tuple[str, Array]]:
    """Yield each step's name in the cut flow, and the events that pass it.

    Args:
        columns: One value for each event.
        source: Has the sample's `golden_json` and `triggers`.
        absent: The triggers that the file lacks, which count as not fired.
    """

    def read(name: str, setting: str) -> Array:
        if not (key := find_column_name(name, columns)):
            raise InputError(
                f"{setting} needs the column {name}; {describe_alternatives(name, columns)}"
            )
        return parse_finite_numbers(columns[key], lambda _: f"column {key}")

    if source.golden_json:
        run, block = (read(name, "golden_json") for name in ("run", "luminosity_block"))
        yield "not_certified", is_certified(read_certified_ranges(source.golden_json), run, block)
    if source.triggers:
        fired = np.any([read(name, "triggers") >= 1 for name in source.triggers], axis=0)
        yield "failed_sample_triggers", fired
        yield from ((NO_BRANCH + name, fired) for name in source.triggers if name in absent)
    if PASSES_FILTERS in columns:
        yield "failed_event_filters", columns[PASSES_FILTERS] > 0
