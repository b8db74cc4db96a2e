from typing import Any

from lhc_anomaly.report.style import figure_files, nothing
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.tables import read_frame, read_notes

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    params, output = snakemake.params, snakemake.output
    each = zip(snakemake.input, params.drawings, output.png, output.pdf, strict=True)
    for path, drawing, png, pdf in each:
        table, notes = read_frame(path), read_notes(path)
        header = f"{params.data}\n{notes.get('method', '')}".strip()
        stamp = header if params.header else params.blinding
        with figure_files([png, pdf], stamp, **params.look) as figure:
            (drawing.load() if len(table) else nothing)(figure, table, notes)
