"""A search's best test as JSON, to be tried on other events with no trials factor."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from lhc_anomaly.analyses.search.channels.selections import SelectionGroup
from lhc_anomaly.analyses.search.channels.tag_schema import FORMAT, TAG_SCHEMA
from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.files import PathLike
from lhc_anomaly.runtime.records import deserialise_record, serialise_record


@dataclass(frozen=True, kw_only=True)
class SavedTag:
    """One tag at one mass and width. Its cuts and ranks stay as they were learned."""

    name: str
    channel: str
    variable: str
    mass_gev: float
    width: float
    resolution: tuple[float, ...]
    features: tuple[str, ...] = ()  # that it needs
    needs_vertices: bool = False
    index: int = 0  # in its family
    family: SelectionGroup | None = None  # None for all events, and for a classifier's models

    def as_json(self) -> str:
        record = serialise_record(self, TAG_SCHEMA)
        del record["kind"]
        return json.dumps({"format": FORMAT, **record})

    @classmethod
    def read(cls, path: PathLike) -> Self:
        """Open a `tag.json`."""
        try:
            record = json.loads(Path(path).read_bytes())
            if (version := record.pop("format")) > FORMAT:
                raise InputError(f"has the format {version}, so it needs a newer lhc-anomaly")
            if not record:
                raise InputError("holds no tag, since its search could test nothing")
            return deserialise_record(record | {"kind": "SavedTag"}, TAG_SCHEMA)
        except (InputError, OSError) as error:
            raise InputError(f"{path}: {getattr(error, 'strerror', error)}") from None
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{path}: cut off, or not the tag of a search ({error!r})") from None

    def arranged(self, events: Events, variable: str) -> Events:
        """Put the features that the tag needs in its order, or say what is missing."""
        if self.family is None and self.features:
            raise InputError("the saved tag is a trained classifier's, whose models are not kept")
        missing = [name for name in self.features if name not in events.names]
        missing += ["n_vertices"] if self.needs_vertices and events.vertices is None else []
        if variable != self.variable or missing:
            needed = f"the feature {missing[0]}" if missing else f"the variable {self.variable}"
            raise InputError(f"the saved tag needs {needed}: use the settings that it came from")
        events = events.with_features(self.features)
        if not events.per_jet:
            return events
        return replace(events, jet_masses=events.features[:, :: len(self.features) // 2])


def serialise_tag(tag: SavedTag | None) -> str:
    """Write a tag, or the file of a search that could test nothing."""
    return tag.as_json() if tag else json.dumps({"format": FORMAT})
