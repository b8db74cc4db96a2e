"""How weak a signal is found, how well it is measured, and what is excluded."""

from dataclasses import replace

import numpy as np

from checks.study import ERRORS, outcome
from lhc_anomaly.analyses.search.config import SearchConfig
from lhc_anomaly.analyses.search.excess.measurement import Excess, estimate_mode
from lhc_anomaly.analyses.search.inputs.samples import SearchInputs
from lhc_anomaly.analyses.search.limits.injection_scan import InjectionScan
from lhc_anomaly.analyses.search.limits.strength import Strength
from lhc_anomaly.analyses.search.scan.runner import run_scan
from lhc_anomaly.analyses.search.verdicts import sort_by_significance
from lhc_anomaly.learn.pretrained.taggers import Taggers

REACH = (
    *("rnd1:0.15", "rnd2:0.15", "four_prong:0.08", "heavier:0.18", "wide:0.3"),
    *("ttbar:0.6", "qw:1.2", "dark:2"),
)


def _best(events, strength, calibration, method=SearchConfig()):  # noqa: B008
    """Test the masses near a signal."""
    found = run_scan(events, strength.near(method))
    best = sort_by_significance(calibration.p_values(found)).iloc[0]
    return best, found.best[best.channel, best.centre_gev]


def _injection(background, signal, calibration, count, method, run):
    drawn = signal.draw(count, np.random.default_rng(run), "the check")
    strength = Strength.of(signal, background, method)
    best, _ = _best(background.injected(drawn), strength, calibration, method)
    return {"z": best.global_z * best.described, "channel": best.channel}


def _reach(study, signals, method, *key, with_standard_model=("ttbar",)):
    """Inject into the second million. The trials factor is always that of the whole search."""
    calibration = study.calibration("second", lambda: study.million(1))
    for name, level in study.wanted(*signals):
        background = study.million(1) if name in with_standard_model else study.events("qcd_again")
        signal = study.events(name)
        count = round(level * Strength.of(signal, background, method).events)
        arguments = background, signal, calibration, count, method
        runs = study.each(("reach", *key, name, level), 10, _injection, *arguments)
        yield (
            f"{name} at {level:g} ({count} events): median Z {runs.z.median():.1f} of "
            f"{np.sort(runs.z).round(1).tolist()}, mostly {runs.channel.mode()[0]}"
        )


def reach(study):
    """the global Z of injections into a million events, from the pre-trained tags"""
    yield from _reach(study, REACH, SearchConfig(channels=["pretrained"]))


def reach_beside_bosons(study):
    """the same over the standard model's W and Z, for the signals whose jets are like them"""
    method, signals = SearchConfig(channels=["pretrained"]), ("rnd1:0.25", "qw:1.7")
    yield from _reach(study, signals, method, "sm", with_standard_model=("rnd1", "qw"))


def reach_without_prior(study):
    """the same from the other channels"""
    yield from _reach(study, ("rnd1:0.3",), SearchConfig(taggers=None), "learned")


def left_out(study):
    """the same with taggers that have never seen three prongs, nor tops"""
    taggers, path = Taggers.read(), study.folder / "fewer_taggers.json"
    kept = [own for own in taggers.taggers if own.name not in ("three_prong", "top")]
    replace(taggers, taggers=kept).write(path, {})
    yield from _reach(
        study, ("rnd2:0.33",), SearchConfig(taggers=path, channels=["pretrained"]), "out"
    )


def pile_up(study):
    """200,000 events with pile-up: no false excess, and rnd1 found at 1.5 times the signal"""
    clean, piled = study.events("qcd_small"), study.events("qcd_small_pile_up")
    calibration = study.calibration("qcd_small", lambda: clean)
    cases = {
        "without pile-up": (clean, study.events("rnd1"), (60, 80)),
        "with vertices": (piled, study.events("rnd1_pile_up"), (90, 120)),
        "without vertices": (
            replace(piled, vertices=None),
            study.events("rnd1_pile_up"),
            (90, 120),
        ),
    }
    for case, (background, signal, counts) in cases.items():
        best = study.once(("pile_up", case), outcome, background)
        yield f"{case}, no signal: {best['verdict']}, global p {best['global_p']:.2g}"
        for count in counts:
            key = "pile_up", case, count
            runs = study.each(
                key, 9, _injection, background, signal, calibration, count, SearchConfig()
            )
            yield f"{case}, {count} events: median Z {runs.z.median():.1f}"


def _measured(study, signal, calibration, level, run):
    rng, strength = np.random.default_rng(run), Strength.of(signal, study.small(0), SearchConfig())
    is_drawn = rng.permutation(len(signal)) < rng.poisson(mean := level * strength.events)
    events = study.small(run).injected(signal.take(is_drawn))
    excess = Excess(events, _best(events, strength, calibration)[1])
    values, others = excess.measured("mjj", run), signal.take(~is_drawn)
    due = mean * len(excess.tagged(others)) / len(others)
    jets = (estimate_mode(m, signal.weight, rng)[0] for m in np.sort(signal.jet_masses, axis=1).T)
    truth = dict(zip(("mjj", "light_mass", "heavy_mass"), (strength.peak, *jets), strict=True))
    offsets = {name: values[f"{name}_gev"] / peak - 1 for name, peak in truth.items()}
    return offsets | {"pull": (values["events"] - due) / values["events_error"]}


def measurement(study):
    """the masses and counts that are reported for injections into 100,000 events"""
    calibration = study.calibration("small", lambda: study.small(0))
    for name, level in study.wanted("rnd1:1.2", "four_prong:1.2", "ttbar:3"):
        arguments = study, study.events(name), calibration, level
        runs = study.each(("measurement", name, level), 10, _measured, *arguments)
        yield (
            f"{name}: largest offsets {runs.drop(columns='pull').abs().max().round(3).to_dict()}; "
            f"the count's error covers in {(runs.pull.abs() < 1).sum()} of {len(runs)}"
        )


def _limits(study, name):
    signal, background = study.events(name), study.small(10)
    found = InjectionScan(SearchInputs(None, background, SearchConfig(), signal=signal), 1, None)
    choices = (
        found.best(0.3 * Strength.of(signal, background, SearchConfig()).events),
        found.inclusive(),
    )
    return [max(found.calculator(own, ERRORS).expected(), own.injected) for own in choices]


def limits(study):
    """expected limits in 100,000 events, from the search and from all events"""
    for name, _ in study.wanted(*REACH, "qq"):
        ours, plain = study.once(("limits", name), _limits, study, name)
        yield f"{name}: {ours:.0f} events against {plain:.0f}, a gain of {plain / ours:.2g}"
