"""Mixtures of the backgrounds and one vertex, in the ratio of their cross sections."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.files import PathLike
from lhc_anomaly.runtime.seeds import derive_seed
from lhc_anomaly.tables import ATTRIBUTES, Columns, read_columns, read_notes


@dataclass(frozen=True)
class Mixture:
    """Draws from one pool of some backgrounds and of `signal` events."""

    events: Mapping[str, Array]  # the attributes of each process
    counts: Mapping[str, int]  # in one draw at the nominal coupling
    event_fb: float  # the cross section that each event stands for
    seed: int

    @classmethod
    def read(cls, paths: Mapping[str, PathLike], pool: str, signal_events: int, seed: int) -> Self:
        """Aim for `signal_events`. If that needs more background than there is, scale down."""
        events, fb = {}, {}
        for process, path in paths.items():
            table = read_columns(path)
            events[process] = np.column_stack([table[a] for a in ATTRIBUTES])[table["pool"] == pool]
            fb[process] = read_notes(path)["selected_fb"]
        luminosity = min(len(events[process]) / fb[process] for process in paths)
        signal = min(signal_events, int(luminosity * fb["signal"] + 1e-9))
        if signal < 1:
            raise InputError(
                f"{paths['signal']}: at {fb['signal']:.3g} fb, one signal event needs more "
                "background than the pools hold; raise aqgc.alpha or add background events"
            )
        counts = {process: round(signal * fb[process] / fb["signal"]) for process in paths}
        return cls(events, counts, fb["signal"] / signal, derive_seed(seed, "mixture", pool))

    @property
    def backgrounds(self) -> list[str]:
        """The processes but the signal."""
        return [process for process in self.events if process != "signal"]

    def signal_counts(self, strengths: list[float]) -> list[int]:
        """Turn signal rates, relative to the nominal one, into distinct event counts."""
        counts = {round(strength * self.counts["signal"]) for strength in strengths}
        return sorted(count for count in counts if count <= len(self.events["signal"]))

    def draw(self, number: int, signal_events: int, stride: int = 0) -> tuple[Columns, Array]:
        """Return one draw's `process` and `row` columns, and its attributes.

        The background does not depend on `signal_events`, and more signal extends less. Each draw
        starts `stride` events further into the signal pool.
        """
        rng = np.random.default_rng(derive_seed(self.seed, number))
        rows = {
            process: np.sort(rng.permutation(len(self.events[process]))[: self.counts[process]])
            for process in self.backgrounds
        }
        rows["signal"] = (number * stride + np.arange(signal_events)) % len(self.events["signal"])
        origin = {
            "process": np.repeat(list(rows), [len(part) for part in rows.values()]),
            "row": np.concatenate(list(rows.values())),
        }
        return origin, np.concatenate([self.events[p][part] for p, part in rows.items()])

    def notes(self) -> dict[str, Any]:
        """Record the sizes, and the share of background that two draws have in common."""
        used = sum(self.counts[process] for process in self.backgrounds)
        shared = sum(self.counts[p] ** 2 / len(self.events[p]) for p in self.backgrounds) / used
        return {"counts": self.counts, "event_fb": self.event_fb, "shared_background": shared}


def stack_attributes(events: pd.DataFrame) -> Array:
    """Return the 18 attributes as a matrix."""
    return events[list(ATTRIBUTES)].to_numpy()


def name_attribute_columns(attributes: Array) -> Columns:
    """Give the columns of an attribute matrix their names."""
    return dict(zip(ATTRIBUTES, attributes.T, strict=True))
