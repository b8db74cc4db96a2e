"""An excess in each period of data taking, and whether its size follows the luminosity."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from lhc_anomaly.analyses.search.excess.measurement import Excess
from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.arrays import Array, divide_or_zero
from lhc_anomaly.samples import Sample
from lhc_anomaly.stats.fit.failed_fits import tolerate_invalid_fit
from lhc_anomaly.stats.fit.minuit import Prediction, estimate_signal_size, fit_minuit
from lhc_anomaly.stats.fit.newton import Term
from lhc_anomaly.stats.spectrum import Spectrum


class Periods(NamedTuple):
    """The periods of a sample."""

    luminosities: Mapping[str, float]  # in inverse femtobarns
    of_rows: Array  # the position of each row's period among them

    @classmethod
    def of(cls, luminosities: Mapping[Any, Any], sample: Sample) -> Self:
        """Read the sample's column `period`."""
        if "period" not in sample.columns:
            raise InputError("`periods` needs a column 'period' in the data")
        named = {str(name): value for name, value in luminosities.items()}
        for name, value in named.items():
            if not (isinstance(value, int | float | np.number) and 0 < value < np.inf):
                raise InputError(
                    f"periods: the luminosity of {name} must be above 0, not {value!r}"
                )
        codes, names = pd.factorize(sample.columns["period"], use_na_sentinel=False)
        of_rows = pd.Index(list(named)).get_indexer(pd.Index(names).map(str))[codes]
        if (of_rows < 0).any():
            row = int(of_rows.argmin())
            raise InputError(
                f"{sample.place(row)} has the period {sample.columns['period'][row]}, but "
                f"`periods` lists {', '.join(named)}"
            )
        for at, name in enumerate(named):
            if at not in of_rows:
                raise InputError(f"period {name} of sample {sample.name!r} has no selected events")
        return cls(named, of_rows)

    def events(self, at: int, data: Events, sample: Sample) -> Events:
        """Give the other periods' events no weight, so that a tag selects what it did before."""
        if data.bins is None:
            return replace(data, weight=data.weight * (self.of_rows[data.row] == at))
        # `data` may have other edges and units than the rows, so only the rows' ratio is taken.
        low, counts = sample.columns["low"], sample.columns["events"]
        index = np.unique(low, return_inverse=True)[1]
        in_period, total = (np.bincount(index, counts * k) for k in (self.of_rows == at, 1))
        fraction = divide_or_zero(in_period, total)[index[data.row]]
        return replace(data, weight=np.rint(data.weight * fraction))


def add_period_column(sample: Sample, of_files: Mapping[str, str]) -> Sample:
    """Add the column `period`, if the files have periods."""
    if not of_files:
        return sample
    names = np.array([of_files[flow["file"]] for flow in sample.cut_flow], object)
    return replace(sample, columns=sample.columns | {"period": names[sample.columns["file"]]})


def _build_period_spectrum(top: Excess, events: Events) -> Spectrum:
    family, everything = top.test.family, top.fitted_spectrum
    if family.function:
        return replace(everything, counts=events.histogram(everything.bins))
    model = replace(family, shares=np.ones(1)).background(events)
    return Spectrum(family.bins, events.histogram(family.bins, top.tagged(top.data)), model)


def _fit_size_error(spectrum: Spectrum, shape: Array) -> float:
    with tolerate_invalid_fit("a period's signal", "its error is a linear estimate"):
        fit = fit_minuit(
            spectrum, lambda x: Prediction(x[0] * shape), [estimate_signal_size(spectrum, shape)]
        )
        return float(fit.errors[0])
    return spectrum.error_of(shape)


def fit_periods(top: Excess, periods: Periods, sample: Sample) -> tuple[pd.DataFrame, float]:
    """Fit the excess's shape in each period, over a background of its own.

    Also returns the p-value of one cross section for all, against one for each: their likelihood
    ratio is a chi-square with one degree of freedom less than there are periods.
    """
    luminosities = np.array(list(periods.luminosities.values()), float)
    shape, shares = top.curves.signal / top.curves.signal.sum(), luminosities / luminosities.sum()
    events = [periods.events(at, top.data, sample) for at in range(len(shares))]
    spectra = [_build_period_spectrum(top, own) for own in events]
    fits = [spectrum.fit(Term("signal", shape[None])) for spectrum in spectra]

    templates = np.concatenate([spectrum.model.template for spectrum in spectra])
    model = spectra[0].model.repeated(len(shares))._replace(template=templates)
    together = Spectrum(spectra[0].bins, np.concatenate([own.counts for own in spectra]), model)
    common = together.fit(Term("signal", np.kron(shares, shape)[None]))
    ratio = max(common.value[0] - sum(fit.value[0] for fit in fits), 0)

    gains = [own.null_value - fit.value[0] for own, fit in zip(spectra, fits, strict=True)]
    columns = {
        "period": list(periods.luminosities),
        "luminosity_fb": luminosities,
        "selected": [int(own.weight.sum()) for own in events],
        "events": [fit.size[0] for fit in fits],
        "events_error": [_fit_size_error(spectrum, shape) for spectrum in spectra],
        "events_expected": common.size[0] * shares,
        "z": np.sqrt(np.clip(gains, 0, None)),
    }
    return pd.DataFrame(columns), float(chdtrc(len(shares) - 1, ratio))
