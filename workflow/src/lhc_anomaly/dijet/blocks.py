"""The table of feature blocks, and feature sets as lists of them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from lhc_anomaly.errors import InputError

# Each function takes `Constituents` and returns named columns, which are stored for both jets.
MEASUREMENTS = {
    "ratios": "lhc_anomaly.dijet.subjettiness.compute_ratio_columns",
    "taus": "lhc_anomaly.dijet.subjettiness.compute_tau_columns",
    "shapes": "lhc_anomaly.dijet.shapes.compute_shape_columns",
    "embedding": "lhc_anomaly.dijet.embedding.compute_embedding_columns",
}
RATIOS = ("tau21", "tau32")
NO_FEATURES = "none"  # the feature set of a search in the mass alone
PARTICLES = "particles"  # the feature set of both jets with their constituents
MODES = re.compile(r"ot([1-9]\d*)(_per_jet)?")


class Block(NamedTuple):
    """Where some of a feature set's columns come from."""

    table: str
    column: str | None = None  # or else all of the table's
    modes: int = 0  # of the embedding's PCA, instead of its columns
    per_jet: bool = False  # whether each jet has its own PCA


WHOLE_JETS = Block("jets")  # the one block of the feature set `particles`


def _resolve_block(name: str, own: Iterable[str]) -> Block:
    if match := MODES.fullmatch(name):
        return Block("embedding", modes=int(match[1]), per_jet=bool(match[2]))
    if name in RATIOS:
        return Block("ratios", name)
    return Block(name) if name in (*MEASUREMENTS, *own) else Block("jets", name)


def expand_feature_set(
    name: str, feature_sets: Mapping[str, Sequence[str]], own: Iterable[str] = (), prongs: int = 3
) -> list[Block]:
    """Expand a feature set. `<k>` stands for any count, and `ratios` for tau21 up to `prongs`.

    >>> blocks = expand_feature_set("ot5", {"ot<k>": ["ratios", "ot<k>"]}, prongs=2)
    >>> [tuple(block) for block in blocks]
    [('ratios', 'tau21', 0, False), ('embedding', None, 5, False)]
    """
    for pattern in sorted(feature_sets, key=lambda pattern: "<k>" in pattern):
        if match := re.fullmatch(pattern.replace("<k>", r"(\d+)", 1), name):
            count, names = match[1] if match.groups() else "<k>", list[str]()
            for entry in feature_sets[pattern]:
                names += (
                    RATIOS[: prongs - 1] if entry == "ratios" else [entry.replace("<k>", count)]
                )
            if labels := {"label", "entry", "weight"} & set(names):
                raise InputError(f"feature set {name!r} must not hold the column {min(labels)!r}")
            return [_resolve_block(entry, own) for entry in dict.fromkeys(names)]
    if name == NO_FEATURES:
        return []
    if name == PARTICLES:
        return [WHOLE_JETS]
    known = ", ".join([*feature_sets, PARTICLES])
    raise InputError(f"unknown feature set {name!r}; declared: {known}")


def list_block_tables(blocks: Iterable[Block]) -> list[str]:
    """Name the per-event tables that these blocks are made from."""
    return sorted({"jets", *(block.table for block in blocks)})
