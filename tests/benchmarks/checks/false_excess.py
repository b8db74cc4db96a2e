"""Is anything but a resonance ever called an excess?"""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.special import ndtr
from scipy.stats import kstest

import distortions
from checks.study import MILLIONS, outcome
from lhc_anomaly import search
from lhc_anomaly.analyses.search.channels.jets import RankedJets
from lhc_anomaly.analyses.search.channels.pairs import IndependentJets
from lhc_anomaly.analyses.search.channels.two_jets import build_learned_group
from lhc_anomaly.analyses.search.config import Learner, SearchConfig
from lhc_anomaly.analyses.search.inputs.samples import SearchInputs
from lhc_anomaly.analyses.search.pipeline import build_saved_tag
from lhc_anomaly.analyses.search.scan.runner import run_scan
from lhc_anomaly.analyses.search.scan.significance import compute_p_values
from lhc_anomaly.analyses.search.scan.state import initialise_scan
from lhc_anomaly.analyses.search.validation.pseudo_experiments import draw_disjoint_sample
from lhc_anomaly.learn.bdt import Bdt
from lhc_anomaly.learn.ensemble import Ensemble
from lhc_anomaly.learn.pairs.hints import ANY_MASS
from lhc_anomaly.learn.pairs.mixture import PEAK, Candidate, Tilt
from lhc_anomaly.stats.bump_hunt.screening import screen_spectra

SIZES = (10**5, 10**6, 10**7)


def summary(runs):
    counts = runs.verdict.value_counts()
    z = runs.global_z.where(runs.verdict == "excess", runs.global_z.clip(upper=3))
    return (
        f"{len(runs)} runs: {counts.get('excess', 0)} above 3 sigma, {(z >= 5).sum()} above 5, "
        f"largest {z.max():.1f}; {counts.get('not tested', 0)} not tested"
    )


def uniformity(runs):
    p = runs.global_p.dropna()
    return (
        f"{summary(runs)}; median global p {p.median():.2f}, {(p < 0.05).sum()} below 0.05, "
        f"Kolmogorov-Smirnov p {kstest(p, 'uniform').pvalue:.2g}"
    )


def searched(data, **options):
    result = search(data, **options)
    best = result.excess.reindex([0]).iloc[0]
    return {"verdict": result.verdict, "global_z": best.global_z, "global_p": best.global_p}


def _spectrum(kind, events, run):
    rng = np.random.default_rng([events, run])
    if kind == "resonance":
        histogram, _, z = distortions.with_resonance(events, rng)
        return searched(histogram, toys=100, seed=run) | {"plain_z": z}
    return searched(distortions.distorted(kind, events, rng), toys=100, seed=run)


def spectra(study):
    """histograms with a turn-on, a step, a prescale, a dip, a resonance or nothing"""
    for kind in ("resonance", "none", *distortions.DISTORTIONS):
        each = [study.each(("spectra", kind, n), 300, _spectrum, kind, n) for n in SIZES]
        for events, runs in zip(SIZES, each, strict=True):
            if kind == "resonance":
                runs = runs[runs.plain_z >= 6]
            yield f"{kind}, {events:,} events, {(uniformity if kind == 'none' else summary)(runs)}"


