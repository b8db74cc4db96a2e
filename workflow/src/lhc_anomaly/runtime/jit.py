"""Numba kernels that many jobs can compile and cache at once."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import numba
from filelock import FileLock
from numba.core.caching import InTreeCacheLocator, UserProvidedCacheLocator, UserWideCacheLocator

from lhc_anomaly.runtime.fingerprint import compute_fingerprint

NUMBA_CONFIG: Any = numba.config
# Acquired before any file lock, since a kernel compiles the kernels that it calls.
_COMPILE_LOCK = threading.RLock()


class FingerprintLocator:
    """A Numba cache locator whose source stamp also covers the modules that a kernel imports."""

    def __init__(self, locator: Any, source_path: Path) -> None:
        self._locator, self._source_path = locator, source_path

    def __getattr__(self, name: str) -> Any:
        return getattr(self._locator, name)

    def get_source_stamp(self) -> str:
        return compute_fingerprint(self._source_path)

    @classmethod
    def from_function(cls, function: Callable[..., Any], source_path: str) -> Self | None:
        """Wrap the first of Numba's own locators that has a writable directory."""
        for locator_class in (UserProvidedCacheLocator, InTreeCacheLocator, UserWideCacheLocator):
            if locator := locator_class.from_function(function, source_path):
                return cls(locator, Path(source_path).resolve())
        return None


def compile_kernel[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first use, release the GIL, and cache the machine code on disk.

    Processes that race on Numba's cache can crash, so each kernel has a file lock. The machine code
    holds imported constants and kernels, so an edit to any imported file invalidates it.

    Fill arrays in loops: assigning an array or a tuple to a slice takes Numba seconds to compile.
    """
    if NUMBA_CONFIG.DISABLE_JIT:
        return function
    # NUMBA_CACHE_LOCATOR_CLASSES, for this function alone: other libraries keep their locators.
    previous_locators = NUMBA_CONFIG.CACHE_LOCATOR_CLASSES
    NUMBA_CONFIG.CACHE_LOCATOR_CLASSES = f"{__name__}.{FingerprintLocator.__name__}"
    try:
        dispatcher: Any = numba.njit(cache=True, nogil=True, error_model="numpy")(function)
    finally:
        NUMBA_CONFIG.CACHE_LOCATOR_CLASSES = previous_locators
    lock_name = f"{Path(function.__code__.co_filename).stem}.{function.__name__}.lock"
    compile_unlocked = dispatcher.compile

    def compile_locked(signature: Any) -> Any:
        lock_path = Path(dispatcher.stats.cache_path, lock_name)
        with _COMPILE_LOCK, FileLock(lock_path, is_singleton=True):
            return compile_unlocked(signature)

    dispatcher.compile = compile_locked
    return dispatcher
