"""The sections that set up classifiers."""

from typing import Annotated, ClassVar

from pydantic import Field

from lhc_anomaly.config.types import Count, Fraction, Name, Option, Settings, Several


class Bdt(Settings):
    members: Count
    leaves: Annotated[int, Field(ge=2, le=255)]
    learning_rate: Annotated[float, Field(gt=0, le=1)]
    min_leaf_events: Count
    max_rounds: Count
    patience: Count


class Mlp(Settings):
    members: Count
    layers: Annotated[list[Count], Field(min_length=1)]
    learning_rate: Fraction
    batch_size: Count
    max_epochs: Count
    patience: Count


class Network(Settings):
    members: Count = 1
    learning_rate: Fraction = 0.002
    batch_size: Count = 256
    max_epochs: Count = 10
    patience: Count = 3


class PretrainedNetwork(Network):
    learning_rate: Fraction = 0.001
    max_epochs: Count = 5
    patience: Count = 1
    weights: str = "bundled"  # or "library", or a file
    library_epochs: Count = 32


class Recommended(Settings):
    members: ClassVar[int] = 1  # they would all be alike
    candidates: Count
    jet_mass: str | None


class Library(Settings):
    background: Several[Name]
    any_mass: dict[Name, Name]
    own_mass: dict[Name, Name]

    @property
    def samples(self) -> list[str]:
        return [*self.background, *self.any_mass.values(), *self.own_mass.values()]


class Pretrained(Settings):
    members: ClassVar[int] = 1  # they would all be alike
    taggers: str | None
    library: Library


class OwnClassifier(Settings):
    estimator: str
    options: dict[str, Option] = Field(default_factory=dict)
    members: Count = 1
    prior: bool = False
