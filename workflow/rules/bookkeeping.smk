# What every rule of this workflow gets without asking: a record of its time and memory, and a stamp.
#
# Snakemake reruns a job when an input is newer or the set of its params' values has changed. That
# misses edited modules, inputs or params that swap roles, and files replaced by older ones. The
# stamp is one more param, which covers them all. It is set on the Rule objects, since Snakemake has
# no hook for all rules, and does not track a param whose function takes `input`.


def build_stamp_function(rule):
    """Hash a job's code, its params and its inputs by name, and any input that no rule makes."""
    params = dict(rule.params.items())
    scripts = [ROOT / "workflow" / rule.script.lstrip("./")] if rule.script else []

    def compute_stamp(wildcards):
        inputs = rule.expand_input(dict(wildcards.items()))[0]
        checksums = [get_checksum(path) for path in inputs if not path.startswith(f"{RESULTS}/")]
        roles = repr((list(inputs), list(inputs.items()))).replace(str(ROOT), "")
        values = {k: v(wildcards) if callable(v) else v for k, v in params.items()}
        code = compute_fingerprint(*(path.resolve() for path in scripts))
        return digest((code, roles, checksums, values))

    return lambda wildcards: call_or_exit(compute_stamp, wildcards)


LOGS = workflow.pathvars.apply("<logs>")
for own_rule in [entry for entry in workflow.rules if entry not in IMPORTER_RULES]:
    if own_rule.log:
        own_rule.set_params(stamp=build_stamp_function(own_rule))
        own_rule.benchmark_modifier = own_rule.log_modifier
        log_name = own_rule.log[0].removeprefix(LOGS).removesuffix(".log")
        own_rule.benchmark = f"{RESULTS}/benchmarks{log_name}.tsv"
    if own_rule.output and "stamp" not in own_rule.params.keys():
        exit_with_error(
            f"rule {own_rule.name} got no fingerprint, so edits would not rerun it. "
            "A rule with an output needs a log"
        )
