"""Is a signal that is there excluded in at most 5% of pseudo-experiments of 100,000 events?"""

from dataclasses import replace
from functools import cache

import numpy as np

from checks.study import ERRORS, SMALL
from lhc_anomaly.analyses.search.config import SearchConfig
from lhc_anomaly.analyses.search.inputs.samples import SearchInputs
from lhc_anomaly.analyses.search.limits.injection_scan import InjectionScan
from lhc_anomaly.analyses.search.limits.regions import build_inclusive_region, compute_template_leak
from lhc_anomaly.analyses.search.limits.strength import Strength
from lhc_anomaly.analyses.search.scan.state import initialise_scan
from lhc_anomaly.stats.fit.failed_fits import InvalidFit
from lhc_anomaly.stats.infer.asymptotic import Calculator
from lhc_anomaly.stats.spectrum import Spectrum

SIGNALS = ("rnd1", "ttbar", "qw", "dark", "qq", "quark_like")
POOL = 400_000  # events that one tag's pseudo-experiments are drawn from


def signal_of(study, name):
    """A generated signal, or QCD events with mildly quark-like jets that are moved to a peak."""
    if name != "quark_like":
        return study.events(name)
    rng, qcd = np.random.default_rng(0), study.events("qcd_small")
    near = qcd.take(qcd.between(3150, 3850))
    counts = near.features[:, [k for k, n in enumerate(near.names) if n[5:] == "soft_count"]]
    few = (-counts).argsort(axis=0).argsort(axis=0) / len(near)
    near = near.take(rng.random(len(near)) < few.prod(axis=1))
    mass = 3500 * np.exp(0.035 * rng.standard_normal(len(near)))
    pt = near.pt * (mass / near.mass).astype(np.float32)[:, None]
    return replace(near, mass=mass, pt=pt).take(np.argsort(mass))


def _chosen(events, signal, seed, start):
    scan = InjectionScan(
        SearchInputs(None, events, SearchConfig(seed=seed), signal=signal), 1, None
    )
    return scan, scan.best(start)


def _first(study, signal):
    events = study.small(0)
    return _chosen(events, signal, 0, 0.3 * Strength.of(signal, events, SearchConfig()).events)


def _expected(study, name, signal):
    def limit():
        scan, choice = _first(study, signal)
        size = max(scan.calculator(choice, ERRORS).expected(), choice.injected)
        return size, choice.family.names[choice.tag]

    return study.once(("expected", name), limit)


def _excludes(calculator, size):
    try:
        return {"excluded": bool(calculator().excludes(size))}
    except InvalidFit:
        return {"excluded": False, "invalid": True}


def _line(name, size, runs):
    invalid = runs.get("invalid", runs.excluded[:0]).count()
    return f"{name}, {size:.0f} events: excluded in {runs.excluded.sum()} of {len(runs)}" + (
        f"; {invalid} fits invalid" if invalid else ""
    )


def one_tag(study):
    """limits in the chosen tag, with a signal at the expected limit and at twice that"""
    for name, _ in study.wanted(*SIGNALS):
        signal = signal_of(study, name)
        expected, tag = _expected(study, name, signal)

        @cache
        def shared(signal=signal):
            pool = study.million(0).draw(POOL, np.random.default_rng(1), "").injected(signal)
            choice = _first(study, signal)[1]
            return pool, choice, choice.signal(signal, study.small(0), ERRORS)

        def trial(size, run, signal=signal, shared=shared):
            # Weights pick the events, so that the tag's view of the pool is worked out only once.
            (pool, choice, model), rng = shared(), np.random.default_rng([run, round(size)])
            pool.weight[:] = rng.poisson(np.where(pool.row < 0, size / len(signal), SMALL / POOL))
            family = choice.family
            if family.function:
                events = pool.take(np.repeat(np.arange(len(pool)), pool.weight.astype(int)))
                events = replace(events, names=(), weight=np.ones(len(events)))
                near = Strength.of(signal, events, SearchConfig()).near(SearchConfig())
                if not (choice := build_inclusive_region(initialise_scan(events, near), signal)):
                    return {"excluded": False}
                spectra, model = choice.spectra, choice.signal(signal, events, ERRORS)
            else:
                counts = family.counts(pool)[choice.tag]
                spectra = [Spectrum(family.bins, counts, family.background(pool))]
                model = model._replace(leak=compute_template_leak(family, signal, pool))
            return _excludes(lambda: Calculator(spectra, model), size)

        for size in (expected, 2 * expected):
            runs = study.each(("one_tag", name, round(size)), 200, trial, size)
            yield f"{_line(name, size, runs)} ({tag})"


def _whole(study, signal, size, run):
    rng = np.random.default_rng([run, round(size)])
    is_drawn = rng.permutation(len(signal)) < rng.poisson(size)
    events = study.small(run).injected(signal.take(is_drawn))
    scan, choice = _chosen(events, signal.take(~is_drawn), run, size)
    if not choice or choice.injected >= size:
        return {"excluded": False}
    return _excludes(lambda: scan.calculator(choice, ERRORS), size)


def whole_limit(study):
    """the same, with the tag learned and chosen anew in each pseudo-experiment"""
    for name, _ in study.wanted(*SIGNALS):
        signal = signal_of(study, name)
        expected, _ = _expected(study, name, signal)
        for size in (expected, 2 * expected):
            runs = study.each(("whole", name, round(size)), 20, _whole, study, signal, size)
            yield _line(name, size, runs)
