"""Event files to arrays, one module a format. `formats.py` lists them."""

from lhc_anomaly.runtime.imports import build_lazy_exports

__getattr__, __dir__ = build_lazy_exports(
    read_objects="lhc_anomaly.readers.files", read_particles="lhc_anomaly.readers.files"
)
