# While a run is planned, the first events of the user's files go through the steps that lie ahead.
# A wrong name, unit or weight then stops it in seconds, and not after its longest job.

from dataclasses import replace


@cache
def previewer():
    from lhc_anomaly.dijet.preview import Preview

    return Preview(CONFIG.search.collision_energy_gev, CONFIG.embedding.model_dump())


def run_check_once(check, sample, *settings):
    """Give the user's files of a sample to `check`, unless they have passed it before."""
    own = [entry for entry in sample.files if not entry.startswith("bundled:")]
    files = [file for file in call_or_exit(LOCATIONS.files, own) if not file.needs]
    states = [(file.path, Path(file.path).stat().st_ctime_ns) for file in files]
    passed = Path(RESULTS, ".previews", digest((states, sample, CONFIG.nanoaod, settings)))
    if files and not passed.exists():
        sources = [
            call_or_exit(Chunk(file).unversioned_source, sample, CONFIG.nanoaod) for file in files
        ]
        call_or_exit(check, sources)
        passed.parent.mkdir(parents=True, exist_ok=True)
        passed.touch()


@cache
def preview_dijets(analysis, name, blocks, use):
    """`use` is a sample's role in the search, or the method that needs equal weights."""
    sample, search = CONFIG.samples[name], CONFIG.search
    selection = selection_of(analysis)
    call_or_exit(CONFIG.refuse_unused_keys, name, use)
    # Refuses what the format alone rules out.
    tables_for(analysis, [name], list_block_tables(blocks))

    def check(sources):
        from lhc_anomaly.dijet.selection import Selection

        first = previewer().sample(name, sources, Selection(**selection), blocks)
        if first and use in ("the dijet benchmark", "the isolation forest"):
            first.require_equal_weights(use)
        elif first:
            from lhc_anomaly.analyses.search.inputs.preview import require_searchable

            varied = sample.varied_columns if use == "signal" else ()
            generated = sample.generated_events if use == "signal" else None
            require_searchable(
                first, use, selection["variable"], search.jet_mass, varied, generated
            )

    run_check_once(check, sample, selection, blocks, use, search.jet_mass)


def preview_objects(name, sample, use=None, b_veto=None):
    """The same for jets, leptons and MET."""

    def check(sources):
        from lhc_anomaly.dilepton import read_object_sample

        timely = (own for at, own in enumerate(sources) if not at or previewer().has_time())
        first = read_object_sample(name, (replace(own, most=500) for own in timely), b_veto=b_veto)
        if use:
            first.require_equal_weights(use)

    run_check_once(check, sample, use, b_veto)
