# The two papers, in full. Every key is explained in config/README.md.
# Put your changes in a file of your own and pass it with --configfile.
study: paper
label: ""
seed: 0
chunk_mb: 500

data_folder: data
downloads:
  events_anomalydetection_v2.h5:
    url: https://zenodo.org/records/6466204/files/events_anomalydetection_v2.h5
    md5: 629789d55813be3860781b084ae7f1de
    bytes: 2908260409
  events_anomalydetection_Z_XY_qqq.h5:
    url: https://zenodo.org/records/6466204/files/events_anomalydetection_Z_XY_qqq.h5
    md5: 54e123a86143b668f9cb76905152a124
    bytes: 235488994
  events_anomalydetection_qcd_extra_inneronly_4vecs_and_features.h5:
    url: https://zenodo.org/records/8370758/files/events_anomalydetection_qcd_extra_inneronly_4vecs_and_features.h5
    md5: eecb8e30ef4efaa91e9530600370b54c
    bytes: 2665142971

samples:
  main:
    files: ["public:events_anomalydetection_v2.h5"]
  three_prong:
    files: ["public:events_anomalydetection_Z_XY_qqq.h5"]
  extra:
    files: ["public:events_anomalydetection_qcd_extra_inneronly_4vecs_and_features.h5"]

jets:
  radius: 1.0
  trigger_gev: 1200
  order: mass
  max_eta: null
  max_delta_eta: null
  cuts: {}
  triggers: []
  id: null

nanoaod:
  electrons: {pt: [10, null], eta: [-2.5, 2.5], cutBased: [2, null]}
  muons: {pt: [10, null], eta: [-2.4, 2.4], looseId: [1, 1], pfRelIso04_all: [null, 0.25]}
  jets: {pt: [20, null]}
  overlap_delta_r: 0.4
  jet_id: tight
  b_tagger: null
  event_filters: [goodVertices, globalSuperTightHalo2016Filter, HBHENoiseFilter, HBHENoiseIsoFilter,
    EcalDeadCellTriggerPrimitiveFilter, BadPFMuonFilter, BadPFMuonDzFilter, hfNoisyHitsFilter,
    eeBadScFilter, ecalBadCalibFilter]

embedding:
  grid: [10, 10]
  points: null
  weights: null

blocks: {}

feature_sets:
  baseline: [masses, ratios]
  ot<k>: [masses, ratios, ot<k>]
  ot<k>_per_jet: [masses, ratios, ot<k>_per_jet]
  tau56: [masses, taus]
  ot<k>_tau21: [tau21, ot<k>]
  ot<k>_masses: [masses, ot<k>]
  ot<k>_alone: [ot<k>]
  masses: [masses]
  recommended: [shapes]

bdt:
  members: 50
  leaves: 31
  learning_rate: 0.1
  min_leaf_events: 20
  max_rounds: 200
  patience: 10

mlp:
  members: 10
  layers: [64, 64, 64]
  learning_rate: 0.001
  batch_size: 128
  max_epochs: 100
  patience: 10

recommended:
  candidates: 24
  jet_mass: null

pretrained:
  taggers: bundled
  library: {background: [], any_mass: {}, own_mass: {}}

classifiers: {}

dijet:
  signal_region_gev: [3300, 3700]
  reference_sample: extra
  background_sample: main
  signals: [rnd1, rnd2]
  signal_definitions:
    rnd1: {sample: main, prongs: 2, title: "R&D1, 2-prong"}
    rnd2: {sample: three_prong, prongs: 3, title: "R&D2, 3-prong"}
  sizes: {a1: 272858, a2: 121352, b1: 340000, b2: 20000}
  sb_percent: [0.2, 0.3, 0.4, 0.5, 0.63, 0.7, 0.8, 1, 1.2, 1.4, 1.6, 10]
  curves_sb_percent: 0.63
  ensembles: 10
  reduced: null
  features: [baseline, ot3, ot4, ot5, ot6, ot100, ot5_per_jet, tau56, recommended]
  mlp_features: [baseline, ot3, ot4, ot5, ot6, ot100]
  ablation:
    with tau21: [ot3_tau21, ot4_tau21, ot5_tau21, ot6_tau21]
    with masses: [ot3_masses, ot4_masses, ot5_masses, ot6_masses]
    alone: [ot3_alone, ot4_alone, ot5_alone, ot6_alone]

aqgc:
  source: bundled
  files: {}
  backgrounds: null
  vertices: [V0, V1, V2, V3, V4]
  signals: []
  alpha: {V0: 0.013, V1: 0.021, V2: 0.38, V3: 1.69, V4: 0.97}
  pool_events: {sm: 37390, ttbar: 52500, vertex: 1000}
  signal_events: 50
  b_tag_efficiency: 0.77
  b_veto: medium
  luminosity_fb: 137.1
  background_uncertainty: 0.2
  ww_cutoffs_gev: [1500, 2000, 2500, 3000, 4000, 5000, 7000]
  trees: 2000
  draws: 8
  draw_trees: 150

search:
  sample: null
  variable: null
  resolution: null
  range_gev: [null, null]
  reference: sidebands
  features: recommended
  jet_mass: null
  classifier: auto
  members: 10
  folds: 5
  centres_gev: null
  tag: null
  toys: 500
  calibration_sample: null
  blind: false
  control_delta_eta: [1.3, 2.5]
  control_cuts: {}
  collision_energy_gev: 13000
  luminosity_fb: null
  top_events: 100
  trials: {runs: 10, events: 100000, signal_sample: null, signal_events: [], signal_runs: 5, bias_toys: 200}

limits:
  signals: []
  grid: {masses_gev: [], card: two_prong, daughters_gev: [500, 100], events: 10000}
  draws: 3
  uncertainties: {luminosity: 0.02, efficiency: 0.05, jet_energy_scale: 0.01, jet_mass_scale: 0.02}
  theory: {}

outliers:
  sample: null
  attributes: baseline
  trees: 1000
  top_events: 100

figures:
  style: ROOT
  experiment: ""
  status: ""
  header: true
  names: {}

simulation:
  chunk_events: 40000
  sm_chunk_events: 5000
  environments: {}
  pile_up_collisions: 30
  aqgc_events: {sm: 170000, ttbar: 240000, vertex: 5000}
  aqgc_weighted_events: {sm: 24000, ttbar: 30000, ew: 8000, vertex: 4000}
  dijet:
    qcd_signal_region: {card: qcd_signal_region, events: 2000000, mjj_gev: [3300, 3700]}
    qcd_spectrum: {card: qcd_spectrum, events: 360000}
    top_pairs: {card: top_pairs, events: 10000}
    boson_and_jet: {card: boson_and_jet, events: 40000}
    minimum_bias: {card: minimum_bias, events: 20000}
    two_prong: {card: two_prong, events: 30000, masses_gev: [3500, 500, 100]}
    three_prong: {card: three_prong, events: 20000, masses_gev: [3500, 500, 100]}
    two_prong_wide: {card: two_prong_wide, events: 5000, masses_gev: [3500, 500, 100]}
    four_prong: {card: four_prong, events: 12000, masses_gev: [3500, 300]}
    ttbar: {card: ttbar, events: 12000, masses_gev: [3500]}
    qw: {card: qw, events: 12000, masses_gev: [3500]}
    dark: {card: dark, events: 12000, masses_gev: [3500]}
    qq: {card: qq, events: 12000, masses_gev: [3500]}
