"""What is measured on a pair of jets: clustering, substructure, transport, PCA and blocks."""

from lhc_anomaly.runtime.imports import build_lazy_exports

__getattr__, __dir__ = build_lazy_exports(
    embed_jets="lhc_anomaly.dijet.embedding", recommended_features="lhc_anomaly.dijet.shapes"
)
