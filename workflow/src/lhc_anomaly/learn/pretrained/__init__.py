"""Jet taggers that were trained beforehand on simulation, and the signals that they suggest."""

from pathlib import Path

from lhc_anomaly.runtime.files import PathLike

BUNDLED = "bundled"


def resolve_taggers_path(taggers: PathLike) -> Path:
    """Resolve the setting `pretrained.taggers`."""
    return Path(__file__).with_name("taggers.json") if taggers == BUNDLED else Path(taggers)
