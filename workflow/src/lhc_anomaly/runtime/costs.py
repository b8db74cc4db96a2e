"""What a job is expected to cost."""

from typing import NamedTuple


class Cost(NamedTuple):
    """Rules declare each field as the resource `estimated_<field>`, which a dry run sums."""

    core_seconds: float
    disk_mb: float = 0  # of the files that remain after the run
    download_mb: float = 0


STARTUP_COST = Cost(core_seconds=2)  # of a job whose rule has no estimate
