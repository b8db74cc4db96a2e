"""A ROOT file with a tree or RNTuple of one number an event, or else with a histogram."""

from collections.abc import Iterator, Mapping

import awkward as ak
import numpy as np

from lhc_anomaly.errors import InputError
from lhc_anomaly.readers.events import BATCH_ROWS, Batch
from lhc_anomaly.readers.names import ELEMENT, JETS, format_names, map_column_names
from lhc_anomaly.readers.root import open_root_file
from lhc_anomaly.readers.root_histogram import list_histograms, read_bins
from lhc_anomaly.readers.source import Source


def _find_vector_elements(
    columns: Mapping[str, str], vectors: list[str]
) -> dict[str, tuple[str, int]]:
    """Find the branch and the index of each mapped name that is an element of a vector."""
    for ours, theirs in columns.items():
        if theirs in vectors:
            raise InputError(
                f"the branch {theirs} holds a list. Name one element, as in {{{ours}: "
                f'"{theirs}[0]"}}'
            )
    matches = filter(None, map(ELEMENT.fullmatch, columns.values()))
    return {match[0]: (match[1], int(match[2])) for match in matches if match[1] in vectors}


def read_batches(source: Source) -> Iterator[Batch]:
    """Stream the table. Among several, `columns` names one as `tree` or as `histogram`."""
    columns = dict(source.columns)
    with open_root_file(source.path) as file:
        trees = file.keys(filter_classname=["TTree", "TNtuple*", "*RNTuple"], cycle=False)
        if "histogram" in columns or (not trees and list_histograms(file)):
            if unused := columns.keys() - {"histogram"}:
                raise InputError(f"is a TH1, in which columns.{min(unused)} cannot be mapped")
            if source.part == 0:
                yield read_bins(file, columns.get("histogram"))
            return
        chosen = columns.pop("tree", trees[0] if len(trees) == 1 else None)
        if chosen not in trees:
            raise InputError(
                f"is neither Delphes nor NanoAOD, and has the trees [{format_names(trees)}]. "
                "Name a flat one with columns: {tree: NAME}"
            )
        tree = file[chosen]
        first = tree.arrays(entry_stop=1)
        vectors = [name for name in first.fields if first[name].ndim == 2]
        flat = [name for name in first.fields if first[name].ndim == 1]
        elements = _find_vector_elements(columns, vectors)
        names = map_column_names([*flat, *elements], columns)
        for start, stop in source.ranges(tree.num_entries, BATCH_ROWS):
            table, jet_counts = {}, np.full(stop - start, 2)
            for ours, theirs in names.items():
                branch, index = elements.get(theirs, (theirs, None))
                values = tree[branch].array(entry_start=start, entry_stop=stop)
                if index is not None:
                    if ours.startswith(JETS):
                        jets = ak.to_numpy(ak.num(values))
                        jet_counts = np.where(jets > index, jet_counts, jets.clip(max=1))
                    values = ak.fill_none(ak.pad_none(values, index + 1)[:, index], np.nan)
                table[ours] = ak.to_numpy(values)
            yield Batch(start, stop - start, table, jet_counts=jet_counts if elements else None)
