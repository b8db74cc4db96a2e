include: "workflow/rules/common.smk"
include: "workflow/rules/simulation.smk"
include: "workflow/rules/events.smk"
include: "workflow/rules/preview.smk"
include: "workflow/rules/taggers.smk"
include: "workflow/rules/benchmark/networks.smk"
include: "workflow/rules/benchmark/training.smk"
include: "workflow/rules/benchmark/outside.smk"
include: "workflow/rules/benchmark/tables.smk"
include: "workflow/rules/aqgc/events.smk"
include: "workflow/rules/aqgc/paper.smk"
include: "workflow/rules/aqgc/limits.smk"
include: "workflow/rules/search/scan.smk"
include: "workflow/rules/search/limits.smk"
include: "workflow/rules/search/trials.smk"
include: "workflow/rules/outliers.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/report.smk"


rule all:
    """Both papers."""
    default_target: True
    input:
        rules.dijet.input,
        rules.aqgc.input,
        rules.scorecard.output,
        "<results>/provenance.html",
    localrule: True


rule demo:
    """Both papers and the search. `config/demo.yaml` sets them to the bundled events."""
    input:
        rules.all.input,
        rules.search.input,
    localrule: True


include: "workflow/rules/bookkeeping.smk"
