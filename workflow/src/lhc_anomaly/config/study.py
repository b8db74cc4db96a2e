"""A whole study's configuration, with the checks that span sections."""

import math
import re
from pathlib import PurePath
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, model_validator

from lhc_anomaly.config.aqgc import Aqgc
from lhc_anomaly.config.classifiers import Bdt, Mlp, OwnClassifier, Pretrained, Recommended
from lhc_anomaly.config.dijet import Dijet
from lhc_anomaly.config.events import (
    DijetSimulation,
    Download,
    Embedding,
    Jets,
    NanoAod,
    SampleFiles,
    Simulation,
)
from lhc_anomaly.config.searches import Figures, Outliers, Search, SearchLimits, Uncertainties
from lhc_anomaly.config.types import Name, Positive, Settings, Some, Text
from lhc_anomaly.dijet.blocks import (
    MEASUREMENTS,
    MODES,
    NO_FEATURES,
    RATIOS,
    Block,
    expand_feature_set,
)
from lhc_anomaly.errors import InputError
from lhc_anomaly.learn.classifiers import CLASSIFIERS
from lhc_anomaly.runtime.imports import Code

FeatureSetName = Annotated[str, Field(pattern=r"^\w+(<k>\w*)?$")]
Word = Annotated[str, Field(pattern=r"^\w+$")]
# Keys of a classifier's section that set up its ensemble or its pre-training, not the estimator.
NO_OPTIONS = {"members", "library", "library_epochs", "weights"}


def _have_overlap(*cuts: tuple[float | None, float | None]) -> bool:
    """Tell whether cuts share more than an end. A cut on a single value has nothing but that."""
    low = max(-math.inf if own is None else own for own, _ in cuts)
    high = min(math.inf if own is None else own for _, own in cuts)
    return low < high or (low == high and (low, high) in cuts)


class Classifier(NamedTuple):
    """What a job needs to build an ensemble."""

    code: Code
    options: dict[str, Any]
    members: int


