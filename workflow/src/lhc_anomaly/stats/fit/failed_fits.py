"""Fits that found no valid minimum. Each is logged, and those that affect a result are reported."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from lhc_anomaly.runtime.logs import log

MIN_REPORTED_Z = 3
_REPORTS: ContextVar[list[str] | None] = ContextVar("failed_fits", default=None)


class InvalidFit(Exception):
    """Minuit found no valid minimum. The message has its diagnosis."""


def report_failed_fit(subject: str, consequence: str = "", diagnosis: object = "") -> None:
    """Log that the fit of `subject` failed. With a `consequence`, the result reports it."""
    message = f"The fit of {subject} failed{f', so {consequence}' if consequence else ''}."
    log.info("%s %s", message, diagnosis)
    if consequence and (reports := _REPORTS.get()) is not None and message not in reports:
        reports.append(message)


def report_lost_test(mass: float, screened_z: float) -> None:
    """Log a test whose fit did not converge, and report it if it could have been an excess."""
    consequence = f"its screened {screened_z:.1f} sigma (local) do not count"
    report_failed_fit(f"a peak at {mass:.4g} GeV", consequence * bool(screened_z > MIN_REPORTED_Z))


@contextmanager
def tolerate_invalid_fit(subject: str, consequence: str = "") -> Iterator[None]:
    """Go on after an `InvalidFit` in the block, and log or report it."""
    try:
        yield
    except InvalidFit as error:
        report_failed_fit(subject, consequence, error)


@contextmanager
def collect_failed_fits() -> Iterator[list[str]]:
    """Yield a list that gets a sentence for each failure that is reported in the block."""
    with _REPORTS.set(reports := list[str]()):
        yield reports
