"""The aQGC paper's lepton and jet cut and its 18 attributes, and samples of objects in general."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace

import awkward as ak
import numpy as np

from lhc_anomaly.kinematics import compute_four_momentum
from lhc_anomaly.readers.event_quality import apply_quality_cuts
from lhc_anomaly.readers.files import get_b_threshold, read_event_objects, read_generated_total
from lhc_anomaly.readers.source import Source, attach_path_to_errors
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.samples import NO_BRANCH, Sample, apply_cuts, merge_cut_flows
from lhc_anomaly.tables import ATTRIBUTES, IDENTIFIERS, UNLABELLED, Columns

MIN_JETS, MAX_JETS = 2, 5
TRACKER_ETA = 2.5


def passes_cut(events: ak.Array) -> Array:
    """Mark events with 2 to 5 jets and exactly one lepton of each charge."""
    jets, charge = ak.num(events.jets), events.leptons.charge
    pair = (ak.sum(charge > 0, axis=1) == 1) & (ak.sum(charge < 0, axis=1) == 1)
    return ak.to_numpy(pair & (jets >= MIN_JETS) & (jets <= MAX_JETS))


def passes_b_veto(events: ak.Array, threshold: float) -> Array:
    """Mark events in which no jet within the tracker has a `btag` of `threshold` or more."""
    is_tagged = (events.jets.btag >= threshold) & (abs(events.jets.eta) < TRACKER_ETA)
    return ak.to_numpy(~ak.any(is_tagged, axis=1))


def compute_attributes(events: ak.Array) -> Columns:
    """Return the attributes of events that pass the cut. The hardest jet has the largest |p|."""
    jets = events.jets[ak.argsort(events.jets.pt * np.cosh(events.jets.eta), ascending=False)]
    leptons = events.leptons[ak.argsort(events.leptons.charge)]
    met, phi = ak.to_numpy(events.met.pt), ak.to_numpy(events.met.phi)
    columns = [met * np.cos(phi), met * np.sin(phi)]
    for objects in (jets[:, 0], jets[:, 1], leptons[:, 0], leptons[:, 1]):
        names = [name for name in ("pt", "eta", "phi", "mass") if name in objects.fields]
        columns += list(compute_four_momentum(*(ak.to_numpy(objects[name]) for name in names)))
    return {name: x.astype(np.float32) for name, x in zip(ATTRIBUTES, columns, strict=True)}


def _select_events(
    events: ak.Array,
    source: Source,
    cut: Callable[[ak.Array], Array] | None,
    b_veto: str | float | None,
) -> tuple[Array, Counter[str]]:
    """Return the indices of a file's selected events, and its cut flow."""
    is_filled = ak.to_numpy(ak.num(events.jets) + ak.num(events.leptons) + events.met.pt > 0)
    steps = [("empty", is_filled)]
    if len(events):
        flat = [key for key in events.fields if events[key].ndim == 1 and not events[key].fields]
        columns = {key: ak.to_numpy(events[key]) for key in flat}
        absent = [name for name in source.triggers if NO_BRANCH + name in columns]
        with attach_path_to_errors(source.path):
            steps += apply_quality_cuts(columns, source, absent)
    steps.append(("failed_cut", cut(events) if cut else is_filled))
    if b_veto is not None and ak.any(ak.num(events.jets)):
        steps.append(("failed_b_veto", passes_b_veto(events, get_b_threshold(source, b_veto))))
    flow, is_alive = Counter(events=len(events)), np.ones(len(events), bool)
    apply_cuts(steps, is_alive, flow)
    flow["selected"] += int(is_alive.sum())
    return np.flatnonzero(is_alive), flow


def read_object_sample(
    name: str,
    sources: Iterable[Source],
    describe: Callable[[ak.Array], Columns] = compute_attributes,
    cut: Callable[[ak.Array], Array] | None = passes_cut,
    b_veto: str | float | None = None,
) -> Sample:
    """Describe the events of some files that pass the sample's own cuts, `cut` and `b_veto`."""
    parts: list[Columns] = []
    flows: dict[str, Counter[str]] = {}
    total_weight = 0.0
    for number, source in enumerate(sources):
        events = read_event_objects(source)
        in_file = float(ak.to_numpy(events.weight).sum(dtype=np.float64))
        total_weight += total.weight if (total := read_generated_total(source)) else in_file
        kept, flow = _select_events(events, source, cut, b_veto)
        # A preview may not reach the file that has a trigger.
        steps = {k: n for k, n in flow.items() if not (source.most and k.startswith(NO_BRANCH))}
        flows[str(source.path)] = Counter(steps)
        features = describe(events[kept])
        origin = {"file": np.full(len(kept), number), "entry": kept}
        origin["label"] = np.full(len(kept), UNLABELLED)
        own = [key for key in ("weight", "ww_mass", *IDENTIFIERS) if key in events.fields]
        parts.append(origin | {key: ak.to_numpy(events[key])[kept] for key in own} | features)
    parts = [part for part in parts if len(part["entry"])] or parts
    shared = [key for key in parts[0] if all(key in part for part in parts)]
    columns = {key: np.concatenate([part[key] for part in parts]) for key in shared}
    return Sample(name, columns, merge_cut_flows(name, flows), total_weight, list(features))


def set_generated_weight(sample: Sample, events: int | None, weight: float | None) -> Sample:
    """Take the user's word for what was generated. A sample of objects stores it as a weight."""
    if not (events or weight):
        return sample
    mean_weight = sample.columns["weight"].mean(dtype=float)
    return replace(sample, generated=sample.skimmed_from(events, weight).generated * mean_weight)
