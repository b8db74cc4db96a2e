"""The benchmark's disjoint sets. This is the only place where truth labels choose events.

A1 is the reference, A2 the data (background and injected signal), B1 the test background and B2
the test signal. Rows count a sample's selected events in file order.
"""

from collections.abc import Mapping

import numpy as np

from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.arrays import Array, require_equal_weights
from lhc_anomaly.runtime.logs import log
from lhc_anomaly.runtime.seeds import derive_seed
from lhc_anomaly.tables import BACKGROUND, SIGNAL, Columns

# Clustering may find a few events fewer than the published counts.
SHORTFALL = 0.02


def _select_candidate_rows(name: str, events: Columns, unwanted_label: int) -> Array:
    require_equal_weights(events["weight"], f"sample {name!r}", "the dijet benchmark")
    return np.flatnonzero(events["label"] != unwanted_label)


def _shuffle_rows(rows: Array, seed: int, *names: object) -> Array:
    return np.random.default_rng(derive_seed(seed, *names)).permutation(rows)


def split_background(
    samples: Mapping[str, Columns], source: Mapping[str, str], sizes: Mapping[str, int], seed: int
) -> dict[str, Array]:
    """Draw the rows of A1, A2 and B1, each from the sample that `source` names for it."""
    sets = {}
    for name, events in samples.items():
        rows = _shuffle_rows(_select_candidate_rows(name, events, SIGNAL), seed, "background", name)
        wanted = {key: sizes[key] for key in ("a1", "a2", "b1") if source[key] == name}
        missing = sum(wanted.values()) - len(rows)
        last = list(wanted)[-1]
        if missing > min(SHORTFALL * sum(wanted.values()), wanted[last] / 2):
            raise InputError(
                f"sample {name!r} has {len(rows):,} background events in the signal region, but "
                + " + ".join(f"dijet.sizes.{key}" for key in wanted)
                + f" asks for {sum(wanted.values()):,}"
            )
        if missing > 0:
            log.warning(
                f"Sample {name!r} is {missing:,} events short: "
                f"{last} has {wanted[last] - missing:,} instead of {wanted[last]:,}."
            )
        for key, size in wanted.items():
            sets[key], rows = np.sort(rows[:size]), rows[size:]
    return sets


def split_signal(
    name: str, events: Columns, test_events: int, injected: int, ensembles: int, seed: int
) -> tuple[Array, list[Array]]:
    """Draw the rows of B2, and those injected into each ensemble's A2 from the rest.

    An ensemble's injection at a higher level contains that at a lower one.
    """
    rows = _shuffle_rows(_select_candidate_rows(name, events, BACKGROUND), seed, "signal", name)
    if len(rows) < test_events + injected:
        raise InputError(
            f"sample {name!r} has {len(rows):,} signal events in the signal region, but "
            f"dijet.sizes.b2 takes {test_events:,} and this S/B level needs {injected:,} more"
        )
    test, pool = rows[:test_events], rows[test_events:]
    draws = [_shuffle_rows(pool, seed, "injection", name, k)[:injected] for k in range(ensembles)]
    return np.sort(test), [np.sort(draw) for draw in draws]


def split_sidebands(
    samples: Mapping[str, Columns],
    source: Mapping[str, str],
    counts: Mapping[str, int],
    region_gev: tuple[float, float],
    seed: int,
) -> list[list[tuple[str, Array]]]:
    """Draw the events outside the signal region that go with each ensemble's A2.

    `samples` hold events at any mJJ. The background and the signal each give the same share of
    their sidebands as A2 took of their signal region, so the signal's tails are in them too.
    """

    def drawn(key: str, unwanted_label: int, taken: int, *names: object) -> tuple[str, Array]:
        events = samples[name := source[key]]
        inside = (events["mjj"] > region_gev[0]) & (events["mjj"] < region_gev[1])
        wanted = events["label"] != unwanted_label
        rows = _shuffle_rows(np.flatnonzero(wanted & ~inside), seed, "sidebands", name, *names)
        return name, np.sort(rows[: round(len(rows) * taken / (wanted & inside).sum())])

    background = drawn("a2", SIGNAL, counts["a2"])
    if not len(background[1]):
        raise InputError(
            f"sample {source['a2']!r} has no background outside dijet.signal_region_gev, so there "
            "are no sidebands to make a template from"
        )
    ensembles = range(counts["ensembles"])
    return [[background, drawn("b2", BACKGROUND, counts["injected"], k)] for k in ensembles]


def tabulate_sets(sets: Mapping[str, Array]) -> Columns:
    """Lay out named sets of rows as the columns `set` and `row`."""
    names = np.repeat(list(sets), [len(rows) for rows in sets.values()])
    return {"set": names, "row": np.concatenate(list(sets.values()))}


def parse_sets(table: Columns) -> dict[str, Array]:
    """Undo `tabulate_sets`. Empty sets are absent."""
    return {name: table["row"][table["set"] == name] for name in set(table["set"])}


def list_injections(sets: Mapping[str, Array], ensembles: int) -> list[Array]:
    """List each ensemble's injected rows."""
    return [sets.get(f"injected{k}", np.empty(0, np.int64)) for k in range(ensembles)]
