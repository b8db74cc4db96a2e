"""The words on each figure and table that say which data it came from."""

from collections.abc import Iterable

from lhc_anomaly.config.study import Config

ORIGINS = {
    "public": "LHC Olympics 2020 public files",
    "bundled": "bundled Pythia + Delphes events",
    "simulated": "Pythia + Delphes events",
    "pile_up": "Pythia + Delphes events with pile-up",
}
AQGC_ORIGINS = {
    "bundled": "bundled MadGraph + Pythia + Delphes events",
    "simulate": "MadGraph + Pythia + Delphes events",
}
LOCAL = "local files"


def _format_label(config: Config, origins: Iterable[str]) -> str:
    text = " and ".join(dict.fromkeys(origins))
    return f"{config.label}: {text}" if config.label else text[0].upper() + text[1:]


def format_samples_label(config: Config, names: Iterable[str]) -> str:
    """Give `label`, followed by where these samples' events really came from."""
    entries = [entry for name in names for entry in config.samples[name].files]
    return _format_label(config, (ORIGINS.get(entry.partition(":")[0], LOCAL) for entry in entries))


def _format_cut(name: str, low: float | None, high: float | None) -> str:
    name = "|delta eta|" if name == "delta_eta" else name
    if low is None or high is None:
        return f"{name} up to {high:g}" if low is None else f"{name} from {low:g}"
    return f"{name} = {low:g}" if low == high else f"{name} from {low:g} to {high:g}"


def format_blinding_label(config: Config, analysis: str) -> str:
    """Say that a run is blinded, and what it shows, if it is."""
    if not config.search.blind or analysis in ("dijet", "aqgc"):
        return ""
    if analysis == "limits":
        return "Blinded: expected for the signal region, from pseudo-data"
    cuts = (_format_cut(name, *ends) for name, ends in config.search.control_region.items())
    return f"Blinded: only the control region, {' and '.join(cuts)}"


def format_data_label(config: Config, analysis: str) -> str:
    """Label an analysis as a whole."""

    def of_process(process: str) -> str:
        if process not in config.aqgc.files:
            return AQGC_ORIGINS[config.aqgc.source]
        bundled = all(entry.startswith("bundled:") for entry in config.aqgc.files[process].files)
        return AQGC_ORIGINS["bundled"] if bundled else LOCAL

    if analysis == "aqgc":
        return _format_label(config, map(of_process, config.aqgc.processes))
    if analysis == "dijet":
        return format_samples_label(config, config.dijet.samples)
    label = format_samples_label(config, [config.sample_of(analysis.replace("limits", "search"))])
    return ". ".join(filter(None, [label, format_blinding_label(config, analysis)]))
