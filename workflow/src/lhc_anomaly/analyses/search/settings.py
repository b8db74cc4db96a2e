"""The numbers that govern a search's channels, excesses and limits.

Lengths in ln(mass) are in units of the narrowest resonance's width. A number is marked as derived,
as a convention, or as tuned, and then with what it was tuned on.
"""

from dataclasses import asdict, dataclass
from typing import Any

from lhc_anomaly.stats.settings import FIT, RIVALS


@dataclass(frozen=True)
class ScanSettings:
    # Convention: the global significances of evidence and of a discovery.
    evidence: float = 3
    discovery: float = 5
    # Convention: the relative widths of a resonance, for two jets and for any other mass.
    dijet_widths: tuple[float, ...] = (0.035, 0.07)
    other_widths: tuple[float, ...] = (0.01, 0.02, 0.04)
    # Convention: screened tests that get a full fit, for each channel and mass.
    fitted: int = 2
    fewest_tagged: int = 3
    # Derived: Bonferroni's bound on the global p-value below which a tag could be evidence, and so
    # has to face its rivals.
    contested_p: float = 0.03
    # Derived: with more background than this beneath a peak, Wilks's theorem holds to 0.1 sigma.
    # Below it, so many toys give Z as well. Beyond `exact_up_to_z` it no longer matters.
    few_events: float = 20
    exact_toys: int = 400
    exact_up_to_z: float = 9
    # Convention: the significance above which a calibration sample's own peak is subtracted.
    spurious_z: float = 2.5
    # Derived: so many toys in the tail give a p-value to a tenth of itself.
    tail_toys: int = 200
    # Convention: toys of a mass alone cost next to nothing, so it gets this many times more.
    cheap_toys: int = 10


@dataclass(frozen=True)
class JetSettings:
    # Convention: in standard deviations, so that 1/81, 1/27, 1/9 and 1/3 of the jets pass.
    cuts: tuple[float, ...] = (2.25, 1.79, 1.22, 0.43)
    both_looser: float = 0.4  # each cut is, where both jets must pass it
    principal_components: int = 4
    # Tuned on simulated QCD: how far ln(efficiency) bends, for a band of mass, for a cut within
    # it, for a pair about its prediction, and for a pair of bands.
    band_amplitude: float = 0.7
    cut_amplitude: float = 0.12
    pair_amplitude: float = 0.25
    bands_amplitude: float = 1
    # Tuned alike: jets of mass m turn on by this times (m / lowest mJJ)^2 in ln(efficiency), and
    # a cut among them by a share of that.
    threshold_amplitude: float = 50
    cut_threshold_share: float = 0.1
    # Convention: weights in the trials, against 1 for all cuts in one band, or all learned pairs.
    band_weight: float = 0.05
    any_mass_weight: float = 8
    both_jets_weight: float = 0.15
    # Convention: the most events that quantiles are read from.
    ranked_events: int = 150_000
    most_jumps: int = 3  # in one shape
    # Convention: classes of pile-up that are ranked apart, and the fewest events in one.
    pile_up_classes: int = 5
    events_per_class: int = 2000


@dataclass(frozen=True)
class PairSettings:
    # Tuned on simulated QCD with the signals rnd1 and ttbar, as are all of these.
    hints: tuple[int, int] = (12, 96)  # the fewest and the most that are fitted in a range
    events_per_hint: int = 200
    normalising_jets: tuple[int, int] = (20_000, 60_000)  # one for five events, within these
    candidates: int = 16  # that are tested, but no more than half of the hints
    unchallenged: int = 3  # of those, which may describe the same events
    # Where a candidate's categories end, in units of its fitted events, or of the fewest.
    category_ends: tuple[float, ...] = (0.125, 0.25, 0.5, 1, 3)
    fewest_events: int = 8
    # A range to learn in has so many times the events in a window to either side of its mass, and
    # `range_step` times those of the next range.
    window: float = 12 / 7
    least_range: float = 5
    range_step: float = 2.5
    fewest_in_range: int = 200
    # Single jets predict the pairs through the turn-on, so the pairs' fit starts this far lower.
    reach: float = 20 / 7


