"""A one-dimensional histogram in a ROOT file, as a table with one row for each bin."""

from typing import Any

from lhc_anomaly.errors import InputError
from lhc_anomaly.readers.events import Batch
from lhc_anomaly.readers.names import format_names


def list_histograms(file: Any) -> list[str]:
    """List the file's TH1s, in any folder."""
    return file.keys(filter_classname="TH1*", cycle=False)


def read_bins(file: Any, name: str | None) -> Batch:
    """Read the named histogram, or the only one. Underflow and overflow are left out."""
    names = list_histograms(file)
    if name is None and len(names) == 1:
        name = names[0]
    if name not in names:
        raise InputError(
            f"has the histograms [{format_names(names)}]{f', but no {name!r}' if name else ''}. "
            "Name one with columns: {histogram: NAME}"
        )
    events, edges = file[name].to_numpy(flow=False)
    columns = {"low": edges[:-1], "high": edges[1:], "events": events}
    return Batch(0, len(events), columns | {"variance": file[name].variances(flow=False)})
