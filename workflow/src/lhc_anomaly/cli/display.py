"""The command's terminal output: progress, warnings, and the cause of a failure."""

import re
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from lhc_anomaly.cli.progress import Progress

LOG_TAIL_LINES = 8  # shown where a failed job's log has no error message of ours
MAX_WARNINGS = 10
REDIRECTED_PROGRESS_LINES = 10  # and one more for each hour


def read_logs(paths: Iterable[str]) -> str:
    """Concatenate those of a job's logs that exist."""
    return "".join(Path(p).read_text("utf-8", "replace") for p in paths if Path(p).is_file())


def find_warnings(log_text: str) -> list[str]:
    return re.findall(r"^Warning: .*", log_text, re.MULTILINE)


def find_error(log_text: str) -> str:
    """Return the error message that `logged` wrote, or else the last lines of the log."""
    if message := re.search(r"^Error: .*?(?=\n\n|\n?\Z)", log_text, re.MULTILINE | re.DOTALL):
        return message[0]
    return "\n".join(log_text.splitlines()[-LOG_TAIL_LINES:])


class Display:
    """Writes to stderr: one line that is rewritten in a terminal, or a few lines in a file."""

    def __init__(self) -> None:
        self._is_terminal, self._last_step, self._warnings = sys.stderr.isatty(), -1, set[str]()

    def write_line(self, line: str, end: str = "\n") -> None:
        print("\r\x1b[K" * self._is_terminal + line, end=end, file=sys.stderr, flush=True)

    def write_warning(self, line: str) -> None:
        if line not in self._warnings and len(self._warnings) < MAX_WARNINGS:
            self._warnings.add(line)
            self.write_line(line)

    def write_progress(self, progress: Progress, now: float) -> None:
        total = max(progress.planned_counts.total(), 1)
        step = REDIRECTED_PROGRESS_LINES * progress.finished_count // total
        step += int(now - progress.start_time) // 3600
        if self._is_terminal:
            width = shutil.get_terminal_size().columns - 1
            self.write_line(progress.format_line(now)[:width], end="")
        elif step > self._last_step:
            self.write_line(progress.format_line(now))
        self._last_step = step
