"""Do kinematic features, under any name, fake an excess or hide a real one?"""

import json
from functools import cache
from itertools import product

import numpy as np
import pandas as pd

from checks.false_excess import uniformity
from checks.study import ERRORS
from lhc_anomaly import search
from lhc_anomaly.analyses.search.inputs.frames import convert_to_sample
from lhc_anomaly.analyses.search.inputs.samples import SearchInputs
from lhc_anomaly.analyses.search.limits.table import compute_limits

FEATURE_SETS = {
    "dijets": (
        "met ht",
        "leading_pt second_pt separation",
        "met ht separation balance",
        "rapidity1 rapidity2 boost",
        "energy centrality rounded_ht",
        "mass_ratio mass_sum smeared_mass bounded",
    ),
    "dimuons": (
        "met lepton_ht",
        "pt1 pt2 delta_eta",
        "n_jets ht pt_mumu delta_eta",
        "eta1 eta2 met",
        "energy transverse_mass rounded_ht",
        "smeared_mass bounded met pt2",
    ),
}
JET_FEATURES = ["groomed_mass", "tau2_over_tau1", "energy", "momentum", "rapidity", "fraction"]
OPTIONS = {"dijets": {}, "dimuons": {"variable": "m_mumu", "resolution": 0.02}}
# With the number of disjoint samples of each size that a million events give, or fewer.
SIZES = {30_000: 10, 100_000: 6, 300_000: 2, 1_000_000: 1}
PEAKS_GEV = {"dijets": (3500, 4500), "dimuons": (250, 600)}


@cache
def read_events(directory, kind):
    """Shuffle the events, and add kinematic features and a MET that is independent of all else."""
    rng = np.random.default_rng(0)
    if kind == "dijets":
        frame = pd.read_parquet(directory / "qcd/recommended.parquet")
        mass, pt, eta = frame.mjj, frame[["jet1_pt", "jet2_pt"]], frame[["jet1_eta", "jet2_eta"]]
        frame["mass_sum"] = frame.jet1_mass + frame.jet2_mass
        frame["mass_ratio"] = frame.mass_sum / mass
        frame["ht"] = pt.sum(axis=1)
        for jet in ("jet1_", "jet2_"):
            frame[f"{jet}energy"] = frame[f"{jet}pt"] * np.cosh(frame[f"{jet}eta"])
            frame[f"{jet}momentum"] = frame[f"{jet}pt"] * rng.normal(1, 0.02, len(frame))
            frame[f"{jet}rapidity"] = frame[f"{jet}eta"]
            frame[f"{jet}fraction"] = frame[f"{jet}pt"] / mass
    else:
        frame = pd.read_csv(directory / "drell_yan.csv")
        mass, pt, eta = frame.m_mumu, frame[["pt1", "pt2"]], frame[["eta1", "eta2"]]
    pt, eta = pt.to_numpy(float), eta.to_numpy(float)
    met = rng.gamma(2, 15, len(frame))
    frame = frame.assign(
        met=met,
        lepton_ht=pt.sum(axis=1),
        rounded_ht=np.round(pt.sum(axis=1), -1),
        leading_pt=pt.max(axis=1),
        second_pt=pt.min(axis=1),
        balance=pt.min(axis=1) / pt.max(axis=1),
        rapidity1=eta[:, 0],
        rapidity2=eta[:, 1],
        separation=abs(eta[:, 0] - eta[:, 1]),
        boost=abs(eta.sum(axis=1)),
        energy=(pt * np.cosh(eta)).sum(axis=1),
        centrality=pt.sum(axis=1) / mass,
        transverse_mass=np.sqrt(2 * pt[:, 0] * met * (1 - np.cos(rng.uniform(0, np.pi, len(pt))))),
        smeared_mass=mass * rng.normal(1, 0.05, len(frame)),
        bounded=np.minimum(rng.exponential(0.4 * mass.median(), len(frame)), mass),
    )
    return frame.sample(frac=1, random_state=0)


def draw_events(study, kind, size, run):
    frame = read_events(study.folder_of_events, kind)
    return frame.iloc[(run * size + np.arange(min(size, len(frame)))) % len(frame)]


def run_search(frame, kind, features, **options):
    result = search(frame, features=features, toys=100, **OPTIONS[kind], **options)
    best = result.excess.reindex([0]).iloc[0][["global_z", "global_p", "centre_gev", "tag"]]
    return {"verdict": result.verdict, "left_out": result.facts["left_out_features"], **best}


def _search_background(study, kind, features, size, options, run):
    return run_search(draw_events(study, kind, size, run), kind, features, seed=run, **options)


