"""Classifiers and the isolation forest. They see numbers, never truth labels."""

from lhc_anomaly.runtime.imports import build_lazy_exports

__getattr__, __dir__ = build_lazy_exports(
    ensemble_scores="lhc_anomaly.learn.scores", isolation_scores="lhc_anomaly.learn.forest"
)
