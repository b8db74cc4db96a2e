"""A job's log file, its progress, and how its errors reach the terminal."""

import gc
import logging
import os
import sys
import time
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.locks import mark_running

LOG_ONLY_VARIABLE = "LHC_ANOMALY_LOG_ONLY"  # set by the logger plugin, which reads the logs
PROGRESS_SECONDS = 30
PROGRESS = logging.WARNING + 1  # a level that reaches the terminal, but is no warning

log = logging.getLogger("lhc_anomaly")


class _WarningFormatter(logging.Formatter):
    """Marks warnings, which the command's display then lets through."""

    def format(self, record: logging.LogRecord) -> str:
        return "Warning: " * (record.levelno == logging.WARNING) + super().format(record)


@contextmanager
def redirect_to_log(path: str) -> Iterator[None]:
    """Send a job's output to its log. Under plain Snakemake, warnings also reach stderr."""
    mark_running()
    is_log_only = LOG_ONLY_VARIABLE in os.environ
    with Path(path).open("w", encoding="utf-8") as file:
        for stream in (sys.stdout, sys.stderr) if is_log_only else (sys.stdout,):
            os.dup2(file.fileno(), stream.fileno())  # FastJet prints from C++
    levels = {sys.stdout: logging.INFO} | ({} if is_log_only else {sys.stderr: logging.WARNING})
    for stream, level in levels.items():
        handler = logging.StreamHandler(stream)
        handler.setLevel(level)
        handler.setFormatter(_WarningFormatter())
        log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    except (InputError, OSError) as error:
        log.error("\nError: %s\n", error)
        raise SystemExit(1) from None
    except ImportError as error:
        log.error("\nError: a library is missing or broken: %s\n", error)
        raise SystemExit(1) from None
    except Exception:
        if not is_log_only:
            traceback.print_exc(file=sys.stdout)
        raise
    log.info("Done.")
    gc.freeze()  # the process ends now, and need not collect its garbage first


def log_progress[T](items: Iterable[T], what: str, total: int | None = None) -> Iterator[T]:
    """Yield `items`, with a line of progress every half minute in a job."""
    from tqdm import tqdm  # not at the top, since every Snakemake process imports this module

    start = last = time.monotonic()
    for done, item in enumerate(items, start=1):
        yield item
        if (now := time.monotonic()) - last > PROGRESS_SECONDS and log.handlers:
            meter = tqdm.format_meter(done, total, now - start, ncols=0, prefix=what)
            log.log(PROGRESS, meter)
            last = now
