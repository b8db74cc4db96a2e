"""The tables behind a search's figures."""

import numpy as np
import pandas as pd

from lhc_anomaly.analyses.search.channels.registry import INCLUSIVE
from lhc_anomaly.analyses.search.excess.fit_parameters import (
    tabulate_efficiency_parameters,
    tabulate_function_parameters,
)
from lhc_anomaly.analyses.search.excess.measurement import Curves, Excess, fit_curves
from lhc_anomaly.analyses.search.inputs.binning import restore_peak_bins
from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.analyses.search.scan.fits import HypothesisTest
from lhc_anomaly.analyses.search.scan.state import Scan
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.stats.bump_hunt.rivals import STEPS
from lhc_anomaly.stats.shapes import build_bins
from lhc_anomaly.stats.spectrum import Spectrum

UNFITTED_BINS = 60
SHOWN_EVENTS = 300
MASS_BINS, FEATURE_BINS = 40, 24


def _tabulate_bins(bins: Array, **columns: object) -> pd.DataFrame:
    return pd.DataFrame({"low": bins[:, 0], "high": bins[:, 1], **columns})


def _tabulate_fit(spectrum: Spectrum, curves: Curves) -> pd.DataFrame:
    return _tabulate_bins(
        spectrum.bins,
        observed=spectrum.counts,
        background=curves.background,
        background_error=curves.background_error,
        signal=curves.signal,
        chi2=curves.goodness.chi2,
        dof=curves.goodness.dof,
        fit_p=curves.goodness.p,
    )


def _fit_all_events(found: Scan, top: Excess | None) -> tuple[Spectrum, Curves] | None:
    """Fit them with the excess, if there is one."""
    fit_range = found.hunt.fit_range
    plain = found.best.get((INCLUSIVE, top.test.mass)) if top else None
    if top and top.test is plain:
        return top.fitted_spectrum, top.curves
    if plain:
        return plain.spectrum, fit_curves(
            plain.spectrum, plain.family.shape(plain.mass, plain.width)
        )
    fit_range = restore_peak_bins(fit_range)
    return (fit_range.best, fit_curves(fit_range.best)) if fit_range.spectra else None


def _tabulate_categories(
    test: HypothesisTest, is_excess: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give a tag's spectrum in each category, as its test fitted them, and the fit's parameters."""
    spectrum, count = test.spectrum, len(test.family.shares)
    curves = fit_curves(spectrum, test.family.shape(test.mass, test.width) if is_excess else None)
    table = _tabulate_bins(
        np.tile(spectrum.bins, (count, 1)),
        category=np.arange(1, count + 1).repeat(len(spectrum.bins)),
        observed=spectrum.counts,
        template=spectrum.model.template,
        background=curves.background,
        background_error=curves.background_error,
        signal=curves.signal,
    )
    theta = (test.fit() if is_excess else spectrum.null).theta[0]
    return table, tabulate_efficiency_parameters(spectrum, curves, theta, count)


def tabulate_fits(
    found: Scan, data: Events, top: Excess | None, is_excess: bool
) -> dict[str, pd.DataFrame]:
    """Give the spectra of all events and of the most significant tag, with their parameters.

    Bins outside the fit have counts alone.
    """
    bins, tables, parameters = found.scope.all_bins, {}, [pd.DataFrame()]
    spectrum = _tabulate_bins(bins, panel="All events", observed=data.histogram(bins))
    if fit := _fit_all_events(found, top if is_excess else None):
        spectrum = spectrum.merge(_tabulate_fit(*fit).drop(columns="observed"), how="left")
        steps = [own.mass for own in found.hunt.fit_range.structures if own.kind in STEPS]
        parameters.append(
            tabulate_function_parameters(*fit, found.scope.method.collision_energy_gev, steps)
        )
    if top and top.test.family.channel != INCLUSIVE:
        tagged = _tabulate_fit(top.spectrum, top.curves if is_excess else fit_curves(top.spectrum))
        spectrum = pd.concat([tagged.assign(panel="Tagged events"), spectrum], ignore_index=True)
        tables["categories"], efficiency = _tabulate_categories(top.test, is_excess)
        parameters.append(efficiency)
    return tables | {
        "spectrum": spectrum,
        "fit_parameters": pd.concat(parameters, ignore_index=True),
    }


def tabulate_unfitted_spectrum(data: Events) -> pd.DataFrame:
    """Show what a search that could fit nothing had to work with."""
    bins = data.bins
    if bins is None:
        low, high = data.mass[[0, -1]]
        bins = build_bins(np.linspace(low - 0.01 * abs(low), 1.01 * high + 1e-9, UNFITTED_BINS + 1))
    return _tabulate_bins(bins, panel="All events", observed=data.histogram(bins))


def tabulate_jet_masses(top: Excess) -> pd.DataFrame:
    """Give all events at that mass in cells, and the likeliest of the tagged ones as points."""
    light, heavy = top.jet_masses(top.near_peak)
    if not len(heavy) or not np.isfinite(heavy).all():
        return pd.DataFrame()
    likeliest = top.members.nlargest(SHOWN_EVENTS, "signal_chance").query("s_weight > 0")
    own_light, own_heavy = top.jet_masses(likeliest.position.to_numpy())
    highest = max(np.quantile(heavy, 0.995), np.quantile(np.r_[own_heavy, 1], 0.9))
    edges = np.linspace(0, 1.15 * highest, MASS_BINS + 1)
    counts, middles = np.histogram2d(light, heavy, [edges, edges])[0], (edges[1:] + edges[:-1]) / 2
    cells = {"light": middles.repeat(MASS_BINS), "heavy": np.tile(middles, MASS_BINS)}
    points = pd.DataFrame({"kind": "tagged", "light": own_light, "heavy": own_heavy, "events": 1.0})
    return pd.concat([pd.DataFrame({"kind": "all", **cells, "events": counts.ravel()}), points])


def tabulate_features(top: Excess) -> pd.DataFrame:
    """Give each telling feature in the excess, less its background, and in all events there."""
    everything, own = top.features(top.near_peak), top.features(top.members.position.to_numpy())
    weights, frames = top.members.s_weight.to_numpy(), [pd.DataFrame()]
    for name in top.discriminating_features().index:
        ends = np.r_[everything[name].quantile([0.002, 0.995]), own[name].quantile([0.02, 0.98])]
        edges = np.linspace(ends.min(), ends.max() + 0.05 * np.ptp(ends) + 1e-9, FEATURE_BINS + 1)
        events, squares = (np.histogram(own[name], edges, weights=weights**k)[0] for k in (1, 2))
        scaled = np.histogram(everything[name], edges)[0] * weights.sum() / len(everything)
        frames.append(
            _tabulate_bins(
                build_bins(edges),
                feature=name,
                excess=events,
                excess_error=squares**0.5,
                background=scaled,
            )
        )
    return pd.concat(frames)


def tabulate_tag_features(top: Excess) -> pd.DataFrame:
    """Give each feature's median and central 68%, in the tag and in all events at its mass."""
    samples = {"tagged": top.features(top.tagged(top.data)), "all": top.features(top.near_peak)}
    levels = {"low": 0.16, "median": 0.5, "high": 0.84}
    columns = {
        f"{name}_{level}": frame.quantile(share)
        for name, frame in samples.items()
        for level, share in levels.items()
    }
    return pd.DataFrame(columns).reset_index(names="feature")
