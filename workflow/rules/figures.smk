# Every figure, drawn from its table.

from lhc_anomaly.config.labels import format_blinding_label

CATEGORIES = dict(dijet="Dijet", aqgc="aQGC", search="Search", limits="Search", outliers="Outliers")
# Starting a job takes as long as drawing, so figures that need the same results share one.
TOGETHER = dict(
    dijet_modes=["dijet_fig1_variance", "dijet_pca_modes"],
    aqgc_paper=[name for name in FIGURES if name.startswith("aqgc_fig")],
    aqgc_limits=["aqgc_limit_bins", "aqgc_limit_cutoff"],
    search=SEARCH_FIGURES,
    outliers=get_figure_names("outliers"),
)
ALONE = {name: [name] for name in FIGURES if not any(name in own for own in TOGETHER.values())}


def collider_of(analysis):
    """The luminosity and the energy, for the figures of the user's own events."""
    section = analysis.replace("limits", "search")
    if section in ("dijet", "aqgc") or not (
        luminosity := call_or_exit(CONFIG.luminosity_of, section)
    ):
        return {}
    return dict(
        collider=f"{luminosity:g} fb$^{{-1}}$ ({CONFIG.search.collision_energy_gev / 1000:g} TeV)"
    )


def look_of(analysis):
    return CONFIG.figures.model_dump(exclude={"header"}) | collider_of(analysis)


def reported(name):
    """A figure's picture, with its place in the report. Snakemake reads captions from files."""
    caption = Path(f".snakemake/captions/{name}.rst").resolve()
    if workflow.is_main_process:
        caption.parent.mkdir(parents=True, exist_ok=True)
        caption.write_text(FIGURES[name].caption, "utf-8")
    return report(
        f"<results>/figures/{name}.png",
        caption=str(caption),
        category=CATEGORIES[name.partition("_")[0]],
        labels={"item": FIGURES[name].title},
    )


for group, names in (TOGETHER | ALONE).items():
    analysis = group.partition("_")[0]

    rule:
        """Draw figures from their tables."""
        name:
            f"draw_{group}"
        input:
            [figure_table(name) for name in names],
        output:
            png=[reported(name) for name in names],
            pdf=[f"<results>/figures/{name}.pdf" for name in names],
        log:
            f"<logs>/figures/{group}.log",
        localrule: True
        params:
            drawings=lambda _, names=names: [Code.of(FIGURES[name].drawing) for name in names],
            data=lambda _, analysis=analysis: format_data_label(CONFIG, analysis),
            blinding=lambda _, analysis=analysis: format_blinding_label(CONFIG, analysis),
            header=CONFIG.figures.header,
            look=lambda _, analysis=analysis: look_of(analysis),
        script:
            "../scripts/report/figures.py"
