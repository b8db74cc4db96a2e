"""The search for a resonance in a spectrum of mass, with or without features of its events."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from lhc_anomaly.runtime.files import PathLike

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from lhc_anomaly.analyses.search.channels.saved_tag import SavedTag

__all__ = ["Result", "search"]


@dataclass(frozen=True, repr=False)
class Result:
    """What a search found. Printing it gives the answer, and a notebook adds the plot.

    Attributes:
        tables: All of its tables, by the names that they have under `results/<study>/search/`.
        facts: What it saw beside them, such as the range of the fit and any step in the spectrum.
        tag: Its most significant test, which `search(other_events, tag=...)` repeats.
    """

    tables: dict[str, pd.DataFrame]
    facts: dict[str, Any]
    tag: SavedTag | None

    @property
    def verdict(self) -> str:
        """`excess`, `no excess` or `not tested`."""
        return self.facts["verdict"]

    @property
    def text(self) -> str:
        """The answer in a few sentences."""
        from lhc_anomaly.analyses.search.report.answer import format_answer

        return format_answer(self.p_values, self.excess, self.facts)

    @property
    def p_values(self) -> pd.DataFrame:
        """The best test of each channel at each mass."""
        return self.tables["p_values"]

    @property
    def excess(self) -> pd.DataFrame:
        """The mass and size of the most significant test, and of any other excess."""
        return self.tables["excess"]

    def plot(self) -> Figure:
        """Draw the fitted spectrum, and the significance against mass."""
        from lhc_anomaly.analyses.search.report.plots import draw_overview

        return draw_overview(self.tables, self.facts)

    def save_tag(self, path: PathLike) -> None:
        """Write the most significant test as JSON."""
        from lhc_anomaly.analyses.search.channels.saved_tag import serialise_tag
        from lhc_anomaly.runtime.files import write_text

        write_text(path, serialise_tag(self.tag))

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        from lhc_anomaly.analyses.search.report.page import render_notebook_html

        return render_notebook_html(self.text, self.plot())


def search(
    data: Any,
    *,
    variable: str | None = None,
    resolution: float | Sequence[float] | None = None,
    range_gev: Sequence[float | None] = (None, None),
    features: str | Sequence[str] | None = "recommended",
    jet_mass: str | None = None,
    centres_gev: Sequence[float] | None = None,
    tag: "SavedTag | PathLike | None" = None,  # noqa: UP037, since inspect.signature evaluates it
    taggers: PathLike | None = "bundled",
    periods: Mapping[Any, float] | None = None,
    calibration_sample: Any = None,
    reference: Any = "sidebands",
    classifier: Any = "auto",
    members: int = 10,
    folds: int = 5,
    collision_energy_gev: float = 13000,
    toys: int = 500,
    top_events: int = 100,
    seed: int = 0,
) -> Result:
    """Look for a resonance at any mass, in all events and in those with unusual features.

    Each test fits the Poisson mean b_i + mu s_i to the counts in bins of mass, with a smooth
    background b and a peak s, and has the significance Z = sqrt(2 ln(L(mu) / L(0))) (Cowan et
    al., arXiv:1007.1727). Toys correct it for all the masses and tags that were tried. A peak
    counts only as far as it fits better than a turn-on, a step or a dip. See
    docs/search-method.md.

    Args:
        data: A data frame with one row for each event, or just their masses. Or a histogram: the
            result of `numpy.histogram`, one of `hist` or `uproot`, or a frame with the columns
            `low`, `high` and `events`. No cut is applied, and no truth label is used.
        variable: The column of the mass, in GeV. By default `mjj`, but `m` for a histogram that
            lies mostly below 450 GeV.
        resolution: The relative widths to look for. By default 3.5% and 7% for `mjj`, and else
            1%, 2% and 4%.
        range_gev: Of the fit. Where an end is None, the data choose it.
        features: Columns that may set a signal apart, or "none". A name such as "tau21" stands for
            `jet1_tau21` and `jet2_tau21`. The default is the recommended set if there are jets.
        jet_mass: Which of the jets' features is their mass, if its name does not say so.
        centres_gev: The masses to test. By default all that the spectrum allows.
        tag: The `tag` of a search in other events, or its file. Only that is tested.
        taggers: A file of pre-trained jet taggers, or None for a search without that prior.
        periods: The luminosity for each value of the column `period`. An excess is split by them.
        calibration_sample: Background alone, in the form of `data`. Its peaks are subtracted.
        reference: Simulated background for a classifier to learn against, or "sidebands".
        classifier: "bdt", "mlp" or any scikit-learn classifier, in place of the default channels.
        members: Classifiers that are averaged.
        folds: Parts of the events. Each is scored by classifiers trained on the earlier ones.
        collision_energy_gev: For the dijet function.
        toys: For the look-elsewhere effect.
        top_events: How many events of an excess are listed.
        seed: Of all random numbers.

    Raises:
        InputError: For a missing column, a value that is no number, or masses that are not in GeV.

    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> masses = np.r_[100 + rng.exponential(30, 50_000), rng.normal(125, 2, 1000)]
    >>> result = search(np.histogram(masses, np.arange(100, 161)), variable="m", resolution=0.015)
    >>> result.verdict, round(result.excess.m_gev[0])
    ('excess', 125)
    """
    # Imported here, so that the figures and pages below this package load no fitting code.
    from lhc_anomaly.analyses.search.excess.periods import Periods
    from lhc_anomaly.analyses.search.inputs.frames import convert_to_sample, validate_settings
    from lhc_anomaly.analyses.search.inputs.samples import Classifier, SearchInputs
    from lhc_anomaly.analyses.search.pipeline import run_search

    settings = validate_settings(
        variable=variable,
        resolution=resolution,
        range_gev=range_gev,
        centres_gev=centres_gev,
        collision_energy_gev=collision_energy_gev,
        toys=toys,
    )
    roles = {"data": data, "calibration_sample": calibration_sample, "reference": reference}
    samples = {
        role: convert_to_sample(given, role, variable or "mjj", features)
        for role, given in roles.items()
        if given is not None and not (isinstance(given, str) and given == "sidebands")
    }
    if not isinstance(classifier, Classifier):
        classifier = Classifier(classifier, members, folds)
    settings |= {"taggers": taggers, "seed": seed}
    setup = SearchInputs.from_samples(
        samples, jet_mass=jet_mass, tag=tag, classifier=classifier, **settings
    )
    split = Periods.of(periods, setup.sample) if periods else None
    return Result(*run_search(setup, top_events, split))
