"""Snakemake's `--logger lhc-anomaly`: turns its events into the command's short output."""

import logging
import os
import time
from collections import Counter
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

from lhc_anomaly.cli.display import Display, find_error, find_warnings, read_logs
from lhc_anomaly.cli.plan import Plan
from lhc_anomaly.cli.progress import Progress, format_duration
from lhc_anomaly.runtime.logs import LOG_ONLY_VARIABLE

MAX_FAILURES = 3
MAX_MESSAGES = 8
ROUTINE_MESSAGES = ("Assuming ", "Building DAG", "Elapsed time", "Using ")


class LogHandler(LogHandlerBase):
    """Shows progress and warnings during a run, and its outcome when Snakemake closes it."""

    writes_to_stream = has_filter = has_formatter = True
    writes_to_file = needs_rulegraph = False

    def __post_init__(self) -> None:
        os.environ[LOG_ONLY_VARIABLE] = "1"  # jobs inherit it; this handler reads their logs
        self._display, self._progress, self._plan = Display(), Progress(), Plan()
        self._log_paths: dict[int, list[str]] = {}
        self._failures: dict[int, tuple[str, str]] = {}  # cause and location, by job ID
        self._errors: list[str] = []
        self._messages: list[str] = []
        self._is_reported = False

    def emit(self, record: Any) -> None:
        progress, now = self._progress, record.created
        match getattr(record, "event", None):
            case LogEvent.RUN_INFO:
                progress.planned_counts = Counter(record.stats)
                del progress.planned_counts["total"]
            case LogEvent.JOB_INFO if self.common_settings.dryrun:
                self._plan.add_job(record.rule_name, dict(record.resources.items()))
            case LogEvent.JOB_INFO:
                self._log_paths[record.jobid] = record.log
                progress.start_job(record.jobid, record.rule_name, now)
                self._display.write_progress(progress, now)
            case LogEvent.JOB_FINISHED if not self.common_settings.dryrun:
                self._failures.pop(record.job_id, None)  # a retry has succeeded
                for warning in find_warnings(read_logs(self._log_paths.pop(record.job_id, []))):
                    self._display.write_warning(warning)
                progress.finish_job(record.job_id, now)
                self._display.write_progress(progress, now)
            case LogEvent.JOB_ERROR:
                self._record_failure(record)
            case _ if record.levelno >= logging.ERROR:
                self._errors.append(record.getMessage())
            case _ if record.levelno == logging.WARNING:
                self._display.write_warning(record.getMessage())
            case None if not record.getMessage().startswith(ROUTINE_MESSAGES):
                self._messages.append(record.getMessage())

    def _record_failure(self, record: Any) -> None:
        self._progress.running.pop(record.jobid, None)
        log_paths = self._log_paths.get(record.jobid, [])
        cause = find_error(read_logs(log_paths))
        if not cause.startswith("Error: "):  # of a killed job, only the executor knows the cause
            cause = "\n".join(filter(None, [cause, *self._errors[-1:], record.rule_msg]))
        self._errors.clear()
        location = f" Its log is {', '.join(log_paths)}" if log_paths else ""
        self._failures[record.jobid] = cause, f"The job {record.rule_name} failed.{location}"

    def _get_closing_lines(self) -> list[str]:
        progress = self._progress
        if self._failures:
            failures = list(dict(self._failures.values()).items())[:MAX_FAILURES]
            snakemake_log = [line for line in self._messages if line.startswith("Complete log")]
            return [*(line for failure in failures for line in failure), *snakemake_log]
        if 0 < progress.finished_count >= progress.planned_counts.total():
            duration = format_duration(time.time() - progress.start_time)
            return [f"Done: {progress.finished_count} job(s) in {duration}.", *self._errors]
        return self._errors or ([] if self._plan else self._messages[-MAX_MESSAGES:])

    def close(self) -> None:
        if not self._is_reported:
            self._is_reported = True
            if self._plan and not self._errors:
                print(self._plan.format_table())
            for line in self._get_closing_lines():
                self._display.write_line(line)
        super().close()
