"""Public files: fetched with retries, resumed across runs, and used only if their md5 is right."""

import time
from http import HTTPStatus
from importlib.metadata import version
from math import ceil
from pathlib import Path

import requests
from urllib3.exceptions import InvalidHeader, ProtocolError
from urllib3.util import Retry

from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.checksums import compute_md5, verify_checksum
from lhc_anomaly.runtime.logs import log, log_progress

ATTEMPTS = 6  # in a row without progress
CONNECT_SECONDS, READ_SECONDS = 10, 120
PIECE_BYTES = 1 << 16
BUSY = (408, 429, 500, 502, 503, 504)


def _get_file_size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _save_response(url: str, partial: Path) -> None:
    """Fetch what `partial` still lacks, or everything if the server cannot resume."""
    headers = {"User-Agent": f"lhc-anomaly/{version('lhc-anomaly')}", "Accept-Encoding": "identity"}
    if start := _get_file_size(partial):
        headers["Range"] = f"bytes={start}-"
    timeout = CONNECT_SECONDS, READ_SECONDS
    with requests.get(url, headers=headers, stream=True, timeout=timeout) as response:
        if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # all of it had arrived
        response.raise_for_status()
        pieces = ceil(int(response.headers.get("Content-Length", 0)) / PIECE_BYTES) or None
        resumes = response.status_code == HTTPStatus.PARTIAL_CONTENT
        response.raw.enforce_content_length = False  # it would drop the last bytes that arrive
        with partial.open("ab" if resumes else "wb") as file:
            for piece in log_progress(response.iter_content(PIECE_BYTES), url, pieces):
                file.write(piece)
        if response.raw.length_remaining:
            raise requests.exceptions.ChunkedEncodingError("the connection dropped")


def _is_transient(error: requests.RequestException, answered: bool) -> bool:
    """Tell a server that is slow, busy or hung up from one that is out of reach or says no."""
    if error.response is not None:
        return error.response.status_code in BUSY
    if isinstance(error, requests.ConnectionError):
        hung_up = isinstance(error.args[0], ProtocolError | OSError)
        return answered or hung_up or "Read timed out" in str(error)
    return isinstance(error, requests.ReadTimeout | requests.exceptions.ChunkedEncodingError)


def _describe_error(error: requests.RequestException) -> str:
    if error.response is None:
        return type(error).__name__
    return f"HTTP {error.response.status_code} {error.response.reason}"


def _parse_retry_after(error: requests.RequestException) -> float:
    header = "0" if error.response is None else error.response.headers.get("Retry-After", "0")
    try:
        return Retry().parse_retry_after(header)
    except InvalidHeader:
        return 0


def download_file(url: str, expected: str, path: Path, pause: float = 2.0) -> None:
    """Make sure that `path` is the file with this md5. An existing file is never replaced."""
    if path.exists():
        return verify_checksum(path, compute_md5(path), expected)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.partial")
    most, failures, answered = _get_file_size(partial), 0, partial.exists()
    while True:
        try:
            _save_response(url, partial)
            break
        except requests.RequestException as error:
            failures = 1 if _get_file_size(partial) > most else failures + 1
            most = max(most, _get_file_size(partial))
            if failures == ATTEMPTS or not _is_transient(error, answered):
                kept = f" The first {_get_file_size(partial):,} bytes are kept for the next run."
                raise InputError(
                    f"cannot download {path.name} ({_describe_error(error)})."
                    f"{kept if most else ''}\n"
                    f"  Get it from {url}\n  and save it as {path.resolve()}\n"
                    "  To try the workflow offline: make demo (or lhc-anomaly demo)"
                ) from error
            answered, seconds = True, max(pause * 2 ** (failures - 1), _parse_retry_after(error))
            log.warning(
                "%s: %s; trying again in %.0f s", path.name, _describe_error(error), seconds
            )
            time.sleep(seconds)
    if (found := compute_md5(partial)) != expected:
        partial.unlink()
        raise InputError(f"{url} gave the md5 checksum {found}, not {expected}. It was not kept.")
    partial.replace(path)
