"""Refuses events that stand twice in a sample, or in two samples that should be independent.

Events are compared by their numbers, in single precision. In a rounded file some agree by chance.
About as many then miss each other by one step in one column, so those near misses set how many
matches are allowed. A mass alone cannot tell events apart, so there only whole files are compared.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NoReturn

import numpy as np
import pandas as pd
from scipy.special import pdtrc

from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.arrays import Array, group_indices
from lhc_anomaly.samples import BOOKKEEPING, Sample
from lhc_anomaly.tables import IDENTIFIERS

FALSE_ALARM = 1e-6
CORRELATION_ALLOWANCE = 1000  # on the matches that independent columns would give
UNSEEN_MATCHES = 10  # the most that chance is credited with where no near miss is seen
FEWEST_VALUES = 10  # that make two files with the same masses more than chance
KINEMATIC_ENDINGS = ("mjj", "_pt", "_mass", "_eta")


def _hash_column(values: Array, column: int) -> Array:
    bits = (values.astype(np.float32) + np.float32(0)).view(np.uint32).astype(np.uint64)
    return pd.util.hash_array(bits + np.uint64(column << 32))


def _has_variation(values: Array) -> bool:
    bits = values.view(np.uint32)  # so that NaN, which stands for text, equals itself
    return bool((bits != bits[:1]).any())


def _count_matches(keys: Array, others: Array) -> int:
    """Count the pairs of one key and one of the sorted others that are equal."""
    keys = np.sort(keys)
    return int((np.searchsorted(others, keys, "right") - np.searchsorted(others, keys)).sum())


def _estimate_chance_matches(columns: Sequence[Array], keys: Array) -> float:
    """Bound the number of pairs that would match without being copies."""
    ordered, distinct = np.sort(keys), np.unique(keys, return_index=True)[1]
    near_misses, independent = 0, len(keys) ** 2 / 2
    for number, values in enumerate(columns):
        levels, level = np.unique(values, return_inverse=True)
        counts = np.bincount(level[distinct]).astype(float)
        independent *= counts @ counts / len(distinct) ** 2
        below = level < len(levels) - 1
        moved = (
            keys[below]
            - _hash_column(values[below], number)
            + _hash_column(levels[level[below] + 1], number)
        )
        near_misses = max(near_misses, _count_matches(moved, ordered))
    unseen = min(UNSEEN_MATCHES, CORRELATION_ALLOWANCE * independent)
    return 1.2 * near_misses + 4 * near_misses**0.5 + unseen


def _select_compared_columns(samples: Sequence[Sample]) -> list[str]:
    """Choose the jets' kinematics, which a copy with other features shares, or else everything."""
    shared = [n for n in samples[0].columns if all(n in other.columns for other in samples)]
    kinematics = [n for n in shared if n.endswith(KINEMATIC_ENDINGS) and n != "delta_eta"]
    rest = [name for name in shared if name not in (*BOOKKEEPING, "period") and "index" not in name]
    return kinematics if len(kinematics) >= 7 and "mjj" in shared else rest


def _require_distinct_files(samples: Sequence[Sample], masses: Array) -> None:
    """Refuse two files that hold the same values in the same order."""
    seen: dict[bytes, str] = {}
    own_masses = np.split(masses, np.cumsum([len(sample) for sample in samples])[:-1])
    for sample, values in zip(samples, own_masses, strict=True):
        for rows in group_indices(sample.columns["file"], len(sample.cut_flow)):
            if len(np.unique(values[rows])) < FEWEST_VALUES:
                continue
            place, key = sample.place(rows[0]), values[rows].tobytes()
            if key in seen:
                _raise_repeat_error(len(rows), seen[key], place)
            seen[key] = place


def _raise_repeat_error(count: int, first: str, second: str) -> NoReturn:
    raise InputError(
        f"{count:,} events are repeated. For one, {first} is the same as {second}. "
        "An event that counts twice fakes or hides a signal: list each once, in one role. "
        "For data sets that overlap, set drop_duplicates: true"
    )


def require_distinct(*samples: Sample) -> None:
    """Refuse repeated events, and name both places of one. Histograms have none to compare."""
    samples = tuple(sample for sample in samples if not sample.is_histogram)
    names = _select_compared_columns(samples) if samples else []
    columns = [np.concatenate([s.columns[k] for s in samples], dtype=np.float32) for k in names]
    varying = [values for values in columns if _has_variation(values)]
    if len(columns) <= 1 or len(varying) == 1:
        for values in varying:
            _require_distinct_files(samples, values)
        return
    keys = np.zeros(sum(map(len, samples)), np.uint64)
    for number, values in enumerate(columns):
        keys += _hash_column(values, number)
    ordered = np.sort(keys)
    if not (ordered[1:] == ordered[:-1]).any():
        return
    pairs = (_count_matches(keys, ordered) - len(keys)) // 2
    if pdtrc(pairs - 1, _estimate_chance_matches(columns, keys)) > FALSE_ALARM:
        return

    order = np.argsort(keys, kind="stable")
    repeats = np.flatnonzero(ordered[1:] == ordered[:-1])
    firsts, seconds = order[repeats], order[repeats + 1]
    owner = np.repeat(np.arange(len(samples)), [len(sample) for sample in samples])
    file = owner * 2**32 + np.concatenate([sample.columns["file"] for sample in samples])
    (one, other), _ = Counter(zip(file[firsts], file[seconds], strict=True)).most_common(1)[0]
    between = np.flatnonzero((file[firsts] == one) & (file[seconds] == other))
    example = between[firsts[between].argmin()]
    first, second = (
        samples[owner[row]].place(row - np.searchsorted(owner, owner[row]))
        for row in (firsts[example], seconds[example])
    )
    _raise_repeat_error(len(repeats), first, second)


def drop_duplicate_events(sample: Sample) -> Sample:
    """Keep the first of the events with the same run, block and number, and count the others."""
    if missing := [name for name in IDENTIFIERS if name not in sample.columns]:
        raise InputError(
            f"drop_duplicates needs the column {missing[0]} in all files of sample {sample.name!r}"
        )
    numbers = pd.DataFrame({name: sample.columns[name] for name in IDENTIFIERS})
    return sample.drop_rows(numbers.duplicated().to_numpy(), "duplicate")
