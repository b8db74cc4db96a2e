"""The sections that say which events there are, and what is measured on them."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from lhc_anomaly.config.types import Count, Limits, Name, Positive, Range, Settings, Several, Some
from lhc_anomaly.readers.formats import find_formats

MAX_POINTS = 1024  # of a reference


class Download(Settings):
    url: str
    md5: Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
    bytes: Count


class Period(Settings):
    files: Some[str]
    luminosity_fb: Positive


UpAndDown = Annotated[Several[str], Field(max_length=2)]


class Systematic(Settings):
    """One deviation up and one down. With only the first, the second is its mirror image."""

    weights: UpAndDown = Field(default_factory=list)
    factors: UpAndDown = Field(default_factory=list)
    samples: UpAndDown = Field(default_factory=list)

    @model_validator(mode="after")
    def is_of_one_kind(self) -> Self:
        if sum(map(bool, (self.weights, self.factors, self.samples))) != 1:
            raise ValueError("needs exactly one of weights, factors and samples, as [up, down]")
        return self


class SampleFiles(Settings):
    files: Some[str]
    periods: dict[Name, Period] = Field(default_factory=dict)
    columns: dict[str, str] = Field(default_factory=dict)
    master_key: str | None = None
    golden_json: Several[str] = Field(default_factory=list)
    triggers: Several[str] = Field(default_factory=list)
    drop_duplicates: bool = False
    ignore_weights: bool = False
    generated_events: Count | None = None
    generated_weight: Positive | None = None
    systematics: dict[Name, Systematic] = Field(default_factory=dict)

    @property
    def varied_samples(self) -> list[str]:
        return [name for own in self.systematics.values() for name in own.samples]

    @property
    def varied_columns(self) -> tuple[str, ...]:
        return tuple(k for own in self.systematics.values() for k in (*own.weights, *own.factors))

    @model_validator(mode="wrap")
    @classmethod
    def periods_give_the_files(cls, raw: Any, validate: Callable[[Any], Self]) -> Self:
        if not (isinstance(raw, dict) and raw.get("periods")):
            return validate(raw)
        sample = validate(raw | {"files": raw.get("files") or "those of the periods"})
        files = [entry for period in sample.periods.values() for entry in period.files]
        if raw.get("files") and sample.files != files:
            raise ValueError("has both files and periods. Set files: null, or use another name")
        return validate(raw | {"files": files})

    @model_validator(mode="after")
    def weights_are_meant(self) -> Self:
        if self.generated_events and self.generated_weight:
            raise ValueError("give generated_events or generated_weight, not both")
        varies = any(own.weights for own in self.systematics.values())
        if self.ignore_weights and (varies or self.generated_weight):
            raise ValueError("ignore_weights cannot go with varied weights or generated_weight")
        return self

    @model_validator(mode="after")
    def key_fits_one_file(self) -> Self:
        single = len(self.files) == 1 and "*" not in self.files[0]
        if self.master_key and not (single and "HDF5" in find_formats(self.files[0])):
            raise ValueError("a master key goes with exactly one HDF5 file")
        return self


class Jets(Settings):
    radius: Annotated[float, Field(gt=0, le=1.5)]
    trigger_gev: Annotated[float, Field(ge=0)]
    order: Literal["mass", "pt"]
    max_eta: Positive | None
    max_delta_eta: Positive | None
    cuts: dict[str, Limits]
    triggers: Several[str]
    id: Literal["tight", "tight_lepton_veto"] | None


class NanoAod(Settings):
    electrons: dict[str, Limits]
    muons: dict[str, Limits]
    jets: dict[str, Limits]
    overlap_delta_r: Annotated[float, Field(ge=0)]
    jet_id: Literal["tight", "tight_lepton_veto"] | None
    b_tagger: str | None
    event_filters: Several[str]


class Embedding(Settings):
    grid: tuple[Count, Count]
    points: Annotated[list[tuple[float, float]], Field(min_length=1)] | None
    weights: list[Positive] | None

    @property
    def size(self) -> int:
        """The number of points."""
        return len(self.points) if self.points else self.grid[0] * self.grid[1]

    @model_validator(mode="after")
    def is_possible(self) -> Self:
        if self.size > MAX_POINTS:
            raise ValueError(f"has {self.size:,} points; the limit is {MAX_POINTS:,}")
        if self.weights is not None and len(self.weights) != self.size:
            raise ValueError(f"has {len(self.weights)} weights for {self.size} points")
        return self


class DijetSimulation(Settings):
    card: str
    events: Count
    masses_gev: Annotated[list[Positive], Field(min_length=1, max_length=3)] | None = None
    mjj_gev: Range | None = None
    pt_hat_gev: Range | None = None
    as_signal: bool = False

    @property
    def label(self) -> int:
        """The events' truth label."""
        return int(self.as_signal or self.masses_gev is not None)

    @model_validator(mode="after")
    def can_decay(self) -> Self:
        if self.masses_gev and not 13000 > self.masses_gev[0] > sum(self.masses_gev[1:]):
            raise ValueError("the parent in masses_gev must lie between X + Y and 13000")
        return self


class ProcessEvents(Settings):
    sm: Count
    ttbar: Count
    vertex: Count

    def of(self, process: str) -> int:
        """Return the count for a background or for any vertex."""
        return getattr(self, process, self.vertex)


class WeightedEvents(ProcessEvents):
    ew: Count


class Simulation(Settings):
    chunk_events: Count
    sm_chunk_events: Count
    environments: dict[Literal["madgraph", "delphes"], str]
    pile_up_collisions: Annotated[float, Field(gt=0, le=200)]
    aqgc_events: ProcessEvents
    aqgc_weighted_events: WeightedEvents
    dijet: dict[Name, DijetSimulation]
