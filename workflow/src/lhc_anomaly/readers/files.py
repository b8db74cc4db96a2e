"""Any file, through the reader of its format."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np

from lhc_anomaly.errors import InputError
from lhc_anomaly.readers.events import (
    Batch,
    Generated,
    build_empty_events,
    parse_finite_column,
    parse_labels,
    require_finite_pt,
)
from lhc_anomaly.readers.formats import find_formats
from lhc_anomaly.readers.master_key import apply_master_key, read_master_key
from lhc_anomaly.readers.object_cuts import ObjectCuts
from lhc_anomaly.readers.source import Source, attach_path_to_errors
from lhc_anomaly.runtime.files import PathLike

TAGGED = 0.5


def _find_reader(path: PathLike) -> tuple[str, Any]:
    """Return the name and the module of a file's format, or None for a file of zero bytes."""
    *others, (name, last) = find_formats(path).items()
    with attach_path_to_errors(path):
        if Path(path).stat().st_size == 0:
            return name, None
        for other, kind in others:
            if (module := import_module(kind.module)).recognises_file(path):
                return other, module
    return name, import_module(last.module)


def read_event_batches(source: Source) -> Iterator[Batch]:
    """Stream a share of a file, with checked labels and weights where it has them."""
    _, reader = _find_reader(source.path)
    labels = read_master_key(source.master_key) if source.master_key else None
    with attach_path_to_errors(source.path):
        for batch in reader.read_batches(source) if reader else ():
            columns = batch.columns
            if labels is not None:
                apply_master_key(batch, labels)
            if source.ignore_weights:
                columns.pop("weight", None)
            if "label" in columns:
                columns["label"] = parse_labels(columns["label"], batch.start)
            if "weight" in columns:
                columns["weight"] = parse_finite_column("weight", columns["weight"], batch.start)
            yield batch


def read_event_objects(source: Source) -> ak.Array:
    """Read a whole file's jets, leptons and MET."""
    name, reader = _find_reader(source.path)
    with attach_path_to_errors(source.path):
        if reader and not hasattr(reader, "read_objects"):
            raise InputError(f"{name} holds no jets, leptons and MET")
        events = reader.read_objects(source) if reader else build_empty_events()
        weight = np.ones(len(events)) if source.ignore_weights else ak.to_numpy(events.weight)
        return ak.with_field(events, parse_finite_column("weight", weight, 0), "weight")


def get_b_threshold(source: Source, working_point: str | float) -> float:
    """Return the `btag` from which a jet of this file is tagged: as given, or `medium`."""
    _, reader = _find_reader(source.path)
    if not hasattr(reader, "get_b_threshold"):  # its jets are tagged already, with 1 or more
        return TAGGED if isinstance(working_point, str) else working_point
    with attach_path_to_errors(source.path):
        return reader.get_b_threshold(source, working_point)


def read_generated_total(source: Source) -> Generated | None:
    """Return what a file says was generated for it, if it does. Its first share stands for all."""
    _, reader = _find_reader(source.path)
    with attach_path_to_errors(source.path):
        found = reader.count_generated(source) if hasattr(reader, "count_generated") else None
    if found and source.part:
        return Generated(0, 0)
    return found._replace(weight=found.events) if found and source.ignore_weights else found


def read_particles(path: PathLike, columns: Mapping[str, str] | None = None) -> Iterator[ak.Array]:
    """Yield batches of events, each an awkward array of lists of `pt`, `eta` and `phi`.

    Args:
        path: An LHC Olympics, Delphes, NanoAOD or Parquet file. NanoAOD gives the constituents of
            its fat jets, with their PUPPI weights applied.
        columns: The file's own names for ours, such as `{"EFlowTrack": "MyTracks"}`.
    """
    for batch in read_event_batches(Source(path, columns=columns or {})):
        if batch.constituents is not None:
            particles = ak.flatten(batch.constituents, axis=2)
            with attach_path_to_errors(path):
                require_finite_pt(particles, batch.start + np.arange(batch.size))
            yield particles
        elif batch.particles is not None:
            yield batch.particles
        else:
            raise InputError(f"{path}: holds jets or their features, but not their constituents")


def read_objects(
    path: PathLike, columns: Mapping[str, str] | None = None, **nanoaod: Any
) -> ak.Array:
    """Return events with `jets`, `leptons`, `met` and `weight`.

    Jets have `pt`, `eta`, `phi`, `mass` and `btag`. Leptons have `pt`, `eta`, `phi`, `charge` and
    `flavour` (11 or 13). `met` has `pt` and `phi`. NanoAOD adds `run`, `luminosity_block` and
    `event`, and `passes_event_filters` if it has CMS's flags. Its leptons and jets are identified,
    and its jets cleared of the leptons, as Delphes' are.

    Args:
        path: A Delphes, NanoAOD, LHCO text or Parquet file.
        columns: The file's own names for ours, such as `{"Jet": "KTjet"}`.
        **nanoaod: Replace the keys of the configuration's `nanoaod` section, as in
            `muons={"pt": (25, None), "tightId": (1, 1)}` or `overlap_delta_r=0`.
    """
    return read_event_objects(Source(path, columns=columns or {}, objects=ObjectCuts(**nanoaod)))
