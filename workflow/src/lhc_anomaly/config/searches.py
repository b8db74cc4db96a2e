"""The sections for the search, its limits and the outliers."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from lhc_anomaly.config.types import (
    Count,
    Limits,
    Name,
    Positive,
    Range,
    Settings,
    Several,
    Share,
    Some,
    Text,
)


class Trials(Settings):
    runs: Count
    events: Count
    signal_sample: Name | None = None
    signal_events: Several[Count]
    signal_runs: Count
    bias_toys: Annotated[Count, Field(ge=10, le=10_000)]

    @model_validator(mode="after")
    def signal_is_named(self) -> Self:
        if self.signal_events and not self.signal_sample:
            raise ValueError("signal_events needs a signal_sample")
        return self


class SearchMethod(Settings):
    """The keys that `lhc_anomaly.search` takes as keywords too."""

    variable: Annotated[str, Field(min_length=1)] | None
    resolution: Some[Annotated[float, Field(ge=0.001, le=0.2)]] | None
    range_gev: Limits
    centres_gev: Some[Positive] | None
    collision_energy_gev: Positive
    toys: Annotated[Count, Field(ge=100, le=100_000)]


class Search(SearchMethod):
    sample: Name | None
    reference: Name
    features: Name
    jet_mass: str | None
    tag: str | None
    classifier: Name
    members: Count
    folds: Annotated[int, Field(ge=2, le=20)]
    calibration_sample: Name | None
    blind: bool
    control_delta_eta: Range
    control_cuts: dict[str, Limits]
    luminosity_fb: Positive | None
    top_events: Count
    trials: Trials

    @property
    def simulation(self) -> str | None:
        """The simulated reference, unless that is the sidebands."""
        return None if self.reference == "sidebands" else self.reference

    @property
    def control_region(self) -> dict[str, tuple[float | None, float | None]]:
        """The cuts of a blinded run."""
        return self.control_cuts or {"delta_eta": self.control_delta_eta}


class Uncertainties(Settings):
    luminosity: Share
    efficiency: Share
    jet_energy_scale: Share
    jet_mass_scale: Share


class Grid(Settings):
    masses_gev: Several[Positive]
    card: str
    daughters_gev: Annotated[list[Positive], Field(max_length=2)]
    events: Count


class SearchLimits(Settings):
    signals: Several[Name]
    grid: Grid
    draws: Count
    uncertainties: Uncertainties
    theory: dict[str, dict[Name, Positive]]


class Figures(Settings):
    style: Literal["ROOT", "ALICE", "ATLAS", "CMS", "LHCb"]
    experiment: Text
    status: Text
    header: bool
    names: dict[str, Text]


class Outliers(Settings):
    sample: Name | None
    attributes: Name
    trees: Count
    top_events: Count

    @property
    def uses_objects(self) -> bool:
        """Whether the attributes come from reconstructed objects rather than a feature set."""
        return self.attributes in ("objects", "aqgc")
