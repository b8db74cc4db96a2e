"""CMS NanoAOD: objects, and fat jets with their constituents where the file has them."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import awkward as ak
import numpy as np

from lhc_anomaly.errors import InputError
from lhc_anomaly.readers.b_tagging import find_b_tagger, get_working_point
from lhc_anomaly.readers.event_quality import PASSES_FILTERS
from lhc_anomaly.readers.events import (
    BATCH_EVENTS,
    IS_MISSING,
    KINEMATICS,
    Batch,
    Generated,
    assemble_events,
    build_checked_lists,
    build_empty_events,
    flatten_lists,
    require_event_columns,
)
from lhc_anomaly.readers.jet_id import WORKING_POINTS, passes_id
from lhc_anomaly.readers.names import ELEMENT, describe_alternatives
from lhc_anomaly.readers.nanoaod_objects import apply_object_cuts, remove_overlap
from lhc_anomaly.readers.object_cuts import EVENT_FILTERS, Cuts
from lhc_anomaly.readers.root import open_root_file
from lhc_anomaly.readers.source import Source
from lhc_anomaly.runtime.files import PathLike
from lhc_anomaly.runtime.logs import log
from lhc_anomaly.samples import NO_BRANCH
from lhc_anomaly.tables import Columns

EVENT_COLUMNS = {"run": "run", "luminosity_block": "luminosityBlock", "event": "event"}
VERTICES = "PV_npvsGood"
TRIGGERS = ("HLT_", "L1_", "DST_")  # a file has only those of its own runs
# The first that a file has is read.
METS = ("MET", "PFMET", "PuppiMET")
# For PFNano and for newer NanoAOD: the table of links, its index, and the candidates it points to.
LAYOUTS = (("PFCands", "pFCandsIdx", "PFCands"), ("PFCand", "pfCandIdx", "PFCand"))
COLLECTIONS = ("FatJet", "Jet", "Electron", "Muon", "MET")
NEVER_NEGATIVE = ("_msoftdrop", "_n2b1", "_n3b1")  # so a negative value is a sentinel
SUBSTRUCTURE = ("tau1", "tau2", "tau3", "tau4", "msoftdrop", "n2b1", "n3b1", "nConstituents")

Read = Callable[[str], ak.Array]


def recognises_file(path: PathLike) -> bool:
    """Look for the tree, with NanoAOD's own name for the luminosity block and a collection.

    A job that kept no events writes no collections.
    """
    with open_root_file(path) as file:
        names = file["Events"].keys() if "Events" in file else []
        has_jets = any(name.endswith("Jet_pt") for name in names)
        return "luminosityBlock" in names and (has_jets or not file["Events"].num_entries)


def _has_branch(tree: Any, name: str) -> bool:
    """Look for a branch, or for the one that an element such as `PSWeight[0]` belongs to."""
    return (match[1] if (match := ELEMENT.fullmatch(name)) else name) in tree


def _build_branch_reader(tree: Any, start: int, stop: int) -> Read:
    def read(name: str) -> ak.Array:
        if match := ELEMENT.fullmatch(name):
            index = int(match[2])
            return ak.fill_none(ak.pad_none(read(match[1]), index + 1)[:, index], np.nan)
        if name not in tree:
            raise InputError(f"missing branch {name}")
        return tree[name].array(entry_start=start, entry_stop=stop)

    return read


def _read_leaves(read: Read, collection: str, **more: str) -> dict[str, ak.Array]:
    leaves = dict(zip(KINEMATICS, KINEMATICS, strict=True)) | more
    return {name: read(f"{collection}_{leaf}") for name, leaf in leaves.items()}


def _map_branches(tree: Any, source: Source) -> dict[str, str]:
    """Return the entries of `columns` that name a branch. Each entry must name something."""
    collections, branches = source.split_columns(COLLECTIONS)
    names = {k: f"{v}_pt" for k, v in collections.items()} | branches
    for ours, name in names.items() if tree.num_entries else ():
        if not (_has_branch(tree, name) or name.startswith(TRIGGERS)):
            raise InputError(
                f"no branch {name} to read as {ours}; {describe_alternatives(name, tree.keys())}"
            )
    return branches


def _read_event_columns(
    tree: Any, read: Read, source: Source, branches: Mapping[str, str]
) -> Columns:
    """Read the event's numbers, its weight, its filters and `branches`. A missing trigger is 0."""
    names = EVENT_COLUMNS | ({"weight": "genWeight"} if "genWeight" in tree else {}) | {**branches}
    columns = {}
    for ours, theirs in names.items():
        is_absent = theirs.startswith(TRIGGERS) and theirs not in tree
        if (values := read("run") * 0 if is_absent else read(theirs)).ndim > 1:
            raise InputError(f'the branch {theirs} holds a list. Name one element: "{theirs}[0]"')
        columns[ours] = ak.to_numpy(values)
    # Each version has only some of the default filters.
    filters = [name.removeprefix("Flag_") for name in source.objects.event_filters]
    if flags := [f"Flag_{k}" for k in filters if f"Flag_{k}" in tree or k not in EVENT_FILTERS]:
        columns[PASSES_FILTERS] = np.all([ak.to_numpy(read(name)) for name in flags], axis=0)
    return columns


