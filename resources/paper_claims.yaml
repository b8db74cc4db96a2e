# The numbers that the two papers state. A claim is `about`, `above` or `below` its number.
# `key` names our value (see claims.py of each analysis); without one it is only quoted.

dijet:
  - {claim: "Background events in the signal region", about: 731000, tolerance: 0.02, key: background_found}
  - {claim: "Signal events in the signal region, R&D1", about: 75000, tolerance: 0.02, key: signal_found}
  - {claim: "Variance in 4 modes, R&D1 [%]", about: 60, tolerance: 0.1, key: variance rnd1 4}
  - {claim: "Variance in 4 modes, R&D2 [%]", about: 60, tolerance: 0.1, key: variance rnd2 4}
  - {claim: "Variance in 100 modes, R&D1 [%]", above: 95, key: variance rnd1 100}
  - {claim: "Variance in 100 modes, R&D2 [%]", above: 95, key: variance rnd2 100}
  - {claim: "Max SI of ot5, R&D1 at 0.5%", above: 25, key: si rnd1 0.5 ot5}
  - {claim: "The same with per-jet modes", above: 25, key: si rnd1 0.5 ot5_per_jet}
  - {claim: "Max SI of ot5 over baseline, R&D1 at 0.5% (abstract: nearly 2)", about: 1.65, key: si rnd1 0.5 ot5 baseline}
  - {claim: "The same with per-jet modes", about: 1.65, key: si rnd1 0.5 ot5_per_jet baseline}
  - {claim: "Max SI of ot5 over baseline, R&D2 at 0.63%", above: 1, key: si rnd2 0.63 ot5 baseline}
  - {claim: "Saturation: ot6 over ot3, R&D1 at 0.63%", about: 1, key: si rnd1 0.63 ot6 ot3}
  - {claim: "Many modes hurt: ot100 over ot5, R&D1 at 0.5%", below: 1, key: si rnd1 0.5 ot100 ot5}
  - {claim: "Max SI of baseline, R&D1 at 0.63%", about: 18, key: si rnd1 0.63 baseline}
  - {claim: "Max SI of masses and 4 modes, R&D1 at 0.63%", about: 18, key: si rnd1 0.63 ot4_masses}
  - {claim: "Max SI of tau21 and 4 modes, R&D1 at 0.63%", about: 12, key: si rnd1 0.63 ot4_tau21}
  - {claim: "Max SI of ot100, R&D1 at 10%", about: 33, key: si rnd1 10 ot100}
  - {claim: "Max SI of ot100 over ot5, R&D1 at 10%", about: 1.2, key: si rnd1 10 ot100 ot5}
  - {claim: "Max SI of ot100 over baseline, R&D1 at 10%", about: 1.8, key: si rnd1 10 ot100 baseline}
  - {claim: "Max SI of ot100, R&D2 at 10%", about: 32, key: si rnd2 10 ot100}
  - {claim: "Max SI of ot100 over baseline, R&D2 at 10%", above: 2, key: si rnd2 10 ot100 baseline}
  # The paper's full phase space and OmniLearn, for which our own two networks stand in.
  - {claim: "Max SI of full phase space (our network), R&D1 at 10%", about: 50, key: si rnd1 10 particles@network}
  - {claim: "Max SI of OmniLearn (our pretrained_network), R&D1 at 10%", about: 50, key: si rnd1 10 particles@pretrained_network}
  - {claim: "Ten times better under 0.5%: ot5 over network, R&D1 at 0.3%", above: 10, key: si rnd1 0.3 ot5 particles@network}
  - {claim: "The same with per-jet modes", above: 10, key: si rnd1 0.3 ot5_per_jet particles@network}
  - {claim: "Ten times better under 0.5%: ot5 over pretrained_network, R&D1 at 0.3%", above: 10, key: si rnd1 0.3 ot5 particles@pretrained_network}
  - {claim: "The same with per-jet modes", above: 10, key: si rnd1 0.3 ot5_per_jet particles@pretrained_network}
  - {claim: "Ahead up to 1.6%: ot5 over network, R&D1 at 1%", above: 1, key: si rnd1 1 ot5 particles@network}
  - {claim: "Level at 1.6%: ot5 over network, R&D1", about: 1, key: si rnd1 1.6 ot5 particles@network}
  - {claim: "Ahead up to 0.7%: ot5 over pretrained_network, R&D1 at 0.63%", above: 1, key: si rnd1 0.63 ot5 particles@pretrained_network}
  - {claim: "The same with per-jet modes", above: 1, key: si rnd1 0.63 ot5_per_jet particles@pretrained_network}
  - {claim: "Behind above 0.7%: ot5 over pretrained_network, R&D1 at 1%", below: 1, key: si rnd1 1 ot5 particles@pretrained_network}
  - {claim: "Pre-training helps: pretrained_network over network, R&D1 at 1%", above: 1, key: si rnd1 1 particles@pretrained_network particles@network}
  - {claim: "Best with ample signal: network over ot5, R&D1 at 10%", above: 1, key: si rnd1 10 particles@network ot5}
  - {claim: "Best with ample signal: pretrained_network over ot5, R&D1 at 10%", above: 1, key: si rnd1 10 particles@pretrained_network ot5}
  - {claim: "Transport is exact: largest relative gap to POT's cost, on a sample of this run's jets", below: 0.000001, key: transport gap}

