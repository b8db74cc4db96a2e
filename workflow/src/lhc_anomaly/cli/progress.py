"""The state of a run, and an estimate of its remaining time."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import fmean


@dataclass
class Progress:
    """The jobs that are planned, running and finished. Times are in seconds."""

    planned_counts: Counter[str] = field(default_factory=Counter)  # by rule
    running: dict[int, tuple[str, float]] = field(default_factory=dict)  # rule and start, by job ID
    durations: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))  # by rule
    latest_rule: str = ""
    start_time: float = 0

    def start_job(self, job_id: int, rule: str, now: float) -> None:
        self.latest_rule, self.start_time = rule, self.start_time or now
        self.running[job_id] = rule, now

    def finish_job(self, job_id: int, now: float) -> None:
        rule, start_time = self.running.pop(job_id, ("", now))
        self.durations[rule].append(now - start_time)

    @property
    def finished_count(self) -> int:
        return sum(map(len, self.durations.values()))

    def estimate_remaining_seconds(self, now: float) -> float | None:
        """Give each pending job its rule's mean duration so far, or else that of all jobs."""
        all_durations = [seconds for values in self.durations.values() for seconds in values]
        if len(all_durations) < max(3, self.planned_counts.total() // 20):
            return None
        running_seconds = sum(now - start_time for _, start_time in self.running.values())
        pending_seconds = sum(
            (count - len(self.durations[rule])) * fmean(self.durations[rule] or all_durations)
            for rule, count in self.planned_counts.items()
        )
        concurrency = (sum(all_durations) + running_seconds) / (now - self.start_time + 1e-9)
        return max(pending_seconds - running_seconds, 1) / max(concurrency, 1)

    def format_line(self, now: float) -> str:
        """Return the progress bar, the job counts, the remaining time and the latest rule."""
        finished, total = self.finished_count, max(self.planned_counts.total(), 1)
        line = f"[{'#' * (20 * finished // total):.<20}] {finished} of {total} jobs"
        if finished < total and (remaining := self.estimate_remaining_seconds(now)):
            line += f", about {format_duration(remaining)} left"
        return f"{line}: {self.latest_rule.replace('_', ' ')}"


def format_duration(seconds: float) -> str:
    """Round a duration to seconds, minutes or hours.

    >>> [format_duration(seconds) for seconds in (8.2, 200, 20_000)]
    ['8 s', '3 min', '5.6 h']
    """
    if seconds < 150:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
