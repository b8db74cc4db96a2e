"""The `lhc-anomaly` command: Snakemake on the packaged workflow, in the current folder."""

import os
import sys
from importlib.metadata import version

from lhc_anomaly.cli.arguments import (
    build_snakemake_arguments,
    require_executor,
    require_valid_yaml,
)
from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.root import workflow_root

__all__ = ["main", "workflow_root"]

USAGE = """\
usage: lhc-anomaly demo [ARGS]            both papers and a search, on the bundled events
       lhc-anomaly search FILE... [ARGS]  look for a resonance in your events
       lhc-anomaly [TARGETS] [ARGS]       all, dijet or aqgc for the papers in full, or: search,
                                          limits, outliers, search_trials, taggers
       lhc-anomaly --version

ARGS go to Snakemake (see `snakemake --help`). For example:
  --configfile my.yaml   your settings, over the defaults
  --cores N              all cores unless you say otherwise
  --profile slurm        submit to Slurm, or to htcondor
  --dry-run              jobs by rule, with estimated core-hours, disk and downloads
  --report report.html   one page with the figures, scorecard and provenance
  --verbose              Snakemake's own output, in place of the progress display

Results go to results/<study>/ in the current folder. Start at its index.html."""
# These ask for Snakemake's own words, or for none.
OWN_OUTPUT = ("--verbose", "--quiet", "-q", "--printshellcmds", "-p", "--debug", "--logger")


def main() -> None:
    """Hand over to Snakemake."""
    words = sys.argv[1:]
    if words in ([], ["-h"], ["--help"]):
        print(USAGE)
        return
    if words == ["--version"]:
        print("lhc-anomaly", version("lhc-anomaly"))
        return
    arguments = build_snakemake_arguments([word for word in words if word != "--verbose"])
    try:
        require_valid_yaml(arguments)
        require_executor(arguments)
    except InputError as error:
        raise SystemExit(f"Error: {error}") from None
    if not any(word.partition("=")[0] in OWN_OUTPUT for word in words):
        arguments += ["--logger", "lhc-anomaly"]
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *arguments])
