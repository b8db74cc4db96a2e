# Snakemake applies this to every run, and looks for it only here, beside the Snakefile.
rerun-incomplete: true
scheduler: greedy
