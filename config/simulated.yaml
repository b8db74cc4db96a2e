# The dijet reproduction at the paper's sizes, on events from our own cards, with no download:
#   snakemake --cores N --sdm conda --configfile config/simulated.yaml
study: simulated

samples:
  main: {files: ["simulated:qcd_spectrum", "simulated:qcd_narrow"]}
  two_prong: {files: ["simulated:two_prong"]}
  three_prong: {files: ["simulated:three_prong"]}

simulation:
  dijet:
    qcd_spectrum: {events: 2320000}
    qcd_narrow: {card: qcd_narrow, events: 1160000, mjj_gev: [3300, 3700]}
    two_prong: {events: 80000}
    three_prong: {events: 80000}

dijet:
  reference_sample: main
  signal_definitions:
    rnd1: {sample: two_prong}
