"""Code that is named by text: by one of the tables, or in the user's configuration."""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any, NamedTuple, Self

from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.fingerprint import compute_fingerprint, find_module_file


def build_lazy_exports(**modules: str) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """Return a package's `__getattr__` and `__dir__`. Each name's module loads on first use."""

    def fetch(name: str) -> Any:
        if name not in modules:
            raise AttributeError(name)
        return getattr(import_module(modules[name]), name)

    return fetch, lambda: list(modules)


def _import_file(path: Path) -> Any:
    """Import a user's file, which may import those beside it."""
    sys.path.append(str(path.parent))
    spec = spec_from_file_location(f"own_{path.stem}", path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = module_from_spec(spec)
    exec(compile(path.read_bytes(), path, "exec"), vars(module))  # never from stale bytecode
    return module


class Code(NamedTuple):
    """A function or class, with a fingerprint that changes whenever what it runs is edited."""

    module: str  # dotted, or the path of a file
    name: str
    fingerprint: str

    @classmethod
    def of(cls, reference: str) -> Self:
        """Find `package.module.name` or `file.py:name`, without running any of it."""
        module, _, name = reference.rpartition(":" if ":" in reference else ".")
        if not module or not name.isidentifier() or reference.endswith(".py"):
            raise InputError(f"{reference!r} must read file.py:name or package.module.name")
        if not module.endswith(".py"):
            file = find_module_file(module, Path.cwd())
            return cls(module, name, compute_fingerprint(file) if file else "")
        if not (file := Path(module).expanduser()).is_file():
            raise InputError(f"{module}: no such file (looked from {Path.cwd()})")
        return cls(str(file), name, compute_fingerprint(file.resolve()))

    def load(self) -> Any:
        """Import it."""
        try:
            if self.module.endswith(".py"):
                module = _import_file(Path(self.module).resolve())
            else:
                sys.path.append(str(Path.cwd()))
                module = import_module(self.module)
        except ImportError as error:
            raise InputError(f"cannot import {self.module}: {error}") from error
        if not hasattr(module, self.name):
            raise InputError(f"{self.module} defines no {self.name!r}")
        return getattr(module, self.name)
