"""From the file names in a configuration to paths, and from paths to what each job reads."""

import glob
import math
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from lhc_anomaly.config.events import NanoAod, SampleFiles
from lhc_anomaly.config.study import Config
from lhc_anomaly.errors import InputError
from lhc_anomaly.readers.formats import find_formats
from lhc_anomaly.readers.object_cuts import ObjectCuts
from lhc_anomaly.readers.source import Source
from lhc_anomaly.runtime.checksums import get_checksum, verify_checksum
from lhc_anomaly.runtime.imports import Code


class File(NamedTuple):
    """An event file. Users' files are no inputs of rules: they are followed by their contents."""

    path: str
    size: int
    needs: tuple[str, ...] = ()  # what a rule must make first: the file, or its download's receipt
    md5: str | None = None  # of a public file

    @property
    def contents(self) -> str:
        """The md5, unless the workflow makes the file itself."""
        if self.md5 and Path(self.path).exists():
            verify_checksum(self.path, get_checksum(self.path), self.md5)
        return self.md5 or ("" if self.needs else get_checksum(self.path))


class Chunk(NamedTuple):
    """One of `parts` equal shares of a file."""

    file: File
    part: int = 0
    parts: int = 1

    def unversioned_source(self, sample: SampleFiles, nanoaod: NanoAod) -> Source:
        """Say what to read, without reading anything."""
        if key := sample.master_key:
            key = _expand_pattern(key, Path(key).expanduser())[0]
        masks = [
            path
            for entry in sample.golden_json
            for path in _expand_pattern(entry, Path(entry).expanduser())
        ]
        is_root = "NanoAOD" in find_formats(self.file.path)
        return Source(
            *(self.file.path, self.part, self.parts, sample.columns, sample.ignore_weights, key),
            wanted=(*sample.varied_columns, *sample.triggers),
            golden_json=tuple(masks),
            triggers=tuple(sample.triggers),
            has_generated_total=bool(sample.generated_events or sample.generated_weight),
            objects=ObjectCuts(**nanoaod.model_dump()) if is_root else ObjectCuts(),
        )

    def source(self, sample: SampleFiles, nanoaod: NanoAod) -> Source:
        """Tell a job what to read, with a version that follows the files and their readers."""
        source = self.unversioned_source(sample, nanoaod)
        formats = find_formats(self.file.path).values()
        readers = [Code.of(f"{kind.module}.read_batches").fingerprint for kind in formats]
        others = filter(None, [source.master_key, *source.golden_json])
        version = [self.file.contents, *readers, *map(get_checksum, others)]
        return replace(source, version=" ".join(version))


def _expand_pattern(entry: str, pattern: Path) -> list[str]:
    found = [str(pattern)] if pattern.is_file() else glob.glob(str(pattern), recursive=True)  # noqa: PTH207
    if not (paths := sorted(path for path in found if Path(path).is_file())):
        raise InputError(f"{entry}: no such file (looked from {Path.cwd()})")
    return paths


class Locations:
    """Resolves paths and globs, and names such as `public:...` and `simulated:...`."""

    def __init__(self, config: Config, resources: Path, results: str) -> None:
        self.config, self.resources, self.results = config, resources, results
        self._found: dict[str, list[File]] = {}

    def simulation_chunks(self, events: int, size: int | None = None) -> list[int]:
        """Return the number of events in each job of a simulation."""
        size = size or self.config.simulation.chunk_events
        return [min(size, events - start) for start in range(0, events, size)]

    def files(self, entries: list[str]) -> list[File]:
        """List the files that the entries stand for, each once."""
        key = "\0".join(entries)
        if key not in self._found:
            files: dict[Path, File] = {}
            for entry in entries:
                for file in self._files(entry):
                    files.setdefault(Path(file.path).resolve(), file)
            self._found[key] = list(files.values())
        return self._found[key]

    def periods(self, sample: SampleFiles) -> dict[str, str]:
        """Name the period of each of a sample's files, if it has periods."""
        found: dict[Path, str] = {}
        for name, period in sample.periods.items():
            for file in self.files(period.files):
                if (other := found.setdefault(Path(file.path).resolve(), name)) != name:
                    raise InputError(f"{file.path} is in two periods, {other} and {name}")
        files = self.files(sample.files) if found else []
        return {file.path: found[Path(file.path).resolve()] for file in files}

    def chunks(self, entries: list[str]) -> list[Chunk]:
        """Split the files into chunks of about `chunk_mb`."""
        chunks = []
        for file in self.files(entries):
            divisible = all(kind.divisible for kind in find_formats(file.path).values())
            parts = max(1, math.ceil(file.size / 1e6 / self.config.chunk_mb)) if divisible else 1
            chunks += [Chunk(file, part, parts) for part in range(parts)]
        return chunks

    def _files(self, entry: str) -> list[File]:
        scheme, _, name = entry.partition(":")
        if scheme == "public":
            if not (download := self.config.downloads.get(name)):
                raise InputError(f"{entry}: not listed under downloads")
            path = str(Path(self.config.data_folder, name).expanduser())
            receipt = f"{self.results}/downloads/{name}.json"
            return [File(path, download.bytes, (receipt,), download.md5)]
        if folder := {"simulated": "dijet", "pile_up": "pile_up"}.get(scheme):
            if name not in self.config.simulation.dijet:
                raise InputError(f"{entry}: not listed under simulation.dijet")
            jobs = range(len(self.simulation_chunks(self.config.simulation.dijet[name].events)))
            paths = [f"{self.results}/simulation/{folder}/{name}/{job}.parquet" for job in jobs]
            return [File(path, 0, (path,)) for path in paths]
        pattern = self.resources / name if scheme == "bundled" else Path(entry).expanduser()
        return [File(path, Path(path).stat().st_size) for path in _expand_pattern(entry, pattern)]
