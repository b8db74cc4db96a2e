"""Inputs of the search that need no jets: a table with any mass, and a histogram."""

import numpy as np

from lhc_anomaly.dijet.pairing import Dijets, convert_stored_column
from lhc_anomaly.errors import InputError
from lhc_anomaly.readers.events import Batch, parse_unbounded_column
from lhc_anomaly.readers.names import describe_alternatives, find_column_name
from lhc_anomaly.tables import UNLABELLED, Columns


def build_histogram_rows(bins: Columns, start: int) -> Columns:
    """Add the columns that every table of selected events has."""
    bin_count = len(bins["events"])
    columns: Columns = {
        "entry": start + np.arange(bin_count),
        "label": np.full(bin_count, UNLABELLED, np.int8),
        "weight": np.ones(bin_count),
    }
    return columns | bins


def build_spectrum_events(variable: str, batch: Batch) -> Dijets:
    """Take every event with the columns that the file gives it, whatever its jets."""
    if not (theirs := find_column_name(variable, batch.columns)):
        raise InputError(
            f"has no column {variable!r}, which search.variable names; "
            f"{describe_alternatives(variable, batch.columns)}"
        )
    columns = {name: convert_stored_column(name, values) for name, values in batch.columns.items()}
    del columns[theirs]
    columns[variable] = parse_unbounded_column(theirs, batch.columns[theirs], batch.start)
    return Dijets(np.full(batch.size, 2), columns, None)