# Stated in the optimal-transport paper's text, for the public files.
quoted_max_si:
  - {signal: rnd1, sb_percent: 10.0, max_si: 50.0, features: "Full phase space, OmniLearn (quoted)"}

# The keys under `aqgc` in the configuration that a claim is made `at`.
aqgc_settings:
  - &mixture {signal_events: 50, b_tag_efficiency: 0.77, pool_events: {sm: 37390, ttbar: 52500}}
  - &forest {<<: *mixture, trees: 2000}
  - &limit {<<: *forest, luminosity_fb: 137.1}
  - &V0 {alpha: {V0: 0.013}}
  - &V1 {alpha: {V1: 0.021}}
  - &V2 {alpha: {V2: 0.38}}
  - &V3 {alpha: {V3: 1.69}}
  - &V4 {alpha: {V4: 0.97}}

aqgc:
  - {claim: "Table 1: upper end for alpha0 [TeV^-2]", about: 0.013, tolerance: 0.05, key: constraint V0}
  - {claim: "Table 1: upper end for alpha1 [TeV^-2]", about: 0.021, tolerance: 0.05, key: constraint V1}
  - {claim: "Table 1: upper end for alpha2 [TeV^-4]", about: 0.38, tolerance: 0.05, key: constraint V2}
  - {claim: "Table 1: upper end for alpha3 [TeV^-4]", about: 1.69, tolerance: 0.05, key: constraint V3}
  - {claim: "Table 1: upper end for alpha4 [TeV^-4]", about: 0.97, tolerance: 0.05, key: constraint V4}
  - {claim: "Cross section of V0 [fb]", about: 0.91, tolerance: 0.25, key: cross section V0, at: *V0}
  - {claim: "Cross section of V1 [fb]", about: 0.16, tolerance: 0.25, key: cross section V1, at: *V1}
  - {claim: "Cross section of V2 [fb]", about: 0.26, tolerance: 0.25, key: cross section V2, at: *V2}
  - {claim: "Cross section of V3 [fb]", about: 0.41, tolerance: 0.25, key: cross section V3, at: *V3}
  - {claim: "Cross section of V4 [fb]", about: 0.20, tolerance: 0.25, key: cross section V4, at: *V4}
  - {claim: "Cross section of the SM [fb]", about: 306.6, tolerance: 0.25, key: cross section sm}
  - {claim: "Cross section of ttbar [fb]", about: 430.5, tolerance: 0.25, key: cross section ttbar, at: {b_tag_efficiency: 0.77}}
  - {claim: "Events in the V0 mixture", about: 40550, tolerance: 0.25, key: mixture V0, at: {<<: [*mixture, *V0]}}
  - {claim: "Events in the V3 mixture", about: 89940, tolerance: 0.25, key: mixture V3, at: {<<: [*mixture, *V3]}}
  - {claim: "Relative error of a mean path length [%] (0.4 to 1.4)", about: 1, tolerance: 0.5, key: path length error, at: {<<: [*forest, *V0]}}
  - {claim: "Signal share above a score of 0.6, V0", about: 0.5, tolerance: 0.5, key: purity V0, at: {<<: [*forest, *V0]}}
  - {claim: "Signal share above a score of 0.6, V3", about: 0.5, tolerance: 0.5, key: purity V3, at: {<<: [*forest, *V3]}}
  - {claim: "S-hat of the forest, V0, the paper's procedure", about: 0.630, key: forest V0, at: {<<: [*forest, *V0]}}
  - {claim: "S-hat of the forest, V3, the paper's procedure", about: 0.425, key: forest V3, at: {<<: [*forest, *V3]}}
  - {claim: "Best threshold, V0", about: 0.617, tolerance: 0.1, key: threshold V0, at: {<<: [*forest, *V0]}}
  - {claim: "Best threshold, V3", about: 0.642, tolerance: 0.1, key: threshold V3, at: {<<: [*forest, *V3]}}
  - {claim: "S-hat of the cuts, V0", about: 0.691, key: cuts V0, at: {<<: [*mixture, *V0]}}
  - {claim: "S-hat of the cuts, V3", about: 0.341, key: cuts V3, at: {<<: [*mixture, *V3]}}
  - {claim: "Largest shift of a background score, V0", below: 0.075, key: shift V0, at: {<<: [*forest, *V0]}}
  - {claim: "Largest shift of a background score, V3", below: 0.065, key: shift V3, at: {<<: [*forest, *V3]}}
  - {claim: "Limit on alpha0 [TeV^-2], the paper's procedure", about: 0.0058, key: limit V0, at: {<<: [*limit, *V0]}}
  - {claim: "Significance at the limit on alpha0", about: 2.58, key: significance at limit V0, at: {<<: [*limit, *V0]}}
  - {claim: "Limit on alpha3 [TeV^-4], the paper's procedure", about: 1.07, key: limit V3, at: {<<: [*limit, *V3]}}

# The 95% intervals on f / Lambda^4, in TeV^-4, that the isolation-forest paper quotes in Table 1.
measured_operators:
  - {operator: M2, f_low: -2.8, f_high: 2.8}
  - {operator: M5, f_low: -8.3, f_high: 8.3}
  - {operator: T5, f_low: -0.5, f_high: 0.5}
  - {operator: T7, f_low: -1.91, f_high: 2.12}
  - {operator: T6, f_low: -1.23, f_high: 1.26}
