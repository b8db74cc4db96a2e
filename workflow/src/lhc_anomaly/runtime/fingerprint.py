"""Hashes of what code does, so that an edit reruns the stages that use it and no others."""

import ast
import hashlib
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from lhc_anomaly.errors import InputError

PACKAGE = Path(__file__).resolve().parents[1]
# These word messages, or choose what a job is told to run. None of them computes a result.
NEUTRAL = (
    "errors.py",
    "config",
    "runtime/logs.py",
    "runtime/fingerprint.py",
    "runtime/imports.py",
    "readers/formats.py",
    "dijet/blocks.py",
)
# Fitting code may offer wording and plots, but no result depends on them.
SEARCH_REPORT = PACKAGE / "analyses/search/report"
OUR_MODULE = re.compile(r"lhc_anomaly(\.\w+)+")
DOCUMENTED = ast.Module | ast.ClassDef | ast.FunctionDef


def find_module_file(module: str, *roots: Path) -> Path | None:
    """Find a dotted module: one of ours, or one under the first of the folders that has it."""
    for root in [PACKAGE.parent] if module.partition(".")[0] == PACKAGE.name else roots:
        base = root.joinpath(*module.split("."))
        for file in (base.with_name(f"{base.name}.py"), base / "__init__.py"):
            if file.is_file():
                return file
    return None


def _resolve_import(node: ast.AST, path: Path, roots: list[Path]) -> Iterator[Path | None]:
    """Yield the files that a statement imports. Text that names our modules or classes counts."""
    if isinstance(node, ast.Import):
        yield from (find_module_file(alias.name, *roots) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        roots, module = [path.parents[node.level - 1]] if node.level else roots, node.module or ""
        for alias in node.names:
            yield find_module_file(f"{module}.{alias.name}", *roots) or find_module_file(
                module, *roots
            )
    elif isinstance(node, ast.Constant) and OUR_MODULE.fullmatch(str(node.value)):
        name = str(node.value)
        is_class = name.rpartition(".")[2][0].isupper()
        yield find_module_file(name.rpartition(".")[0] if is_class else name, *roots)


@cache
def _parse_source(path: Path) -> tuple[bytes, frozenset[Path]]:
    """Return a file's code without comments, docstrings or layout, and the files it imports."""
    if path.suffix != ".py":
        return re.sub(rb"(?m)^\s*#.*\n", b"", path.read_bytes()), frozenset()
    try:
        tree = ast.parse(path.read_bytes())
    except SyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: {error.msg}") from None
    is_ours = path.is_relative_to(PACKAGE) or path.is_relative_to(PACKAGE.parents[1] / "scripts")
    roots = [] if is_ours else [path.parent, Path.cwd()]  # a user's file imports those beside it
    imports: set[Path | None] = set()
    for node in ast.walk(tree):
        if isinstance(node, DOCUMENTED) and ast.get_docstring(node) is not None:
            del node.body[0]
        imports.update(_resolve_import(node, path, roots))
    ignored = [PACKAGE / name for name in NEUTRAL]
    if path.is_relative_to(SEARCH_REPORT.parent) and not path.is_relative_to(SEARCH_REPORT):
        ignored.append(SEARCH_REPORT)
    followed = (file for file in imports if file and not any(map(file.is_relative_to, ignored)))
    return ast.unparse(tree).encode(), frozenset(followed)


def collect_source_files(*entries: Path) -> set[Path]:
    """Return the given files and all of ours or the user's that they import, at any depth."""
    seen, pending = set(entries), list(entries)
    while pending:
        new = _parse_source(pending.pop())[1] - seen
        seen |= new
        pending.extend(new)
    return seen


@cache
def compute_fingerprint(*entries: Path) -> str:
    """Hash the code of `sources(*entries)`, wherever the files are installed."""
    hashes = sorted(
        hashlib.sha256(_parse_source(path)[0]).digest() for path in collect_source_files(*entries)
    )
    return hashlib.sha256(b"".join(hashes)).hexdigest()[:16]
