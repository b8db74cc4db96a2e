"""From samples and settings to the events and the method of a search."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

from threadpoolctl import threadpool_limits

from lhc_anomaly.analyses.search.channels.saved_tag import SavedTag
from lhc_anomaly.analyses.search.config import Learner, SearchConfig
from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.analyses.search.inputs.histograms import (
    find_aliasing,
    replace_bins,
    spread_over_bins,
)
from lhc_anomaly.analyses.search.inputs.kinematic_features import find_kinematic_features
from lhc_anomaly.analyses.search.inputs.reading import build_events, infer_variable
from lhc_anomaly.errors import InputError
from lhc_anomaly.learn.classifiers import CLASSIFIERS
from lhc_anomaly.repeats import require_distinct
from lhc_anomaly.runtime.files import PathLike
from lhc_anomaly.runtime.imports import Code
from lhc_anomaly.runtime.seeds import derive_seed
from lhc_anomaly.samples import Sample
from lhc_anomaly.tables import BACKGROUND, SIGNAL

# The truth label that each role leaves out. The data keep all of their events.
EXCLUDED_LABELS = dict(data=None, reference=SIGNAL, calibration_sample=SIGNAL, signal=BACKGROUND)


class Classifier(NamedTuple):
    """The user's choice: a name or an estimator, and how it is trained."""

    choice: Any = "auto"
    members: int = 10
    folds: int = 5
    threads: int = 1
    configured: Mapping[str, Sequence[Any]] = {}  # each name's code, options and members

    def learner(self, data: Events, reference: Events | None) -> Learner | None:
        """Return None for the default channels, which need no classifier."""
        choice, members = self.choice, self.members
        if choice == "recommended" and not data.per_jet:
            raise InputError(
                f"the recommended classifier needs each feature for both jets, not {data.names}"
            )
        if choice in ("auto", "recommended") and not reference:
            return None
        if not data.names:
            raise InputError("a classifier or a reference needs features, and there are none")
        from lhc_anomaly.learn.ensemble import Ensemble, build_classifier, validate_classifier

        if choice == "auto":
            choice = "recommended" if data.per_jet and len(data.names) > 2 else "bdt"
        if not isinstance(choice, str):
            estimator = validate_classifier(choice)
        elif choice in self.configured:
            code, options, members = self.configured[choice]
            estimator = build_classifier(code, options)
        elif choice in CLASSIFIERS:
            estimator = build_classifier(Code.of(CLASSIFIERS[choice]), {})
        else:
            raise InputError(f"unknown classifier {choice!r}; ours are {', '.join(CLASSIFIERS)}")
        return Learner(Ensemble(estimator, members, self.threads), self.folds, reference)


def require_usable_weights(sample: Sample, role: str) -> None:
    """Data must have equal weights, and a reference positive ones."""
    if role == "data":
        sample.require_equal_weights("the search's counts")
    if role == "reference" and (sample.columns["weight"] <= 0).any():
        raise InputError(f"sample {sample.name!r} has event weights that are not positive")


def _select_for_role(sample: Sample, role: str) -> Sample:
    """Keep the events that the role is for, and check their weights."""
    if (label := EXCLUDED_LABELS[role]) is not None:
        sample = sample.without(label)
    if not len(sample):
        which = "" if label is None else f" with the label that {role} needs"
        raise InputError(f"sample {sample.name!r} has no events{which}")
    require_usable_weights(sample, role)
    if role == "signal" and (total := sample.columns["weight"].sum()) <= 0:
        raise InputError(f"the weights of signal sample {sample.name!r} add up to {total:g}")
    return sample


