"""The table that a dry run prints: jobs by rule, with their estimated cost."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from lhc_anomaly.runtime.costs import STARTUP_COST, Cost


class Plan:
    """Sums the `estimated_*` resources of the planned jobs by rule."""

    def __init__(self) -> None:
        self._totals: dict[str, Counter[str]] = defaultdict(Counter)

    def __bool__(self) -> bool:
        return bool(self._totals)

    def add_job(self, rule: str, resources: Mapping[str, Any]) -> None:
        cost = {k: resources.get(f"estimated_{k}", getattr(STARTUP_COST, k)) for k in Cost._fields}
        self._totals[rule].update(jobs=1, **cost)

    def format_table(self) -> str:
        """Return one row for each rule, the most expensive first, and their total."""
        rows = sorted(self._totals.items(), key=lambda row: (-row[1]["core_seconds"], row[0]))
        rows.append(("total", sum(self._totals.values(), Counter())))
        width = max(len(rule) for rule, _ in rows)
        lines = [f"{'rule':<{width}}    jobs  core-hours  disk GB  download GB"]
        for rule, total in rows:
            hours = _format_amount(total["core_seconds"] / 3600)
            disk, download = (_format_amount(total[k] / 1000) for k in ("disk_mb", "download_mb"))
            lines.append(
                f"{rule:<{width}} {total['jobs']:>7,} {hours:>11} {disk:>8} {download:>12}"
            )
        note = "Dry run: no job was started. Costs are rough estimates; --verbose lists every job."
        return "\n".join([*lines, "", note])


def _format_amount(amount: float) -> str:
    return f"{amount:.2f}" if amount >= 0.005 else "-"
