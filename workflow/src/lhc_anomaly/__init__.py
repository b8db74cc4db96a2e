"""Anomaly detection at the LHC: everything the workflow computes, free of Snakemake."""

from lhc_anomaly.runtime.imports import build_lazy_exports

__getattr__, __dir__ = build_lazy_exports(search="lhc_anomaly.analyses.search")
