from typing import Any

import pandas as pd

from lhc_anomaly.analyses.benchmark.curves import build_curve_record, describe_curves
from lhc_anomaly.analyses.benchmark.evaluation import evaluate_scores
from lhc_anomaly.runtime.logs import log, redirect_to_log
from lhc_anomaly.tables import read_columns, read_notes, write_table

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    params, notes = snakemake.params, read_notes(snakemake.input[0])
    for name, path in params.absent.items():
        log.warning("The curve %s is left out at this level: there is no %s", name, path)
    title = f"{params.title}, S/B = {notes['sb_percent']:g}%"
    best, curves, records = [], [], []
    for curve, path in zip(params.curves, snakemake.input, strict=True):
        keys = {
            "signal": snakemake.wildcards.signal,
            "classifier": curve.classifier,
            "features": curve.features,
            "template": curve.template,
            "sb_percent": notes["sb_percent"],
        }
        maxima, points = evaluate_scores(read_columns(path))
        best.append(pd.DataFrame(keys | dict(maxima)))
        panel = f"{title} {curve.panel}".strip()
        curves.append(pd.DataFrame(keys | dict(points)).assign(panel=panel))
        records.append(build_curve_record(curve, read_notes(path)))
    notes |= {"curves": records, "method": describe_curves(records, notes)}
    write_table(snakemake.output.best, pd.concat(best), notes)
    write_table(snakemake.output.curves, pd.concat(curves), notes)
