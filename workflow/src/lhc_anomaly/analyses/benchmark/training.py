"""What it takes to train one curve at one level, with the real A1 or with a template."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Self

from lhc_anomaly.analyses.benchmark.splitting import parse_sets
from lhc_anomaly.analyses.benchmark.tasks import Task, score_task, tabulate_scores
from lhc_anomaly.dijet.features import Tables, select_sample_tables
from lhc_anomaly.dijet.pca import Modes, read_modes
from lhc_anomaly.learn.ensemble import Ensemble, build_classifier
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.logs import log_progress
from lhc_anomaly.runtime.seeds import derive_seed
from lhc_anomaly.tables import read_columns, read_notes, write_table


class CurveTraining(NamedTuple):
    """A classifier, and a level's events."""

    ensemble: Ensemble
    sets: Mapping[str, Array]
    tables: Mapping[str, Tables]  # by sample
    fits: list[Modes | None]  # one for each ensemble
    notes: dict[str, Any]

    @classmethod
    def read(cls, inputs: Any, params: Any, threads: int) -> Self:
        """Take a job's named files, and its `classifier`, `effort` and `source`."""
        (code, options), (ensembles, members) = params.classifier, params.effort
        options |= {"weights": inputs.weights} if inputs.get("weights") else {}
        return cls(
            Ensemble(build_classifier(code, options), members, threads),
            parse_sets(read_columns([inputs.split, inputs.injection])),
            {name: select_sample_tables(inputs, name) for name in params.source.values()},
            [*read_modes(inputs.pca)[:ensembles]] if inputs.get("pca") else [None] * ensembles,
            read_notes(inputs.injection) | {"ensembles": ensembles, "members": members},
        )

    def write_scores(
        self, path: str, tasks: Iterable[tuple[Task, Array | None]], seed: int, signal: str
    ) -> None:
        """Train an ensemble on each task, which comes with its reference's weights."""
        scores = []
        for k, (task, weight) in enumerate(
            log_progress(tasks, f"ensembles of {path}", len(self.fits))
        ):
            own_seed = derive_seed(seed, "ensemble", signal, k)
            scores.append(score_task(self.ensemble, task, own_seed, weight))
        write_table(path, tabulate_scores(self.sets, scores), self.notes)
