"""The section of the aQGC analysis."""

import math
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from lhc_anomaly.config.events import ProcessEvents, SampleFiles
from lhc_anomaly.config.types import Count, Name, Positive, Settings, Several, Share, Some, Text
from lhc_anomaly.simulation.vertices import count_derivatives

Vertex = Literal["V0", "V1", "V2", "V3", "V4"]
BACKGROUNDS = ("sm", "ttbar", "ew")
BUILT_IN = (*BACKGROUNDS, *get_args(Vertex))


class EventFiles(SampleFiles):
    cross_section_fb: Positive | None = None
    coupling: Positive | None = None
    unit: Text = ""


class Aqgc(Settings):
    source: Literal["bundled", "simulate", "files"]
    files: dict[Name, EventFiles]
    backgrounds: Some[Name] | None
    vertices: Several[Vertex]
    signals: Several[Name]
    alpha: dict[Vertex, Positive]
    pool_events: ProcessEvents
    signal_events: Annotated[int, Field(ge=5)]
    b_tag_efficiency: Share
    b_veto: Literal["medium"] | Positive | None
    luminosity_fb: Positive
    background_uncertainty: Share
    ww_cutoffs_gev: Several[Positive]
    trees: Count
    draws: Count
    draw_trees: Count

    @property
    def background_names(self) -> list[str]:
        """The backgrounds of the limits."""
        has_ew = self.source != "files" or "ew" in self.files
        return self.backgrounds or [name for name in BACKGROUNDS if name != "ew" or has_ew]

    @property
    def mixed(self) -> list[str]:
        """The backgrounds of the repeated draws."""
        return [name for name in BACKGROUNDS if name != "ew" or name in self.background_names]

    @property
    def couplings(self) -> dict[str, float]:
        """Each signal in use, and the coupling that its events stand for."""
        own = {name: self.files[name].coupling or 1.0 for name in self.signals}
        return {str(name): self.alpha[name] for name in self.vertices} | own

    @property
    def processes(self) -> list[str]:
        """Every sample in use."""
        names = [*(self.mixed if self.vertices else ()), *self.background_names, *self.vertices]
        return list(dict.fromkeys([*names, *self.signals, *{"data"} & self.files.keys()]))

    def unit_of(self, signal: str) -> str:
        """Return the unit of a signal's coupling."""
        return (
            self.files[signal].unit
            if signal in self.signals
            else f"TeV^-{count_derivatives(signal)}"
        )

    def pool_size(self, process: str) -> int:
        """Return the most events in a pool. Other backgrounds go with the SM."""
        return self.pool_events.of(process if process in ("ttbar", *get_args(Vertex)) else "sm")

    def b_veto_of(self, process: str) -> str | float | None:
        """The paper's processes follow the paper, which scales ttbar instead of vetoing jets."""
        return None if process in BUILT_IN else self.b_veto

    @model_validator(mode="after")
    def roles_are_clear(self) -> Self:
        for name in self.signals:
            if name in (*BUILT_IN, "data", *self.background_names):
                raise ValueError(
                    f"signals cannot hold {name!r}: give your signal a name of its own"
                )
        for name in self.background_names:
            if name in (*get_args(Vertex), "data"):
                raise ValueError(f"backgrounds cannot hold {name!r}")
        if not self.vertices and not self.signals:
            raise ValueError("vertices and signals are both empty")
        for name, entry in self.files.items():
            if name not in (*BUILT_IN, *self.processes):
                raise ValueError(f"files has {name!r}: list it under backgrounds or signals")
            if (entry.cross_section_fb is None) != (name == "data"):
                verb = "takes no" if name == "data" else "needs a"
                raise ValueError(f"files.{name} {verb} cross_section_fb")
            if (entry.coupling or entry.unit) and name not in self.signals:
                raise ValueError(f"files.{name} is not under signals, so takes no coupling or unit")
        return self

    @model_validator(mode="after")
    def refuse_unused_keys(self) -> Self:
        for name, entry in self.files.items():
            unused = ["systematics"]
            unused += ["generated_events", "generated_weight"] if name == "data" else ["periods"]
            if keys := [key for key in unused if getattr(entry, key)]:
                raise ValueError(f"files.{name}.{keys[0]} has no effect on the aQGC limits")
            total = sum(period.luminosity_fb for period in entry.periods.values())
            if total and not math.isclose(total, self.luminosity_fb, rel_tol=1e-3):
                raise ValueError(
                    f"luminosity_fb is {self.luminosity_fb:g}, but the periods of files.{name} "
                    f"add up to {total:g}"
                )
        return self

    @model_validator(mode="after")
    def is_possible(self) -> Self:
        provided = () if self.source == "files" else BUILT_IN
        if missing := [name for name in self.processes if name not in (*self.files, *provided)]:
            raise ValueError(f"files has no entry for {', '.join(missing)}")
        if self.signal_events > self.pool_events.vertex:
            raise ValueError("signal_events exceeds pool_events.vertex")
        return self
