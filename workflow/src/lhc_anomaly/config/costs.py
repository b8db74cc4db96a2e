"""Estimates of each expensive job's cost, scaled from the figures in docs/reproducing.md.

Each method takes a job's wildcards. They are good to about a factor of two.
"""

from pathlib import Path
from typing import Any

from lhc_anomaly.config.locations import Locations
from lhc_anomaly.runtime.costs import STARTUP_COST, Cost

STARTUP_SECONDS = STARTUP_COST.core_seconds
BYTES_PER_EVENT = {".h5": 2600, ".hdf5": 2600, ".root": 2000}  # of an input file
OTHER_BYTES_PER_EVENT = 500
# For one event: the seconds, and the bytes that are written.
TABLE_COSTS = {
    "jets": (2e-4, 1000),
    "embedding": (2e-4, 1600),
    "ratios": (1e-4, 20),
    "shapes": (1.6e-4, 100),
    "taus": (2.4e-4, 250),
}
SIGNAL_REGION_FRACTION = 0.4  # of the events in the papers' files
PAPER_TRAINING_EVENTS = 395_000
MEMBER_SECONDS = {"mlp": 4, "recommended": 6, "network": 3000, "pretrained_network": 1500}


class CostModel:
    """Estimates costs from the configuration and the sizes of the input files."""

    def __init__(self, locations: Locations) -> None:
        self._locations, self._config = locations, locations.config

    def estimate_download(self, wildcards: Any) -> Cost:
        file = self._locations.files([f"public:{wildcards.name}"])[0]
        size_mb = 0 if Path(file.path).exists() else file.size / 1e6
        return Cost(STARTUP_SECONDS + file.size * 2e-9, size_mb, size_mb)

    def estimate_table(self, wildcards: Any) -> Cost:
        """Estimate the rules `jets` and `measure`."""
        chunks = self._locations.chunks(self._config.samples[wildcards.sample].files)
        chunk, table = chunks[int(wildcards.part)], wildcards.get("measurement", "jets")
        event_bytes = BYTES_PER_EVENT.get(Path(chunk.file.path).suffix, OTHER_BYTES_PER_EVENT)
        event_count = chunk.file.size / chunk.parts / event_bytes
        event_count = event_count or self._config.simulation.chunk_events
        fraction = SIGNAL_REGION_FRACTION if wildcards.analysis == "dijet" else 1
        selected_count = event_count * fraction
        seconds, size = TABLE_COSTS.get(table, TABLE_COSTS["shapes"])
        processed_count = event_count if table == "jets" else selected_count
        return Cost(STARTUP_SECONDS + seconds * processed_count, size * selected_count / 1e6)

    def estimate_training(self, wildcards: Any) -> Cost:
        config, sb_percent, sizes = self._config, float(wildcards.sb), self._config.dijet.sizes
        features, classifier = wildcards.features, wildcards.classifier
        ensemble_count, member_count = config.effort(
            wildcards.signal, sb_percent, features, classifier
        )
        column_count = sum(
            block.modes * (1 + block.per_jet) or (54 if block.table == "taus" else 2)
            for block in config.blocks_of(features)
        )
        # Early stopping comes later with more signal: four times as late at 10% as at 0.5%.
        bdt_seconds = (0.1 + 0.008 * column_count) * max(sb_percent / 0.5, 1) ** 0.46
        seconds = MEMBER_SECONDS.get(classifier, bdt_seconds) * ensemble_count * member_count
        seconds *= (sizes.a1 + sizes.a2) / PAPER_TRAINING_EVENTS
        return Cost(STARTUP_SECONDS + seconds, 4e-6 * ensemble_count * (sizes.b1 + sizes.b2))

    def estimate_forests(self, wildcards: Any) -> Cost:
        aqgc = self._config.aqgc
        tree_count = 6 * aqgc.trees if wildcards.run == "paper" else aqgc.draws * aqgc.draw_trees
        event_count = aqgc.pool_events.sm + aqgc.pool_events.ttbar
        return Cost(STARTUP_SECONDS + 7e-8 * event_count * tree_count, 3)

    def estimate_selection_scores(self, _: Any) -> Cost:
        aqgc = self._config.aqgc
        return Cost(8 + 3 * len(aqgc.couplings) + 0.02 * aqgc.trees, 20)

    def estimate_detector(self, wildcards: Any) -> Cost:
        """Include the job that reads the Delphes file, which is then deleted."""
        simulation = self._config.simulation
        if wildcards.kind == "dijet":
            chunks = self._locations.simulation_chunks(simulation.dijet[wildcards.sample].events)
            event_count = chunks[int(wildcards.part)]
        else:
            event_count = simulation.sm_chunk_events * (1 if wildcards.sample == "sm" else 4)
        return Cost(3.6e-3 * event_count, 3e-4 * event_count)

    def estimate_madgraph(self, wildcards: Any) -> Cost:
        """Estimate the integration of a process."""
        return Cost({"sm": 2900, "ew": 1500}.get(wildcards.process, 200), 20)

    def estimate_search(self, _: Any) -> Cost:
        """Assume a few hundred thousand events, since a file's size does not tell their number."""
        return Cost(30, 5)

    def estimate_limit(self, wildcards: Any) -> Cost:
        search_count = 4 * self._config.limits.draws
        return Cost(search_count * self.estimate_search(wildcards).core_seconds, 1)
