"""What a curve is, and the words that tell a figure's reader how it was made."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

OUTSIDE = "outside-scores"  # stands for the classifier of scores that were made elsewhere
# Our networks, and the methods in the paper that they take the place of.
STANDS_FOR = {"network": "full phase space", "pretrained_network": "OmniLearn"}
KEYS = ["classifier", "features", "template"]  # the columns that tell curves apart


class Curve(NamedTuple):
    """One method, as it is drawn."""

    name: str
    features: str
    classifier: str
    template: str = ""  # the name of what stands in for A1, if anything
    prior: bool = False  # whether it learned from labelled simulation beforehand
    panel: str = ""

    @property
    def table(self) -> str:
        """Where its scores are, within a level's folder."""
        if self.template:
            return f"from-template/{self.template}.parquet"
        return f"{self.classifier}/{self.features}.parquet"


def list_curves(notes: Mapping[str, Any]) -> list[Curve]:
    """List the curves of a table, each once."""
    return list(dict.fromkeys(Curve(**own["curve"]) for own in notes["curves"]))


def get_curve_names(table: Any, notes: Mapping[str, Any]) -> list[str]:
    """Name the curve that each row of a data frame belongs to."""
    names = {(c.classifier, c.features, c.template): c.name for c in list_curves(notes)}
    return [names[key] for key in table[KEYS].itertuples(index=False, name=None)]


def build_curve_record(curve: Curve, notes: Mapping[str, Any]) -> dict[str, Any]:
    """Note a curve with the effort behind it, from the notes of its scores."""
    return {"curve": curve._asdict(), "ensembles": notes["ensembles"], "members": notes["members"]}


def _describe_ensemble(curve: Curve, ensembles: int, members: int) -> tuple[str, str]:
    """Split a phrase such as `10 × 50 BDTs` in two."""
    if kind := {"bdt": "BDTs", "mlp": "MLPs"}.get(curve.classifier):
        return f"{ensembles} × {members}", kind
    if curve.classifier == OUTSIDE:
        return str(ensembles), f"run{'s' * (ensembles > 1)} of {curve.name}, scored elsewhere"
    if members > 1:
        return f"{ensembles} × {members}", f"members of {curve.classifier}"
    return str(ensembles), f"fit{'s' * (ensembles > 1)} of {curve.classifier}"


def _join_unique_names(names: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(names))


def describe_curves(records: Sequence[Mapping[str, Any]], sizes: Mapping[str, Any]) -> str:
    """Say what was trained and on how many events, and then what sets any curve apart."""
    curves, counts = list_curves({"curves": records}), dict[str, dict[str, None]]()
    for own in records:
        count, kind = _describe_ensemble(Curve(**own["curve"]), own["ensembles"], own["members"])
        counts.setdefault(kind, {})[count] = None
    trained = [f"{' or '.join(own)} {kind}" for kind, own in counts.items()]
    events = ", ".join(f"{key.upper()} {sizes[key]:,}" for key in ("a1", "a2", "b1", "b2"))
    remarks = {
        "Our own small networks, not the authors'": _join_unique_names(
            c.classifier for c in curves if c.classifier in STANDS_FOR
        ),
        "With a prior from labelled simulation": _join_unique_names(
            c.classifier if c.classifier in STANDS_FOR else c.name for c in curves if c.prior
        ),
        "With a template in place of A1": _join_unique_names(c.name for c in curves if c.template),
    }
    lines = [f"{remark}: {names}" for remark, names in remarks.items() if names]
    return "\n".join(["; ".join([*trained, events]), *lines])


def merge_notes(notes: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Return the first table's notes, with the curves of all and a method that describes them."""
    records = list({str(record): record for own in notes for record in own["curves"]}.values())
    return {**notes[0], "curves": records, "method": describe_curves(records, notes[0])}
