"""The section of the dijet paper."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from lhc_anomaly.config.classifiers import Network, PretrainedNetwork
from lhc_anomaly.config.patterns import validate_pattern
from lhc_anomaly.config.types import (
    Count,
    Name,
    Percent,
    Range,
    Settings,
    Several,
    Some,
    Text,
)

# The fewest events that leave room for a validation half and for a point on an SI curve.
SetSize = Annotated[Count, Field(ge=100)]
Recipe = Annotated[str, Field(pattern=r"^\w+(@\w+)?$")]  # a feature set, and its classifier
# A user's file, or one for each signal, level or ensemble.
FilePattern = Annotated[str, Field(min_length=1), AfterValidator(validate_pattern)]


class Signal(Settings):
    sample: Name
    prongs: Annotated[int, Field(ge=2, le=3)]
    title: Text = ""
    max_sb_percent: Percent = 100


class Sizes(Settings):
    a1: SetSize
    a2: SetSize
    b1: SetSize
    b2: Count


class Reduced(Settings):
    ensembles: Count
    members: dict[Name, Count] = Field(default_factory=dict)
    except_sb_percent: Several[Percent] = Field(default_factory=list)
    except_features: Several[Recipe] | None = None


class Template(Settings):
    """One curve whose A1 is a model of the background."""

    features: Recipe
    file: FilePattern | None = None
    sample: Name | None = None
    function: str | None = None

    @model_validator(mode="after")
    def has_one_source(self) -> Self:
        if sum(source is not None for source in (self.file, self.sample, self.function)) != 1:
            raise ValueError("needs exactly one of file, sample and function")
        return self


class Scores(Settings):
    """One curve whose scores of B1 and B2 were made elsewhere."""

    file: FilePattern
    prior: bool = False


class Dijet(Settings):
    signal_region_gev: Range
    reference_sample: Name
    background_sample: Name
    signals: Some[Name]
    signal_definitions: dict[Name, Signal]
    sizes: Sizes
    sb_percent: Some[Percent]
    curves_sb_percent: Percent
    ensembles: Count
    reduced: Reduced | None
    features: Some[Recipe]
    mlp_features: Several[Name]
    ablation: dict[str, Several[Recipe]]
    extra_curves: Several[Recipe] = Field(default_factory=list)
    templates: dict[Name, Template] = Field(default_factory=dict)
    scores: dict[Name, Scores] = Field(default_factory=dict)
    network: Network = Network()
    pretrained_network: PretrainedNetwork = PretrainedNetwork()

    @property
    def samples(self) -> list[str]:
        """The samples in use."""
        templates = [own.sample for own in self.templates.values() if own.sample]
        return list(dict.fromkeys([*self.real_samples, *templates]))

    @property
    def curve_lists(self) -> list[list[str]]:
        """Every list of feature sets that are trained on."""
        templates = [own.features for own in self.templates.values()]
        lists = self.features, self.mlp_features, self.extra_curves, templates
        return [*lists, *self.ablation.values()]

    @property
    def real_samples(self) -> list[str]:
        """The samples behind A1, A2, B1 and B2."""
        signals = [self.signal_definitions[name].sample for name in self.signals]
        return list(dict.fromkeys([self.reference_sample, self.background_sample, *signals]))

    @model_validator(mode="after")
    def signals_are_defined(self) -> Self:
        if unknown := [name for name in self.signals if name not in self.signal_definitions]:
            raise ValueError(f"signal {unknown[0]!r} has no entry in signal_definitions")
        return self

    @model_validator(mode="after")
    def curves_differ(self) -> Self:
        names = [*{*self.features, *self.extra_curves}, *self.templates, *self.scores]
        if repeated := {name for name in names if names.count(name) > 1}:
            raise ValueError(f"two curves are named {min(repeated)!r}")
        for name, template in self.templates.items():
            if template.sample in self.real_samples:
                raise ValueError(
                    f"templates.{name}: sample {template.sample!r} also gives the real events"
                )
        return self
