"""The numbers that govern a bump hunt.

Lengths are in units of the narrowest resonance's width, and likelihoods are -2 ln L. A number is
marked as derived, as a convention, or as tuned, and then with what it was tuned on.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class FitSettings:
    # Derived: bins and tested masses this far apart lose under 2% of a significance.
    step: float = 4 / 7
    # Tuned on simulated W' -> XY: the share of a resonance that loses mass to radiation, and
    # how much it loses on average.
    tail_share: float = 0.35
    tail_length: float = 16 / 7
    # Convention: the least sidebands of a tested mass. The lower one also holds the tail.
    sideband_below: float = 20 / 7
    sideband_above: float = 1.5
    # Convention: Akaike's criterion.
    parameter_penalty: float = 2
    # Derived: a function that bends over less than this could absorb a resonance.
    length_per_parameter: float = 2.5
    length_per_knot: float = 8  # in widths of the broadest resonance
    # Tuned on simulated QCD: the length over which a tag's efficiency may bend, the prior on its
    # slope in units of that bending, and the length of the turn-on of heavy jets.
    gp_length: float = 80 / 7
    slope_width: float = 5
    threshold_length: float = 40 / 7
    # Convention: the p-value below which a fit does not describe the data.
    least_fit_p: float = 0.001
    # Convention: the fewest events and filled bins in a fit, and events in a last cluster.
    fewest_events: int = 200
    fewest_bins: int = 6
    fewest_in_cluster: int = 3


@dataclass(frozen=True)
class RivalSettings:
    # Tuned on spectra drawn with turn-ons, steps, dips and resonances. A resonance must lead its
    # best rival by `least_lead` to be a peak, and stays below 5 sigma until its lead is decisive:
    # a share of its own gain, kept between two bounds.
    least_lead: float = 3
    decisive_share: float = 0.07
    decisive_lead: tuple[float, float] = (11, 16)
    # Tuned alike: where no resonance fits well, Z^2 is at most the lead over this share.
    lead_share: float = 0.2
    # Derived: the gains in likelihood that chance gives a spectrum about once in a hundred times.
    peak_gain: float = 14
    distortion_gain: float = 20
    # Convention: a turn-on costs only the first bins, so less will do.
    turn_on_gain: float = 10
    # Derived: above this gain, the data can tell a resonance's shape from the tested ones.
    large_peak_gain: float = 30
    # Convention: the share of the misfit that a peak must remove if it does not fit well either.
    least_explained: float = 0.9
    # Tuned on simulated QCD: the prior on the logarithm of a step in a tag's efficiency.
    efficiency_step: float = 0.7
    # Convention: a step in all events is free up to this factor, and has that prior beyond it.
    # Without any limit, a cluster beyond all other events would pass for a prescale.
    usual_prescale: float = 30
    # Convention: a distortion that is wider than this share of the range is part of the function.
    widest_share: float = 0.15
    # Convention: the least share of the events that lies above a turn-on.
    least_plateau: float = 0.01


FIT, RIVALS = FitSettings(), RivalSettings()
