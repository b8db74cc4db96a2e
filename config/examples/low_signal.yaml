# The recommended recipe beside tau56 at low signal, for every signal card, on top of simulated.yaml:
#   snakemake results/simulated/dijet/max_si.parquet --cores N --sdm conda \
#       --configfile config/simulated.yaml config/examples/low_signal.yaml
samples:
  wide: {files: ["simulated:two_prong_wide"]}
  four_prong: {files: ["simulated:four_prong"]}
  ttbar: {files: ["simulated:ttbar"]}
  qw: {files: ["simulated:qw"]}
  dark: {files: ["simulated:dark"]}
  qq: {files: ["simulated:qq"]}

simulation:
  dijet:
    two_prong_wide: {events: 16000}

bdt: {members: 20}

dijet:
  signals: [two_prong, three_prong, wide, four_prong, ttbar, qw, dark, qq]
  signal_definitions:
    two_prong: {sample: two_prong, prongs: 2}
    three_prong: {sample: three_prong, prongs: 3}
    wide: {sample: wide, prongs: 2}
    four_prong: {sample: four_prong, prongs: 3}
    ttbar: {sample: ttbar, prongs: 3}
    qw: {sample: qw, prongs: 2}
    dark: {sample: dark, prongs: 3}
    qq: {sample: qq, prongs: 2}
  sizes: {b2: 1400}
  sb_percent: [0.03, 0.1, 0.3, 0.63]
  ensembles: 3
  features: [tau56, recommended]
  mlp_features: []
  ablation: {with tau21: [], with masses: [], alone: []}
