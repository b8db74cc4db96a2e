# The events that tests/benchmarks/validation.py checks the search on. They take five core-hours.
study: validation

search: {sample: qcd}

samples:
  qcd: {files: ["simulated:qcd_spectrum"]}
  qcd_again: {files: ["simulated:qcd_again"]}
  top_pairs: {files: ["simulated:top_pairs"]}
  boson_and_jet: {files: ["simulated:boson_and_jet"]}
  qcd_small: {files: ["simulated:qcd_small"]}
  qcd_small_pile_up: {files: ["pile_up:qcd_small"]}
  rnd1: {files: ["simulated:two_prong"]}
  rnd1_pile_up: {files: ["pile_up:two_prong"]}
  rnd2: {files: ["simulated:three_prong"]}
  four_prong: {files: ["simulated:four_prong"]}
  heavier: {files: ["simulated:heavier"]}
  wide: {files: ["simulated:two_prong_wide"]}
  ttbar: {files: ["simulated:ttbar"]}
  qw: {files: ["simulated:qw"]}
  dark: {files: ["simulated:dark"]}
  qq: {files: ["simulated:qq"]}

simulation:
  dijet:
    qcd_spectrum: {events: 1160000}
    qcd_again: {card: qcd_spectrum, events: 1160000}
    qcd_small: {card: qcd_spectrum, events: 235000}
    two_prong: {events: 12000}
    three_prong: {events: 12000}
    heavier: {card: two_prong, events: 5000, masses_gev: [3823, 732, 378]}
    dark: {events: 24000}
    qq: {events: 40000}