class Config(Settings):
    study: Name
    label: Text
    seed: Annotated[int, Field(ge=0)]
    chunk_mb: Positive
    data_folder: str
    downloads: dict[Name, Download]
    samples: dict[Name, SampleFiles]
    jets: Jets
    nanoaod: NanoAod
    embedding: Embedding
    blocks: dict[Word, str]
    feature_sets: dict[FeatureSetName, Some[str]]
    bdt: Bdt
    mlp: Mlp
    recommended: Recommended
    pretrained: Pretrained
    classifiers: dict[Word, OwnClassifier]
    dijet: Dijet
    aqgc: Aqgc
    search: Search
    limits: SearchLimits
    outliers: Outliers
    figures: Figures
    simulation: Simulation

    def blocks_of(self, features: str, prongs: int = 3) -> list[Block]:
        """Expand a feature set."""
        blocks = expand_feature_set(features, self.feature_sets, self.blocks, prongs)
        for block in blocks:
            if block.modes > (most := self.embedding.size * (2 if block.per_jet else 4)):
                raise InputError(
                    f"feature set {features!r} asks for {block.modes} modes; there are {most}"
                )
        return blocks

    def recipe(self, entry: str, classifier: str = "auto") -> tuple[str, str]:
        """Split `features@classifier`. The recommended features have their own, and others BDTs."""
        features, _, named = entry.partition("@")
        own = self.blocks_of(features) == [Block("shapes")]
        name = named or (("recommended" if own else "bdt") if classifier == "auto" else classifier)
        if name not in (known := [*CLASSIFIERS, *self.classifiers]):
            raise InputError(f"unknown classifier {name!r}; declared: {', '.join(known)}")
        return features, name

    def classifier(self, name: str) -> Classifier:
        """Look up one of ours or of the user's."""
        if own := self.classifiers.get(name):
            return Classifier(Code.of(own.estimator), own.options, own.members)
        section = getattr(self, name, None) or getattr(self.dijet, name, None)
        options = section.model_dump(exclude=NO_OPTIONS) if section else {}
        return Classifier(Code.of(CLASSIFIERS[name]), options, getattr(section, "members", 1))

    def effort(
        self, signal: str, sb_percent: float, features: str, classifier: str
    ) -> tuple[int, int]:
        """Return the ensembles and the members of one curve of the dijet benchmark."""
        dijet, members = self.dijet, self.classifier(classifier).members
        if not (reduced := dijet.reduced):
            return dijet.ensembles, members
        is_main_curve = (features, classifier) in map(
            self.recipe, reduced.except_features or dijet.features
        )
        if is_main_curve and signal == dijet.signals[0] and sb_percent in reduced.except_sb_percent:
            return dijet.ensembles, members
        return min(reduced.ensembles, dijet.ensembles), reduced.members.get(classifier, members)

    @property
    def grid(self) -> dict[str, DijetSimulation]:
        """The signals that `limits.grid` generates."""
        grid = self.limits.grid
        return {
            f"{PurePath(grid.card).stem}_{mass:g}": DijetSimulation(
                card=grid.card, events=grid.events, masses_gev=[mass, *grid.daughters_gev]
            )
            for mass in grid.masses_gev
        }

    @property
    def other_roles(self) -> list[str]:
        """The samples that serve the search without being searched."""
        search = self.search
        named = search.simulation, search.calibration_sample, search.trials.signal_sample
        library = self.pretrained.library.samples
        varied = [name for sample in self.samples.values() for name in sample.varied_samples]
        return [name for name in (*named, *self.limits.signals, *library, *varied) if name]

    def sample_of(self, section: str) -> str:
        """Name the sample of `search` or `outliers`: as set, or else the user's only one."""
        if named := getattr(self, section).sample:
            return str(named)
        own = [
            name
            for name, sample in self.samples.items()
            if not sample.files[0].startswith("public:")
            and name not in (*self.other_roles, *self.grid)
        ]
        if len(own) > 1 and "main" not in own:
            raise InputError(f"set {section}.sample to one of your samples: {', '.join(own)}")
        return own[0] if len(own) == 1 else "main"

    def refuse_unused_keys(self, name: str, role: str) -> None:
        """Refuse a key of a sample that a run in this `role` would ignore."""
        sample, is_signal = self.samples[name], name in (*self.limits.signals, *self.grid)
        unused = ["drop_duplicates"] if role == "the dijet benchmark" else []
        if role in ("data", "reference", "calibration_sample") and not is_signal:
            unused += ["systematics", "generated_events", "generated_weight"]
        if keys := [key for key in unused if getattr(sample, key)]:
            raise InputError(f"samples.{name}.{keys[0]} has no effect in this role: {role}")

    def luminosity_of(self, section: str) -> float | None:
        """Add up the periods of the sample of `search` or `outliers`, if it has any."""
        name, stated = self.sample_of(section), self.search.luminosity_fb
        if not (periods := self.samples[name].periods):
            return stated
        total = sum(period.luminosity_fb for period in periods.values())
        if section == "search" and stated and not math.isclose(stated, total, rel_tol=1e-3):
            raise InputError(
                f"search.luminosity_fb is {stated:g}, but the periods of sample {name!r} add up "
                f"to {total:g}. Leave it out"
            )
        return total

    @model_validator(mode="before")
    @classmethod
    def search_takes_plain_names(cls, raw: Any) -> Any:
        """Declare a list of features as a feature set, and take `mJJ` and `None` in any case."""
        search, sets = raw.get("search"), raw.get("feature_sets")
        if not (isinstance(search, dict) and isinstance(sets, dict) and "features" in search):
            return raw
        features = search["features"]
        if not features or str(features).lower() == NO_FEATURES:
            features = NO_FEATURES
        elif isinstance(features, list | tuple):
            name = re.sub(r"\W", "_", "_".join(map(str, ["list", *features])))[:60]
            features, sets = name, sets | {name: features}
        search = search | {"features": features}
        if str(search.get("variable")).lower() == "mjj":
            search["variable"] = "mjj"
        return {**raw, "search": search, "feature_sets": sets}

    @model_validator(mode="after")
    def grid_is_declared(self) -> Self:
        for name, simulation in self.grid.items():
            self.simulation.dijet.setdefault(name, simulation)
            self.samples.setdefault(name, SampleFiles(files=[f"simulated:{name}"]))
        return self

    @model_validator(mode="after")
    def names_are_declared(self) -> Self:
        dijet, search, outliers = self.dijet, self.search, self.outliers
        for sample in (*dijet.samples, *self.other_roles, search.sample, outliers.sample):
            if sample and sample not in self.samples:
                raise ValueError(f"no sample {sample!r}; declared: {', '.join(self.samples)}")
        for names in dijet.curve_lists:
            for name in names:
                if not self.blocks_of(self.recipe(name)[0]):
                    raise ValueError(f"dijet: a classifier needs features, and {name!r} has none")
        for classifier in dijet.reduced.members if dijet.reduced else ():
            self.recipe("baseline", classifier)
        self.recipe(search.features, search.classifier)
        if not outliers.uses_objects:
            self.blocks_of(outliers.attributes)
        return self

    @model_validator(mode="after")
    def own_names_are_free(self) -> Self:
        for name in self.blocks:
            if name in (*MEASUREMENTS, *RATIOS, "jets", "masses") or MODES.fullmatch(name):
                raise ValueError(f"blocks: {name!r} is the name of a built-in block")
        if taken := self.classifiers.keys() & {*CLASSIFIERS, "auto"}:
            raise ValueError(f"classifiers: {min(taken)!r} is the name of a built-in classifier")
        return self

    @model_validator(mode="after")
    def search_roles_differ(self) -> Self:
        search = self.search
        if search.simulation and search.simulation in (search.sample, search.calibration_sample):
            raise ValueError("search.reference must differ from sample and calibration_sample")
        if search.sample and search.sample == search.calibration_sample:
            raise ValueError("search.calibration_sample must differ from sample")
        return self

    @model_validator(mode="after")
    def regions_differ(self) -> Self:
        search, jets = self.search, self.jets
        if not search.blind:
            return self
        if not search.control_cuts and (jets.max_delta_eta or 0) > search.control_delta_eta[0]:
            raise ValueError("search.control_delta_eta must start at or above jets.max_delta_eta")
        for name in (k for k, ends in search.control_cuts.items() if ends == (None, None)):
            raise ValueError(f"search.control_cuts.{name} has no limit, and so blinds nothing")
        cuts = jets.cuts | ({"delta_eta": (None, jets.max_delta_eta)} if jets.max_delta_eta else {})
        shared = [name for name in search.control_cuts if name in cuts]
        if shared and all(_have_overlap(cuts[name], search.control_cuts[name]) for name in shared):
            raise ValueError(
                f"search.control_cuts.{shared[0]} overlaps the signal region's cut under `jets`"
            )
        return self

    @model_validator(mode="after")
    def limits_name_their_signals(self) -> Self:
        for curve, values in self.limits.theory.items():
            if unknown := values.keys() - {*self.limits.signals, *self.grid}:
                raise ValueError(
                    f"limits.theory.{curve}: {min(unknown)!r} is not among the signals"
                )
        for name, sample in self.samples.items():
            if taken := sample.systematics.keys() & {*Uncertainties.model_fields, "sample_size"}:
                raise ValueError(
                    f"samples.{name}.systematics: {min(taken)!r} is the name of a built-in "
                    "uncertainty. Choose another, and set that one to 0 if yours replaces it"
                )
        return self
