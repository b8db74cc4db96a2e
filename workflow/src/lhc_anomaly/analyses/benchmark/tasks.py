"""The idealised anomaly detector: A2 against A1, scored on B1 and B2, once for each ensemble."""

import traceback
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lhc_anomaly.analyses.benchmark.splitting import list_injections
from lhc_anomaly.dijet.blocks import WHOLE_JETS, Block
from lhc_anomaly.dijet.features import (
    Tables,
    generate_feature_columns,
    order_columns_by_jet,
    stack_rows,
)
from lhc_anomaly.dijet.particles import read_jets
from lhc_anomaly.dijet.pca import Modes
from lhc_anomaly.errors import InputError
from lhc_anomaly.learn.copies import EstimatorEnsemble
from lhc_anomaly.learn.ensemble import Ensemble
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.logs import log
from lhc_anomaly.tables import Columns

Events = Any  # a data frame of features, or for `particles` an awkward array of jets
Rows = Sequence[tuple[str, Array]]  # the samples that make up a set, and rising rows of each


class Task(NamedTuple):
    """Tell `data` from `reference`, then score `test`. Only the reference has weights."""

    reference: Events
    data: Events
    test: Events


def set_rows(
    source: Mapping[str, str], sets: Mapping[str, Array], ensembles: int
) -> list[dict[str, Rows]]:
    """List each ensemble's A1, A2, B1 and B2. `source` names the sample behind each set."""
    shared = {key: [(source[key], sets[key])] for key in ("a1", "a2", "b1", "b2")}
    return [
        {**shared, "a2": [*shared["a2"], (source["b2"], injected)]}
        for injected in list_injections(sets, ensembles)
    ]


def _generate_particle_sets(
    tables: Mapping[str, Tables], wanted: Sequence[Mapping[str, Rows]]
) -> Iterator[Any]:
    """Read a set again only where it is not the last ensemble's."""
    events: dict[str, Events] = {}
    for before, sets in zip([{}, *wanted], wanted, strict=False):
        events = {key: events[key] for key in sets if sets[key] is before.get(key)}
        for key in sets.keys() - events.keys():
            events[key] = read_jets(*((tables[name]["jets"], rows) for name, rows in sets[key]))
        yield dict(events)


def generate_feature_sets(
    tables: Mapping[str, Tables],
    wanted: Sequence[Mapping[str, Rows]],
    blocks: Sequence[Block],
    fits: Sequence[Modes | None],
) -> Iterator[dict[str, Events]]:
    """Yield a feature set for the named sets of each ensemble, with that ensemble's PCA."""
    if list(blocks) == [WHOLE_JETS]:
        yield from _generate_particle_sets(tables, wanted)
        return
    used = {name for rows in wanted[0].values() for name, _ in rows}
    streams = {name: generate_feature_columns(tables[name], blocks, fits) for name in sorted(used)}
    for sets in wanted:
        columns = {name: next(stream) for name, stream in streams.items()}
        yield {
            key: stack_rows(*((columns[name], at) for name, at in own)) for key, own in sets.items()
        }


def _as_jets(frame: pd.DataFrame, classifier: Any) -> pd.DataFrame:
    if (paired := order_columns_by_jet(dict(frame))) is None:
        raise InputError(f"this classifier needs each feature for both jets, not {list(frame)}")
    names = list(paired)
    if hasattr(classifier, "column_order"):
        names = [names[at] for at in classifier.column_order(names)]
    return pd.DataFrame({name: paired[name] for name in names})


def arrange_columns(task: Task, classifier: Any) -> Task:
    """Order the columns jet by jet, for a classifier that `takes_jets`."""
    if getattr(classifier, "takes_jets", False) and isinstance(task.data, pd.DataFrame):
        return Task(*(_as_jets(frame, classifier) for frame in task))
    return task


def generate_tasks(
    tables: Mapping[str, Tables],
    source: Mapping[str, str],
    sets: Mapping[str, Array],
    blocks: Sequence[Block],
    fits: Sequence[Modes | None],
    real_reference: bool = True,
) -> Iterator[Task]:
    """Yield each ensemble's task. Without `real_reference`, a template is to fill that place."""
    each = set_rows(source, sets, len(fits))
    shared = {"test": [*each[0]["b1"], *each[0]["b2"]]}
    shared |= {"reference": list(each[0]["a1"])} if real_reference else {}
    for events in generate_feature_sets(
        tables, [shared | {"data": own["a2"]} for own in each], blocks, fits
    ):
        yield Task(events.get("reference"), events["data"], events["test"])


def score_task(ensemble: Ensemble, task: Task, seed: int, weight: Array | None = None) -> Array:
    """Train an ensemble and score the test events. `weight` is the reference's."""
    reference, data, test = arrange_columns(task, ensemble.classifier)
    try:
        model = ensemble.fit(reference, data, seed, weight)
        scores = model.predict_proba(test)[:, 1]
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, pd.errors.InvalidIndexError) as error:
        if type(ensemble.classifier).__module__.startswith("lhc_anomaly."):
            raise
        log.info(traceback.format_exc())
        is_flat = isinstance(data, pd.DataFrame)
        given = f"a data frame of {list(data)}" if is_flat else "an awkward array of jets"
        raise InputError(
            f"{type(ensemble.classifier).__name__} was given {given}, and failed with "
            f"{type(error).__name__}: {str(error).strip()[:200]}. The log has the traceback"
        ) from None
    # The scores of users' classifiers can lie too close to 1 for single precision.
    return scores if isinstance(model, EstimatorEnsemble) else scores.astype(np.float32)


def tabulate_scores(sets: Mapping[str, Array], scores: Sequence[Array]) -> Columns:
    """Lay out the scores of B1 and then B2, one column for each ensemble."""
    truth = np.repeat([False, True], (len(sets["b1"]), len(sets["b2"])))
    return {"is_signal": truth, **{f"ensemble{k}": values for k, values in enumerate(scores)}}
