# Both papers and a search on the bundled events, cut down to take under two minutes: one signal at
# two levels in the middle of the signal region, and one of the five vertices. With 4% of the paper's
# data, the dijet method needs a higher S/B to see the signal.
study: demo
label: Demo

samples:
  main: {files: ["bundled:dijet/qcd.parquet"]}
  two_prong: {files: ["bundled:dijet/two_prong.parquet"]}
  three_prong: {files: ["bundled:dijet/three_prong.parquet"]}
  spectrum: {files: ["bundled:search/spectrum.parquet"]}

bdt: {members: 5}
mlp: {members: 1}

dijet:
  reference_sample: main
  signals: [rnd1]
  signal_definitions:
    rnd1: {sample: two_prong, title: 2-prong}
    rnd2: {title: 3-prong}
  signal_region_gev: [3440, 3560]
  sizes: {a1: 5000, a2: 4500, b1: 5500, b2: 550}
  sb_percent: [3, 8]
  curves_sb_percent: 8
  ensembles: 3
  features: [baseline, ot5_per_jet]  # try adding ot5, tau56 or our own recipe, recommended
  mlp_features: [ot5]
  ablation: {with tau21: [], with masses: [ot4_masses], alone: []}

aqgc:
  # V0 comes from a raw Delphes file. Its cross section is the one that Pythia printed.
  files:
    V0: {files: ["bundled:aqgc/V0_delphes.root"], cross_section_fb: 1.586}
  vertices: [V0]
  pool_events: {sm: 15000, ttbar: 21000, vertex: 100}
  trees: 50
  draws: 3
  draw_trees: 25
  ww_cutoffs_gev: [2000, 3000, 5000]

# QCD over the full spectrum, with a resonance hidden in it.
search: {sample: spectrum, toys: 100}
outliers: {sample: spectrum, attributes: recommended, trees: 200}