def _find_absent_triggers(tree: Any, branches: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(
        k for k, name in branches.items() if name.startswith(TRIGGERS) and name not in tree
    )


def _read_constituents(tree: Any, read: Read, collection: str, start: int) -> ak.Array | None:
    """Group the candidates by fat jet, each with its PUPPI weight on its pT."""
    for links, index, candidates in LAYOUTS:
        if f"{collection}{links}_{index}" in tree:
            owner, at = (read(f"{collection}{links}_{leaf}") for leaf in ("jetIdx", index))
            owner, at = (values[(owner >= 0) & (at >= 0)] for values in (owner, at))
            lists = {name: read(f"{candidates}_{name}")[at] for name in KINEMATICS}
            if candidates == "PFCands":  # the newer layout stores the weighted pT
                weight = read("PFCands_puppiWeight")[at]
                lists["pt"] = ak.where(weight == 0, weight, lists["pt"]) * weight
            particles = build_checked_lists(*flatten_lists(lists | {"owner": owner}), start, ["pt"])
            jets = ak.to_numpy(ak.num(read(f"{collection}_pt")))
            jet = ak.to_numpy(ak.flatten(particles.owner + (np.cumsum(jets) - jets))).astype(int)
            ordered = ak.flatten(particles[list(KINEMATICS)])[np.argsort(jet, kind="stable")]
            return ak.unflatten(ak.unflatten(ordered, np.bincount(jet, minlength=jets.sum())), jets)
    return None


def _apply_jet_id(tree: Any, read: Read, prefix: str, working_point: str) -> ak.Array:
    leaves = [name.removeprefix(prefix) for name in tree.keys(filter_name=f"{prefix}*")]
    return passes_id(working_point, lambda leaf: read(prefix + leaf), leaves)


def _pass_jet_id(tree: Any, read: Read, prefix: str, working_point: str | None) -> Any:
    """A skim that dropped the branches is taken to have cut, as for the leptons."""
    if not working_point:
        return True
    if not any(prefix + leaf in tree for leaf in ("jetId", "chMultiplicity")):
        log.warning(f"There is no branch {prefix}jetId, so nanoaod.jet_id is left out.")
        return True
    return _apply_jet_id(tree, read, prefix, f"{working_point}_id")


def get_b_threshold(source: Source, working_point: str | float) -> float:
    """Return the threshold of the tagger that `objects` reads."""
    with open_root_file(source.path) as file:
        tagger = find_b_tagger(file["Events"], source.collection("Jet"), source.objects.b_tagger)
    return get_working_point(tagger, working_point)


def read_batches(source: Source) -> Iterator[Batch]:
    """Stream the fat jets as stored, with the branches that `columns` or a cut names."""
    collection = source.collection("FatJet")
    with open_root_file(source.path) as file:
        tree = file["Events"]
        asked = (*source.wanted, source.variable)
        named = {k: k for k in asked if _has_branch(tree, k) or k.startswith(TRIGGERS)}
        named |= {"n_vertices": VERTICES} if VERTICES in tree else {}
        named |= _map_branches(tree, source)
        prefix = f"{collection}_"
        per_jet = {name: prefix + name for name in (*SUBSTRUCTURE, *source.wanted)}
        per_jet |= {k: v for k, v in named.items() if v.startswith(prefix) and v in tree}
        per_event = {ours: theirs for ours, theirs in named.items() if per_jet.get(ours) != theirs}
        # `columns` may replace a part of the jets' momenta too, as in {mass: FatJet_mass_nom}.
        momenta = {
            k: per_jet[k].removeprefix(prefix) for k in (*KINEMATICS, "mass") if k in per_jet
        }
        for start, stop in source.ranges(tree.num_entries, BATCH_EVENTS):
            read = _build_branch_reader(tree, start, stop)
            lists = _read_leaves(read, collection, **{"mass": "mass"} | momenta)
            jets = build_checked_lists(*flatten_lists(lists), start, ["pt", "mass"])
            for ours, theirs in per_jet.items():
                if theirs in tree and ours not in jets.fields:
                    jets[ours] = values = read(theirs)
                    if theirs.endswith(NEVER_NEGATIVE):
                        jets[ours + IS_MISSING] = values < 0
                        jets[ours] = ak.where(values < 0, np.nan, values)
            for name in (name for name in WORKING_POINTS if name in source.wanted):
                jets[name] = _apply_jet_id(tree, read, prefix, name)
            order = ak.argsort(jets.pt, ascending=False)
            members = _read_constituents(tree, read, collection, start)
            yield Batch(
                start,
                stop - start,
                _read_event_columns(tree, read, source, per_event),
                jets=jets[order],
                constituents=None if members is None else members[order],
                absent=_find_absent_triggers(tree, per_event),
            )


def _reweight_total(tree: Any, total: Generated, source: Source) -> Generated:
    """`Runs` sums `genWeight`. A mapped weight can be summed only in a file that is no skim."""
    if (name := source.columns.get("weight", "genWeight")) == "genWeight" or source.ignore_weights:
        return total
    if tree.num_entries != total.events:
        raise InputError(
            f"is a skim, and its tree Runs has no sum of the weight {name} before it. Use the "
            "unskimmed files, or give that sum as generated_weight"
        )
    weights = _build_branch_reader(tree, 0, tree.num_entries)(name)
    return total._replace(weight=float(ak.sum(ak.values_astype(weights, np.float64))))


def count_generated(source: Source) -> Generated | None:
    """Add up the tree `Runs`, which a skim leaves whole. Collision data have no such counts."""
    with open_root_file(source.path) as file:
        names = file["Runs"].keys() if "Runs" in file and not source.has_generated_total else []
        for end in ("", "_"):  # NanoAODv6 has the underscore
            if (count := f"genEventCount{end}") in names and file["Runs"].num_entries:
                weight = f"genEventSumw{end}"
                is_weighted = "genWeight" in file["Events"] or not file["Events"].num_entries
                totals = count, weight if is_weighted and weight in names else count
                total = Generated(*(float(ak.sum(file["Runs"][k].array())) for k in totals))
                return _reweight_total(file["Events"], total, source)
    return None


def read_objects(source: Source) -> ak.Array:
    """Read MET, the leptons that pass their cuts, and the jets that are none of those leptons."""
    cuts = source.objects
    with open_root_file(source.path) as file:
        if not (tree := file["Events"]).num_entries:
            return build_empty_events()
        read = _build_branch_reader(tree, 0, stop := source.stop(tree.num_entries))

        def kept(usual: str, own: Cuts, also: Any = True, **more: str) -> ak.Array:
            collection = source.collection(usual)
            lists = _read_leaves(read, collection, **more)
            passes = apply_object_cuts(tree, collection, own, stop) & also
            return build_checked_lists(*flatten_lists({k: v[passes] for k, v in lists.items()}), 0)

        branches = {k: k for k in source.triggers} | _map_branches(tree, source)
        require_event_columns(branches.keys() - {*source.triggers})
        tagger = find_b_tagger(tree, source.collection("Jet"), cuts.b_tagger)
        is_good = _pass_jet_id(tree, read, f"{source.collection('Jet')}_", cuts.jet_id)
        jets = kept("Jet", cuts.jets, is_good, mass="mass", **({"btag": tagger} if tagger else {}))
        if not tagger:
            jets["btag"] = 0.0
        electrons = ak.with_field(
            kept("Electron", cuts.electrons, charge="charge"), 11.0, "flavour"
        )
        muons = ak.with_field(kept("Muon", cuts.muons, charge="charge"), 13.0, "flavour")
        leptons = ak.concatenate([electrons, muons], axis=1)
        jets = remove_overlap(jets, leptons, cuts.overlap_delta_r)
        met = source.collection("MET")
        met = next((name for name in METS if met == "MET" and f"{name}_pt" in tree), met)
        columns = {"weight": np.ones(stop)} | _read_event_columns(tree, read, source, branches)
        columns |= {NO_BRANCH + k: np.ones(stop) for k in _find_absent_triggers(tree, branches)}
        pt, phi = (ak.to_numpy(read(f"{met}_{name}")) for name in ("pt", "phi"))
        return assemble_events(jets, leptons, pt, phi, **columns)
