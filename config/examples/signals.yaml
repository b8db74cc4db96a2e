# The search on a million generated QCD events, with limits on a signal from each card:
#   snakemake limits search_trials --cores N --sdm conda --configfile config/examples/signals.yaml
study: signals

samples:
  qcd: {files: ["simulated:qcd_spectrum"]}
  rnd1: {files: ["simulated:two_prong"]}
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
    two_prong: {events: 12000}
    three_prong: {events: 12000}
    heavier: {card: two_prong, events: 5000, masses_gev: [3823, 732, 378]}

search:
  sample: qcd
  luminosity_fb: 385 # what these events correspond to

limits:
  signals: [rnd1, rnd2, four_prong, heavier, wide, ttbar, qw, dark, qq]