def _collect_runs(study, name, kind, feature_sets, sizes, **options):
    return pd.concat(
        study.each(
            (name, kind, *features, size),
            run_count,
            _search_background,
            *(study, kind, features, size, options),
        )
        for size, run_count in sizes.items()
        for features in feature_sets
    )


def kinematic_features(study):
    """the channel `features` with twelve sets of kinematic features, in dijets and dimuons"""
    for kind in study.signals or FEATURE_SETS:
        feature_sets = [names.split() for names in FEATURE_SETS[kind]]
        yield f"{kind}, {uniformity(_collect_runs(study, 'kinematic', kind, feature_sets, SIZES))}"


def kinematic_classifier(study):
    """the same sets with BDTs"""
    for kind in study.signals or FEATURE_SETS:
        feature_sets = [names.split() for names in FEATURE_SETS[kind]]
        options = {"classifier": "bdt", "members": 2, "folds": 3}
        sizes = {30_000: 2, 300_000: 1}
        runs = _collect_runs(study, "kinematic_bdt", kind, feature_sets, sizes, **options)
        yield f"{kind}, {uniformity(runs)}"


def kinematic_jets(study):
    """the jet channels and BDTs, with each jet's momenta among its features under other names"""
    feature_sets = [JET_FEATURES, *(["groomed_mass", name] for name in JET_FEATURES[2:])]
    sizes = {30_000: 2, 300_000: 1}
    for name, options in {"jets": {}, "bdt": {"classifier": "bdt", "members": 2}}.items():
        runs = _collect_runs(study, f"kinematic_{name}", "dijets", feature_sets, sizes, **options)
        yield f"{name}, {uniformity(runs)}"


def _search_peak(study, kind, features, peak_gev, scale, run):
    """Give a high MET to events from the rest of the sample that form a peak."""
    frame = draw_events(study, kind, 100_000, run)
    pool = read_events(study.folder_of_events, kind).drop(frame.index)
    variable, width = ("mjj", 0.035) if kind == "dijets" else ("m_mumu", 0.02)
    mass = pool[variable]
    density = np.exp(-((np.log(mass / peak_gev) / width) ** 2) / 2)
    background_count = density.sum() * len(frame) / len(pool)
    count = round(scale * (15 + 0.55 * np.sqrt(background_count)))
    signal = pool.sample(count, weights=density, random_state=run)
    signal = signal.assign(met=np.random.default_rng(run).gamma(6, 25, count))
    frame = pd.concat([frame, signal])
    return {
        name: run_search(frame, kind, names, seed=run)["global_z"]
        for name, names in (("alone", ["met"]), ("together", ["met", *features]))
    }


def kinematic_reach(study):
    """a peak with high MET among 100,000 events, without and with kinematic features"""
    for kind in study.signals or FEATURE_SETS:
        for peak_gev, scale in product(PEAKS_GEV[kind], (1, 1.6)):
            for names in FEATURE_SETS[kind][:3]:
                features = [name for name in names.split() if name != "met"]
                key = "kinematic_reach", kind, *features, peak_gev, scale
                runs = study.each(key, 3, _search_peak, study, kind, features, peak_gev, scale)
                yield (
                    f"{kind} at {peak_gev} GeV, median Z {runs.alone.median():.1f} with met alone; "
                    f"with {', '.join(features)} {(runs.together / runs.alone).median():.0%} of it"
                )


def _set_limit(study, run):
    """The signal is central, as a decay is, so that a kinematic cut is the best one for it."""
    frame = draw_events(study, "dijets", 100_000, run)
    pool = read_events(study.folder_of_events, "dijets").drop(frame.index)
    peak_gev = (3400, 3800, 4400)[run % 3]
    density = np.exp(-((np.log(pool.mjj / peak_gev) / 0.035) ** 2) / 2) * pool.centrality**30
    signal = pool.sample(1000, weights=density, replace=True, random_state=run).drop_duplicates()
    features = ["met", "ht"]
    toys = search(frame, features=features, toys=100).tables["calibration"]
    samples = {
        k: convert_to_sample(v, k, "mjj", features)
        for k, v in dict(data=frame, signal=signal).items()
    }
    row = compute_limits(SearchInputs.from_samples(samples), toys, 1, 1, ERRORS).table.iloc[0]
    return json.loads(row.to_json())


def kinematic_limits(study):
    """limits from cuts on HT, in disjoint samples of 100,000 dijets"""
    rows = study.each(("kinematic_limits",), 10, _set_limit, study)
    is_inside = rows.observed_fb.between(rows.expected_low2_fb, rows.expected_high2_fb)
    ratio = (rows.observed_fb / rows.expected_fb).median()
    yield (
        f"{rows.tag.str.contains('ht').sum()} of {len(rows)} limits cut on ht, {is_inside.sum()} "
        f"lie in their 95% band; the median of observed over expected is {ratio:.2f}"
    )
