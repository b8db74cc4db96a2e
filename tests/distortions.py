"""Toy spectra: dijets with the flaws of real ones, at random places and sizes, and dimuons."""

import numpy as np
import pandas as pd
from scipy.interpolate import PchipInterpolator
from scipy.special import expit, ndtr
from sklearn.linear_model import PoissonRegressor

EDGES = np.exp(np.arange(np.log(1000), np.log(12_000), 0.004))
MASS = np.sqrt(EDGES[:-1] * EDGES[1:])
# A trigger's efficiency in CMS's dijets of 2016, against ln(mass / the mass at half efficiency).
MEASURED = PchipInterpolator(
    np.log(np.arange(480, 1041, 80) / 690), [0.045, 0.129, 0.335, 0.598, 0.791, 0.919, 0.987, 1]
)
RISES = {
    "error function": ndtr,
    "logistic": lambda z: expit(1.7 * z),
    "Gompertz": lambda z: np.exp(-np.exp(-z.clip(min=-5))),
    "measured": lambda z: (
        MEASURED((0.2 * z).clip(-0.36, 0.41)) * np.exp(1.4 * (z + 1.8).clip(max=0))
    ),
}


def log_uniform(rng, low, high):
    return np.exp(rng.uniform(np.log(low), np.log(high)))


def smooth(rng):
    x = MASS / 13000
    power = rng.uniform(4, 6) + rng.uniform(0, 0.3) * np.log(x)
    return (1 - x) ** rng.uniform(6, 10) / x**power * np.diff(EDGES)


def distance(rng, low, high):
    """From a random place, in ln(mass)."""
    return np.log(MASS / log_uniform(rng, low, high))


def turn_on(rng):
    rise = list(RISES.values())[rng.integers(len(RISES))]
    return rise(distance(rng, 1050, 1700) / log_uniform(rng, 0.03, 0.2))


def step(rng):
    ratio = 1 + rng.choice([-1, 1]) * log_uniform(rng, 0.02, 0.4)
    return 1 + (ratio - 1) * ndtr(distance(rng, 1150, 3500) / log_uniform(rng, 0.002, 0.04))


def prescale(rng):
    """A trigger with a higher threshold takes over, sharply or as its own turn-on allows."""
    kept = 1 / log_uniform(rng, 2, 30)
    return kept + (1 - kept) * ndtr(distance(rng, 1200, 3000) / log_uniform(rng, 0.002, 0.08))


def dip(rng):
    z = distance(rng, 1150, 3500) / log_uniform(rng, 0.015, 0.08)
    return 1 - log_uniform(rng, 0.03, 0.5) * np.exp(-(z**2) / 2)


DISTORTIONS = {"turn-on": turn_on, "step": step, "prescale": prescale, "dip": dip}


def distorted(kind, events, rng):
    """Return counts and edges. The kind `none` is smooth."""
    mean = smooth(rng) * (DISTORTIONS[kind](rng) if kind != "none" else 1)
    return rng.poisson(events * mean / mean.sum()), EDGES


def with_resonance(events, rng):
    """Return counts and edges, a peak's mass, and its significance in a plain dijet fit."""
    background = smooth(rng)
    background *= events / background.sum()
    mass, width = log_uniform(rng, 1250, 4500), rng.uniform(0.03, 0.06)
    draws = width * rng.standard_normal(20_000)
    draws -= rng.exponential(0.08, len(draws)) * (rng.random(len(draws)) < rng.uniform(0.1, 0.4))
    peak = np.histogram(mass * np.exp(draws), EDGES)[0] / len(draws)
    size = rng.uniform(10, 25) / np.sqrt((peak**2 / (background + peak)).sum())
    x, mean = MASS / 13000, background + size * peak
    design = np.column_stack([np.log1p(-x), np.log(x), np.log(x) ** 2])
    plain = PoissonRegressor(alpha=0, solver="newton-cholesky", tol=1e-10)
    fitted = background * plain.fit(design, mean / background, background).predict(design)
    z = np.sqrt(2 * (mean * np.log(mean / fitted) - mean + fitted).sum())
    return (rng.poisson(mean), EDGES), mass, z


def dimuons(rng, events, injected):
    """A toy of dimuons, whose signal at 400 GeV has more jets, MET, HT and pT."""
    mass, jets = 100 * (1 - 0.9968 * rng.random(events)) ** -0.4, rng.poisson(0.9, events)
    common = [mass, jets, rng.gamma(2, 15, events), rng.gamma(1 + jets, 45)]
    common.append(rng.gamma(1.5, 20, events) * (mass / 100) ** 0.3)
    mass, jets = rng.normal(400, 6, injected), rng.poisson(3, injected)
    rare = [mass, jets, rng.gamma(6, 20, injected), rng.gamma(3 + jets, 60)]
    rare.append(rng.gamma(4, 30, injected))
    return pd.DataFrame(np.c_[common, rare].T, columns=["m_mumu", "n_jets", "met", "ht", "pt_mumu"])
