"""The taggers, and the file that holds them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np

from lhc_anomaly.errors import InputError
from lhc_anomaly.learn.binning import bin_features
from lhc_anomaly.learn.pretrained import BUNDLED, resolve_taggers_path
from lhc_anomaly.learn.pretrained.schema import FORMAT, TAGGERS_SCHEMA
from lhc_anomaly.learn.trees import Tree
from lhc_anomaly.runtime.arrays import Array, divide_or_zero
from lhc_anomaly.runtime.files import PathLike, write_text
from lhc_anomaly.runtime.records import deserialise_record, serialise_record

MASS_EDGES = np.geomspace(10, 1200, 81)  # GeV
BLOCK = 1 << 15  # jets whose bins and scores stay in the cache


def add_derived_features(jets: Array, features: Sequence[str]) -> Array:
    """Add what trees would need many splits to form. tau_1 / pT stands in for the jet's pT."""
    column = dict(zip(features, jets.T, strict=True))
    tau1 = divide_or_zero(column["tau2_over_pt"], column["tau2_over_tau1"])
    groomed_away = column["soft_count"] - column["groomed_soft_count"]
    dropped_gev = divide_or_zero(
        column["groomed_mass"] * column["mass_dropped"], 1 - column["mass_dropped"]
    )
    return np.column_stack([jets, tau1, groomed_away, dropped_gev]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Tagger:
    """Tells one kind of jet from QCD jets of the same mass and pT."""

    name: str
    trees: Sequence[Sequence[Array]]  # the fields of each `Tree`
    separation: float  # of its scores on this kind and on QCD, in standard deviations
    # Its share over QCD's between `MASS_EDGES`, at the same pT. None if it may have any mass.
    mass_ratio: Array | None


@dataclass(frozen=True, eq=False)
class Taggers:
    """Several taggers on the same features, of which the first is the jet mass."""

    features: tuple[str, ...]
    edges: Array  # of their bins
    taggers: Sequence[Tagger]

    def columns_in(self, names: Sequence[str]) -> list[int] | None:
        """Find the features of jet 1 and then of jet 2, unless one is missing."""
        wanted = [f"jet{k}_{name}" for k in (1, 2) for name in self.features]
        return [names.index(name) for name in wanted] if set(wanted) <= set(names) else None

    def scores(self, events: Array) -> Array:
        """Replace the shapes of both jets by the taggers' logits. The masses stay in front."""
        jets = events.reshape(-1, len(self.features))
        scores = np.zeros((1 + len(self.taggers), len(jets)), np.float32)
        scores[0] = jets[:, 0]
        for start in range(0, len(jets), BLOCK):
            bins = bin_features(
                add_derived_features(jets[start : start + BLOCK], self.features), self.edges
            )
            for own, tagger in zip(scores[1:], self.taggers, strict=True):
                for tree in tagger.trees:
                    Tree(*tree).add_to(own[start : start + BLOCK], bins)
        return scores.T.reshape(len(events), 2 * len(scores))

    def write(self, path: PathLike, record: Mapping[str, Any]) -> None:
        """Store them as JSON, after a readable record of how they were made."""
        head = json.dumps({"format": FORMAT, "record": record}, indent=1).removesuffix("\n}")
        body = json.dumps(serialise_record(self, TAGGERS_SCHEMA), separators=(",", ":"))
        write_text(path, f'{head},\n "taggers": {body}\n}}\n')

    @classmethod
    def read(cls, path: PathLike = BUNDLED) -> Self:
        """Open a file that `write` made, or the one that comes with the package."""
        try:
            return _parse_taggers(resolve_taggers_path(path).read_bytes())
        except (InputError, OSError) as error:
            raise InputError(f"{path}: {getattr(error, 'strerror', error)}") from None
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path}: cut off, or not a file of taggers ({error!r})") from None


@lru_cache(maxsize=1)
def _parse_taggers(contents: bytes) -> Any:
    stored = json.loads(contents)
    if stored["format"] > FORMAT:
        raise InputError(f"has the format {stored['format']}, so it needs a newer lhc-anomaly")
    return deserialise_record(stored["taggers"], TAGGERS_SCHEMA)
