# The index page, the scorecard and the provenance.

import atexit
from itertools import product

from lhc_anomaly.report.blinding import (
    read_blinded_files,
    register_outputs,
    remove_signal_region_tables,
)


report: "../report/workflow.rst"


def get_outputs(jobs):
    return [path for job in jobs for path in job.output]


def update_index():
    """A blinded run's index has only its own files, and those of earlier blinded runs."""
    from lhc_anomaly.report.index import write_index

    allowed = read_blinded_files(Path(RESULTS)) | set(map(Path, get_outputs(workflow.dag.jobs)))
    titles = {name: entry.title for name, entry in FIGURES.items()}
    return write_index(Path(RESULTS), titles, allowed if CONFIG.search.blind else None)


onstart:
    register_outputs(
        Path(RESULTS), get_outputs(workflow.dag.needrun_jobs()), CONFIG.search.blind
    )
    if CONFIG.search.blind:
        update_index()


onerror:
    remove_signal_region_tables(Path(RESULTS))


onsuccess:
    made = {path for job in workflow.dag.targetjobs for path in job.input}
    answers = sorted((path for path in made if path.endswith("answer.txt")), reverse=True)
    index = update_index()
    closing = [*(Path(path).read_text("utf-8").strip() for path in answers), f"Open {index}"]
    # At the very end, below Snakemake's own last lines.
    atexit.register(print, "", *closing, sep="\n", file=sys.stderr)


def checksums_of(*samples):
    """The md5 of each file that the workflow does not make itself."""
    files = [file for sample in samples for file in files_of(sample)]
    masks = [entry for sample in samples for entry in sample.golden_json]
    files += call_or_exit(LOCATIONS.files, masks)
    return {
        file.path: call_or_exit(lambda: file.contents)
        for file in files
        if file.md5 or not file.needs
    }


def paper_checksums(_):
    own = [sample for process, sample in AQGC.files.items() if process in AQGC.processes]
    bundled = [
        workflow.pathvars.apply(path)
        for process, kind in product(AQGC.processes, ("pools", "weighted"))
        for path in selected_events(process, kind)
        if AQGC.source == "bundled" and process not in AQGC.files
    ]
    samples = [CONFIG.samples[name] for name in DIJET.samples]
    return checksums_of(*samples, *own) | {str(path): get_checksum(path) for path in bundled}


rule scorecard:
    """Put both scorecards on one page."""
    input:
        Dijet="<results>/dijet/scorecard.parquet",
        aQGC="<results>/aqgc/scorecard.parquet",
    output:
        report(
            "<results>/scorecard.html",
            caption="../report/scorecard.rst",
            category="Overview",
            labels={"item": "Scorecard"},
        ),
    log:
        "<logs>/scorecard.log",
    localrule: True
    script:
        "../scripts/report/scorecard.py"


rule provenance:
    """Record the configuration, the versions and the inputs' checksums of both papers."""
    input:
        "<results>/dijet/scorecard.parquet",
        "<results>/aqgc/scorecard.parquet",
    output:
        record="<results>/provenance.json",
        html=report(
            "<results>/provenance.html",
            caption="../report/provenance.rst",
            category="Overview",
            labels={"item": "Provenance"},
        ),
    log:
        "<logs>/provenance.log",
    localrule: True
    params:
        checksums=paper_checksums,
        config=CONFIG.model_dump(mode="json"),
    script:
        "../scripts/report/provenance.py"
