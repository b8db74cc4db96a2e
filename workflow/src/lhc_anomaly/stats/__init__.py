"""Significances and limits."""

from lhc_anomaly.runtime.imports import build_lazy_exports

__getattr__, __dir__ = build_lazy_exports(si_curve="lhc_anomaly.stats.improvement")