@dataclass(frozen=True)
class PretrainedSettings:
    # Convention: the channel's trials go to picked pairs, to one jet of any mass, to one with the
    # mass of a known boson, and to kinds with a mass of their own.
    pair_weight: float = 0.55
    one_jet_weight: float = 0.15
    boson_weight: float = 0.1
    own_mass_weight: float = 0.2
    boson_masses: tuple[float, ...] = (80.4, 91.2, 125)
    near_boson: float = 0.05  # in ln(mass)
    # Convention: the pairs that are tested in a range share their trials by a power of their Bayes
    # factors. Those are capped, lest the standard model's top pairs take it all.
    pairs: int = 6
    tempering: float = 0.7
    most_evidence: float = 13
    # Convention: the shares of a signal at which one jet's categories end.
    efficiencies: tuple[float, ...] = (0.15, 0.3, 0.5, 0.7)
    # Tuned on simulated QCD with tops and bosons: how far ln(efficiency) bends, as for `JETS`.
    # A top tag holds real tops, whose spectrum is not QCD's.
    amplitude: float = 0.2
    top_amplitude: float = 0.5
    threshold_share: float = 0.3


@dataclass(frozen=True)
class FeatureSettings:
    # Convention: the shares of the events that a cut keeps, while that leaves `fewest_events`.
    shares: tuple[float, ...] = (0.1, 0.02, 0.004, 0.0008)
    fewest_events: int = 40
    # Convention: sums of more and more features are cut on, while there are no more than this.
    most_directions: int = 130
    # Derived: a trend that bends over less than this could follow a resonance.
    length_per_term: float = 12
    most_terms: int = 4
    # Convention: as for a band of jet mass.
    amplitude: float = 0.7


@dataclass(frozen=True)
class SculptingSettings:
    # Tuned on simulated dijets and dimuons: loose cuts by the fraction that passes, each with the
    # factor by which its efficiency may fall at some masses, and the significance of a deficit.
    tolerances: tuple[tuple[float, float], ...] = ((0.5, 1.1), (0.1, 1.3), (0.02, 1.6))
    deficit_z: float = 3.5
    # Tuned alike: the same factor for tight cuts, outside a peak's window in widths of a resonance.
    tail_tolerance: float = 2
    window: tuple[float, float] = (-2.5, 1.5)
    # Derived: the largest signal that all N events together may miss, in units of sqrt(N).
    hidden_signal: float = 5
    # Tuned alike: a feature is kinematic if its score, or the size of that, has this correlation
    # with the mass's rank. So is a jet's shape if its pT and mass leave only so much spread.
    max_correlations: tuple[float, float] = (0.3, 0.15)
    min_residual_spread: float = 0.6
    # Convention: a kinematic feature's quantile curves have a term for each such length, in widths
    # of the broadest resonance, within these bounds.
    length_per_term: float = 6
    term_counts: tuple[int, int] = (5, 7)
    # Convention: a peak is left out of those curves from this local significance and this ratio to
    # the expected count on, which it must reach although the curves have absorbed a part of it.
    peak_z: float = 4
    peak_ratio: float = 1.2
    # Convention: the weight in the trials of cuts on kinematic features, against 1 for the others.
    weight: float = 0.2
    # Convention: the rows that a test takes.
    min_tested_rows: int = 200
    max_tested_rows: int = 300_000