def _align_samples(events: dict[str, Events], samples: Mapping[str, Sample]) -> dict[str, Events]:
    """Require the data's features and bins of all samples. Vertices are used if all have them."""
    data = events["data"]
    for role, own in events.items():
        name = samples[role].name
        if missing := set(data.names) - set(own.names):
            raise InputError(f"sample {name!r} lacks the data's feature {min(missing)}")
        if own.names != data.names:
            events[role] = own = replace(own.with_features(data.names), per_jet=data.per_jet)
        if own.bins is not None and role == "signal":
            events[role] = spread_over_bins(own)
        elif own.bins is not None and (
            data.bins is None or own.bins.tolist() != data.bins.tolist()
        ):
            raise InputError(f"sample {name!r} is a histogram, so the data must have its bins")
    if any(own.vertices is None for own in events.values()):
        return {role: replace(own, vertices=None) for role, own in events.items()}
    return events


class SearchInputs(NamedTuple):
    """Truth labels only choose which events fill a role. No search sees them."""

    sample: Sample
    data: Events
    method: SearchConfig
    calibration_sample: Events | None = None
    signal: Events | None = None  # to inject
    acceptance: float = 1  # of the signal: its selected weight over that which was generated
    facts: Mapping[str, Any] = {}  # what was inferred from the input, for the answer

    @classmethod
    def from_samples(
        cls,
        samples: Mapping[str, Sample],
        *,
        jet_mass: str | None = None,
        classifier: Classifier = Classifier(),  # noqa: B008
        tag: PathLike | SavedTag | None = None,
        **settings: Any,
    ) -> Self:
        """Take the role `data`, and any of `reference`, `calibration_sample` and `signal`."""
        variable = settings.pop("variable", None)
        method = SearchConfig(
            variable=variable or infer_variable(samples["data"]),
            tag=SavedTag.read(tag) if isinstance(tag, str | os.PathLike) else tag,
            **settings,
        )
        samples = {role: _select_for_role(sample, role) for role, sample in samples.items()}
        if len(samples) > 1:
            require_distinct(*samples.values())
        events = {
            role: build_events(sample, method, jet_mass, derive_seed(method.seed, role))
            for role, sample in samples.items()
        }
        acceptance = samples["signal"].acceptance if "signal" in samples else 1.0
        if method.tag:
            events = {k: method.tag.arranged(own, method.variable) for k, own in events.items()}
        events = _align_samples(events, samples)
        aliasing = find_aliasing(events["data"]) if samples["data"].is_histogram else None
        if aliasing:
            binned = {role: own for role, own in events.items() if own.bins is not None}
            events |= {role: replace_bins(own, aliasing[1]) for role, own in binned.items()}
        learner = classifier.learner(events["data"], events.get("reference"))
        with threadpool_limits(1):
            kinematic = find_kinematic_features(events["data"], replace(method, learner=learner))
        if kinematic:
            names = tuple(name for name in events["data"].names if name not in kinematic)
            events = {role: own.with_features(names) for role, own in events.items()}
            learner = classifier.learner(events["data"], events.get("reference")) if names else None
        method = replace(method, learner=learner)
        others = events.get("calibration_sample"), events.get("signal")
        facts = {
            "left_out_features": kinematic,
            "rounding_gev": aliasing and aliasing[0],
            "is_variable_assumed": samples["data"].is_histogram
            and not (variable or method.resolution),
        }
        return cls(samples["data"], events["data"], method, *others, acceptance, facts)

    def like_the_signal(self, sample: Sample, jet_mass: str | None) -> tuple[Events, float]:
        """Read a variation of the signal. Returns its events and its acceptance."""
        samples = {"data": self.sample, "signal": (sample := _select_for_role(sample, "signal"))}
        own = build_events(sample, self.method, jet_mass, derive_seed(self.method.seed, "signal"))
        if self.data.vertices is not None and own.vertices is None:
            raise InputError(f"sample {sample.name!r} lacks the data's n_vertices")
        return _align_samples({"data": self.data, "signal": own}, samples)[
            "signal"
        ], sample.acceptance


def read_job_samples(paths: Mapping[str, str]) -> dict[str, Sample]:
    """Read those of a job's inputs that are named after a role."""
    return {role: Sample.read(path) for role, path in paths.items() if role in EXCLUDED_LABELS}
