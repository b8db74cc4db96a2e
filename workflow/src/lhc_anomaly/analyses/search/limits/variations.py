"""A signal sample's own systematic uncertainties: other weights, or other samples."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.analyses.search.inputs.samples import SearchInputs
from lhc_anomaly.errors import InputError
from lhc_anomaly.readers.names import describe_alternatives, find_column_name
from lhc_anomaly.runtime.arrays import Array, parse_finite_numbers
from lhc_anomaly.samples import Sample
from lhc_anomaly.tables import BACKGROUND

# Gives what one selected event puts into a tag and into its template, as `(2, bins)`.
Measure = Callable[[Events], Array]


class Reweighted(NamedTuple):
    """The same events with other weights."""

    weights: Array  # by the events' `row`, in the units of their own

    def measured(self, measure: Measure, events: Events) -> Array:
        varied = replace(events, weight=self.weights[events.row])
        return measure(varied) * varied.weight.sum() / events.weight.sum()


class Resimulated(NamedTuple):
    """Another sample. It is compared with the whole nominal one, since they often share events."""

    nominal: Events
    varied: Events
    rate: float  # its acceptance over the nominal one

    def measured(self, measure: Measure, events: Events) -> Array:
        own, whole = measure(events), measure(self.nominal)
        change = self.rate * measure(self.varied) - whole
        return own + change * own[0].sum() / whole[0].sum()


Variations = Mapping[str, Sequence[Reweighted | Resimulated]]  # by name: up, and perhaps down


def find_varied_column(sample: Sample, column: str) -> str:
    """Return the sample's spelling of a column that a systematic names."""
    if not (theirs := find_column_name(column, sample.columns)):
        raise InputError(
            f"sample {sample.name!r} has no column {column!r} for its systematics; "
            f"{describe_alternatives(column, sample.columns)}"
        )
    return theirs


def _reweight_signal(sample: Sample, signal: Events, column: str, is_factor: bool) -> Reweighted:
    theirs, nominal = find_varied_column(sample, column), sample.columns["weight"].astype(float)
    values = parse_finite_numbers(
        sample.columns[theirs], lambda row: f"{theirs}, {sample.place(row)}"
    )
    weights = values * nominal if is_factor else values
    if weights.sum() <= 0:
        raise InputError(
            f"with {theirs}, the weights of sample {sample.name!r} add up to 0 or less"
        )
    return Reweighted(weights * signal.weight.sum() / nominal.sum())


def read_variations(
    setup: SearchInputs,
    signal: Sample,
    systematics: Mapping[str, Mapping[str, Sequence[str]]],
    samples: Mapping[str, Sample],
    jet_mass: str | None = None,
) -> Variations:
    """Read each systematic's `weights`, `factors` or `samples`."""
    nominal, signal = setup.signal, signal.without(BACKGROUND)
    assert nominal is not None
    found: dict[str, list[Reweighted | Resimulated]] = {name: [] for name in systematics}
    for name, own in systematics.items():
        for kind in ("weights", "factors"):
            for column in own.get(kind, ()):
                found[name].append(_reweight_signal(signal, nominal, column, kind == "factors"))
        for other in own.get("samples", ()):
            events, acceptance = setup.like_the_signal(samples[other], jet_mass)
            found[name].append(Resimulated(nominal, events, acceptance / setup.acceptance))
    return found


def measure_variation(
    sides: Sequence[Reweighted | Resimulated], measure: Measure, events: Events
) -> Array:
    """Measure a systematic's two sides. One alone is mirrored about the nominal signal."""
    up, *down = (side.measured(measure, events) for side in sides)
    return np.array([up, down[0] if down else 2 * measure(events) - up])