@dataclass(frozen=True)
class ClassifierSettings:
    # Convention: the window and its sidebands about a mass, and the masses that share a window.
    window: tuple[float, float] = (-13 / 7, 12 / 7)
    sidebands: tuple[float, float] = (-40 / 7, 60 / 7)
    spacing: float = 2
    fewest_events: int = 25  # in the window, and in its reference
    # Convention: the shares of the events at which the categories end.
    shares: tuple[float, ...] = (0.001, 0.003, 0.01, 0.03, 0.1)
    amplitude: float = 0.7
    # Tuned on simulated QCD: what is left of a classifier's liking for its own window.
    spurious_share: float = 0.05
    # Derived: the noise on each score, in units of its trend over half of the range.
    blur: float = 1


@dataclass(frozen=True)
class ExcessSettings:
    # Tuned on simulated signals: priors about the tested shape, on ln(width) and on the tail.
    width_prior: float = 0.3
    tail_prior: float = 0.12
    # Convention: the share of the best Z^2 down to which looser categories are shown too.
    kept_gain: float = 0.8
    # Convention: to either side of an excess, the events that it is compared with, and its peak.
    window: float = 16 / 7
    apart: float = 40 / 7  # for two excesses to be listed
    # Convention: the shift of a discriminating feature in deviations, and how many are listed.
    least_shift: float = 0.5
    most_features: int = 6


@dataclass(frozen=True)
class LimitSettings:
    # Convention: injections, from this S / sqrt(B) up in steps of sqrt(2).
    least_injection: float = 0.05
    injections: int = 21
    # Convention: S / sqrt(B) is counted in this window for two jets, and else to either side.
    dijet_window_gev: float = 400
    window: float = 1.6
    near: float = 8 / 7  # the masses about a signal's peak that are tested
    fewest_signal: int = 100
    # Derived: a function whose fit is worse by this, in -2 ln L, has no say in a 95% limit.
    envelope: float = 5


@dataclass(frozen=True)
class ReviewSettings:
    # Derived: toys that are refitted at once, in some tens of megabytes.
    toys_per_block: int = 250
    # Convention: pseudo-data take their jets' momenta from this far away in ln(mass), in units of
    # the narrowest and of the broadest resonance, whichever is more.
    mixing: tuple[float, float] = (4, 2)
    # Derived: they take their jets from as far in ln(mass) as a tag's efficiency may bend over.
    jet_mixing: float = 0.4
    # Convention: their spectrum cannot follow a resonance of this relative width or less.
    hidden_width: float = 0.06
    # Convention: the signal events, neighbours in mass, among which negative weights cancel.
    cell_events: int = 50
    # Derived: pyhf constrains each parameter of a shape. A prior that is 20 times wider than the
    # fit's error changes that error by 0.1%.
    widest_prior: float = 20
    # Derived: a parameter whose prior gives this share of its precision cannot move a limit.
    unseen_share: float = 0.999
    # Convention: the bias test's signals, in units of their error, and at every how many masses.
    injected_sigmas: tuple[float, ...] = (0, 2, 5)
    mass_stride: int = 5
    # Derived: with fewer events under the peak, a fitted yield is too far from Gaussian for a pull.
    fewest_under_peak: float = 25
    # Convention: the data reject a truth that is worse than the best one by this, in Akaike's
    # criterion.
    worst_truth: float = 10
    # Convention: the bias that passes, in units of the statistical error. It adds 12% to that.
    tolerated_bias: float = 0.5
    # Convention: the p-value below which periods are said to disagree.
    periods_p: float = 0.01


SCAN, JETS, PAIRS, FEATURES = ScanSettings(), JetSettings(), PairSettings(), FeatureSettings()
CLASSIFIER, EXCESS, LIMITS = ClassifierSettings(), ExcessSettings(), LimitSettings()
PRIOR, REVIEW, SCULPTING = PretrainedSettings(), ReviewSettings(), SculptingSettings()


def list_settings() -> dict[str, Any]:
    """List them for the provenance."""
    groups = FIT, RIVALS, SCAN, JETS, PAIRS, PRIOR, FEATURES, CLASSIFIER, EXCESS, LIMITS, REVIEW
    return {type(group).__name__: asdict(group) for group in (*groups, SCULPTING)}
