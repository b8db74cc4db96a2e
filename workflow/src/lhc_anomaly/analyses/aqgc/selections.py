"""The four ways to score events for a limit. Only `supervised` ever sees a signal."""

from collections.abc import Sequence

import pandas as pd

from lhc_anomaly.analyses.aqgc.cuts import passes_cuts
from lhc_anomaly.analyses.aqgc.mixture import name_attribute_columns, stack_attributes
from lhc_anomaly.analyses.aqgc.recommended import compute_recommended_scores
from lhc_anomaly.analyses.aqgc.supervised import compute_supervised_scores
from lhc_anomaly.learn.forest import isolation_scores
from lhc_anomaly.runtime.arrays import Array

SCORED = ("trained_on", "process", "pool", "weight_fb", "ww_mass", "score")


def mix_backgrounds(pools: Sequence[pd.DataFrame]) -> Array:
    """Mix the tuning pools by cross section, as far as each reaches. The largest is used whole."""
    tuning = [events[events.pool == "tuning"] for events in pools]
    largest = max(tuning, key=lambda events: events.weight_fb.sum())
    event_fb = largest.weight_fb.mean()
    return stack_attributes(pd.concat(e.head(round(e.weight_fb.sum() / event_fb)) for e in tuning))


def score_events(
    selection: str,
    mixture: Array,
    shared: pd.DataFrame,
    signals: Sequence[pd.DataFrame],
    trees: int,
    seed: int,
    threads: int = 1,
) -> pd.DataFrame:
    """Score the backgrounds and the data, which are `shared`, and the signals.

    The forest and the rarities come from the tuning pool's background alone. The supervised BDTs
    score the shared events once for each signal that they are `trained_on`.
    """
    if selection == "supervised":
        parts = []
        for signal in signals:
            events, name = pd.concat([shared, signal]), signal.process.iloc[0]
            score = compute_supervised_scores(events, name, seed, threads)
            parts.append(events.assign(score=score, trained_on=name))
        return pd.concat(parts).reindex(columns=SCORED)
    events = pd.concat([shared, *signals])
    if selection == "cuts":
        score = passes_cuts(name_attribute_columns(stack_attributes(events))).astype(float)
    elif selection == "recommended":
        score = compute_recommended_scores(events, shared)
    else:
        score = isolation_scores(mixture, trees, seed, threads, test=stack_attributes(events))
    return events.assign(score=score, trained_on="").reindex(columns=SCORED)