def background(study):
    """the whole search on QCD, tops and bosons: 20 samples of 100,000 and two of a million"""
    runs = study.each(
        ("background",), 20, lambda run: outcome(study.small(run), SearchConfig(seed=run))
    )
    yield f"100,000 events, {uniformity(runs)}"
    for number in range(min(len(runs) // 10, 2)):
        best = study.once(("million", number), lambda k: outcome(study.million(k)), number)
        yield f"a million events: {best['verdict']}, global p {best['global_p']:.2g}"


def _distorted(study, kind, run):
    rng, events = np.random.default_rng(run), study.million(0).thinned(300_000)
    place = distortions.log_uniform(rng, 1500, 2300)
    if kind == "tops and bosons":  # all that there are, which is 5 to 10 times too many
        events = study.events(MILLIONS[run % 2]).draw(250_000, rng, "")
        events = events.injected(study.events("top_pairs")).injected(study.events("boson_and_jet"))
        return outcome(events, SearchConfig(seed=run))
    if kind in ("sentinel", "jump"):
        shape, features = rng.integers(1, 12), events.features.copy()
        for jet in (0, 1):
            column, above = features[:, 12 * jet + shape], events.pt[:, jet] > place
            column[above] = -1 if kind == "sentinel" else column[above] * (0.8, 1.2)[run % 2]
        return outcome(replace(events, features=features), SearchConfig(seed=run))
    distance = np.log(events.mass / (2.2 * place))
    kept = {
        "turn-on": ndtr((events.pt.max(axis=1) - 0.8 * place) / rng.uniform(30, 150)),
        "step": np.where(distance < 0, rng.uniform(0.7, 0.95), 1),
        "prescale": np.where(events.pt.max(axis=1) < place, rng.uniform(0.05, 0.5), 1),
        "dip": 1 - rng.uniform(0.1, 0.4) * np.exp(-((distance / rng.uniform(0.02, 0.06)) ** 2) / 2),
    }[kind]
    return outcome(events.take(rng.random(len(events)) < kept), SearchConfig(seed=run))


def distorted_events(study):
    """all channels on 250,000 events, with flaws in the trigger or a feature, or many tops"""
    for kind in ("turn-on", "step", "prescale", "dip", "sentinel", "jump", "tops and bosons"):
        yield f"{kind}, {summary(study.each(('events', kind), 3, _distorted, study, kind))}"


def _heavy_tags(events):
    """Fix tags of one of the heaviest jets and any partner, and give their Z at each mass."""
    scope = initialise_scan(replace(events, names=(), per_jet=False), SearchConfig()).scope
    bins = scope.all_bins[max(scope.start - 5, 0) :]
    independent = IndependentJets.fit(RankedJets.fit(events, bins), events)
    jets = independent.of(events)[1]
    tilt, masses, found = cache(partial(Tilt, jets)), scope.masses[scope.masses < 5000], []
    for band in range(2, ANY_MASS, 5):
        thetas = np.zeros((2, 2 * jets.shapes.shape[1] + len(PEAK)))
        thetas[:, : len(PEAK)] = PEAK, (1.6, 1)  # the heavier one leans to the top of the last band
        bands = band, ANY_MASS - 1
        start = np.r_[np.log(3e-4), thetas.ravel()]
        candidate = Candidate(bands, (tilt(bands[0]), tilt(bands[1])), start)
        family = build_learned_group(events, independent, candidate, bins, masses, scope.resolution)
        shapes = family.shape(masses[:, None], np.array(scope.resolution.widths))
        z = screen_spectra(family.counts(events), family.background(events), np.vstack(shapes)).z[0]
        found.append({"tag": family.names[0], "z": z.reshape(len(masses), -1).max(axis=1)})
    return {"masses": masses, "tags": found}


def heavy_jets(study):
    """fixed tags with one of the heaviest jets, in both millions together"""
    found = study.once(("heavy",), lambda: _heavy_tags(study.million(0).injected(study.million(1))))
    near = abs(np.log(np.divide(found["masses"], 4000))) < 0.05
    z = np.array([tag["z"] for tag in found["tags"]])
    for tag, own in zip(found["tags"], z, strict=True):
        yield f"{tag['tag']}: largest Z {own[near].max():.1f} near 4 TeV, {own.max():.1f} anywhere"
    yield f"mean Z near 4 TeV {z[:, near].mean():.2f}"


def _classifier(study, run):
    events = study.small(run // 4).take(slice(run % 4, None, 4))
    columns = [0, 9, 12, 21]  # each jet's mass and tau21
    names = tuple(events.names[k] for k in columns)
    events = replace(events, features=events.features[:, columns], names=names)
    method = SearchConfig(learner=Learner(Ensemble(Bdt(), 2), 5, None), seed=run)
    table = compute_p_values(run_scan(events, method)).query("channel == 'classifier'")
    return {"z": table.local_z.tolist(), "global_z": table.global_z.max()}


def classifier(study):
    """local p-values of the BDTs' channel, on disjoint samples of 25,000"""
    runs = study.each(("classifier",), 40, _classifier, study)
    z = np.concatenate(runs.z)
    shares = ", ".join(f"{(z > k).mean():.2g} above {k} ({ndtr(-k):.2g} due)" for k in (1, 2, 3))
    yield f"{len(z)} tests in {len(runs)} runs: {shares}; at most {runs.global_z.max():.1f} global"


def _confirmed(study, tag, run):
    events = draw_disjoint_sample(study.million(0), 50_000, run, seed=1)
    return outcome(events, SearchConfig(tag=tag))


def saved_tag(study):
    """a tag that was learned on rnd1, in 200 samples of 50,000 without it"""
    signal = study.events("rnd1").draw(300, np.random.default_rng(0), "")
    setup = SearchInputs(None, study.events("qcd_small").injected(signal), SearchConfig())
    near = replace(setup.method, centres_gev=[3450], toys=0)
    best = min(run_scan(setup.data, near).best.values(), key=lambda test: test.log_bonferroni_p)
    runs = study.each(("saved_tag",), 200, _confirmed, study, build_saved_tag(best, setup))
    yield f"{best.name}, {uniformity(runs)}"


def _dimuons(injected, run):
    frame = distortions.dimuons(np.random.default_rng(run), 60_000, injected)
    return searched(frame, variable="m_mumu", resolution=0.015, features=list(frame)[1:], toys=100)


def dimuons(study):
    """the channel for an event's features, on a toy of 60,000 dimuons"""
    z = study.each(("dimuons", 60), 5, _dimuons, 60, fixed=True).global_z
    yield f"with 60 signal events, median global Z {z.median():.1f}"
    yield f"without them, {uniformity(study.each(('dimuons', 0), 200, _dimuons, 0))}"


def _drell_yan(tables, injected, run):
    data = tables["drell_yan"].sample(5000, random_state=run)
    frame = pd.concat([data, tables["z_prime"].sample(injected, random_state=run)])
    return searched(frame, variable="m_mumu", resolution=0.02, features=list(frame)[1:5], toys=100)


def drell_yan(study):
    """the same on draws of 5,000 from Pythia's Drell-Yan, which drell_yan.py generates"""
    folder = study.folder_of_events
    tables = {name: pd.read_csv(folder / f"{name}.csv") for name in ("drell_yan", "z_prime")}
    for count in (30, 60):
        z = study.each(("drell_yan", count), 5, _drell_yan, tables, count, fixed=True).global_z
        yield f"with {count} Z' events, median global Z {z.median():.1f}"
    yield f"without them, {uniformity(study.each(('drell_yan', 0), 200, _drell_yan, tables, 0))}"
