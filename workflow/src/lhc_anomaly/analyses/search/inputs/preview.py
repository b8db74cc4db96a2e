"""The search's checks that a sample's first events are enough for."""

from collections.abc import Iterable

from lhc_anomaly.analyses.search.inputs.reading import order_features
from lhc_anomaly.analyses.search.inputs.samples import EXCLUDED_LABELS, require_usable_weights
from lhc_anomaly.analyses.search.limits.variations import find_varied_column
from lhc_anomaly.samples import Sample


def require_searchable(
    sample: Sample,
    role: str,
    variable: str,
    jet_mass: str | None,
    varied_columns: Iterable[str] = (),
    generated_events: int | None = None,
) -> None:
    """Refuse the features, the weights or the systematics that the whole sample would fail for."""
    order_features(sample, variable, jet_mass)
    for column in varied_columns:
        find_varied_column(sample, column)
    sample.skimmed_from(generated_events, None)
    label = EXCLUDED_LABELS[role]
    require_usable_weights(sample if label is None else sample.without(label), role)
