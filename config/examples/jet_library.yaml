# The library of jets that the pre-trained taggers are made from. It takes half a core-hour.
#   snakemake taggers --cores 8 --sdm conda --configfile config/examples/jet_library.yaml
study: jet_library

jets: {trigger_gev: 400}

pretrained:
  library:
    background: [quark, gluon]
    any_mass: {two_prong: prongs2, three_prong: prongs3, four_prong: prongs4, six_prong: prongs6}
    own_mass: {top: top, dark: dark, quark: quark}

# Each kind at high pT, at low pT, and at high pT with pile-up.
samples:
  prongs2: {files: ["simulated:prongs2_hard", "simulated:prongs2_soft", "pile_up:prongs2_more"]}
  prongs3: {files: ["simulated:prongs3_hard", "simulated:prongs3_soft", "pile_up:prongs3_more"]}
  prongs4: {files: ["simulated:prongs4_hard", "simulated:prongs4_soft", "pile_up:prongs4_more"]}
  prongs6: {files: ["simulated:prongs6_hard", "simulated:prongs6_soft", "pile_up:prongs6_more"]}
  top: {files: ["simulated:top_hard", "simulated:top_soft", "pile_up:top_more"]}
  dark: {files: ["simulated:dark_hard", "simulated:dark_soft", "pile_up:dark_more"]}
  quark: {files: ["simulated:quark_hard", "simulated:quark_soft", "pile_up:quark_more"]}
  gluon: {files: ["simulated:gluon_hard", "simulated:gluon_soft", "pile_up:gluon_more"]}

simulation:
  chunk_events: 16000
  dijet:
    prongs2_hard: {card: any_mass_two_prong, events: 11000, pt_hat_gev: [1100, 3000], masses_gev: [800]}
    prongs2_soft: {card: any_mass_two_prong, events: 4000, pt_hat_gev: [450, 1100], masses_gev: [300]}
    prongs2_more: {card: any_mass_two_prong, events: 4000, pt_hat_gev: [900, 3000], masses_gev: [700]}
    prongs3_hard: {card: any_mass_three_prong, events: 9000, pt_hat_gev: [1100, 3000], masses_gev: [800]}
    prongs3_soft: {card: any_mass_three_prong, events: 3000, pt_hat_gev: [450, 1100], masses_gev: [300]}
    prongs3_more: {card: any_mass_three_prong, events: 3000, pt_hat_gev: [900, 3000], masses_gev: [700]}
    prongs4_hard: {card: any_mass_four_prong, events: 8000, pt_hat_gev: [1100, 3000], masses_gev: [800]}
    prongs4_soft: {card: any_mass_four_prong, events: 3000, pt_hat_gev: [450, 1100], masses_gev: [300]}
    prongs4_more: {card: any_mass_four_prong, events: 3000, pt_hat_gev: [900, 3000], masses_gev: [700]}
    prongs6_hard: {card: any_mass_six_prong, events: 6000, pt_hat_gev: [1100, 3000], masses_gev: [800]}
    prongs6_soft: {card: any_mass_six_prong, events: 2000, pt_hat_gev: [450, 1100], masses_gev: [300]}
    prongs6_more: {card: any_mass_six_prong, events: 2000, pt_hat_gev: [900, 3000], masses_gev: [700]}
    top_hard: {card: top_jets, events: 4000, pt_hat_gev: [1100, 3000]}
    top_soft: {card: top_jets, events: 2000, pt_hat_gev: [450, 1100]}
    top_more: {card: top_jets, events: 2000, pt_hat_gev: [900, 3000]}
    dark_hard: {card: dark, events: 5000, masses_gev: [3800]}
    dark_soft: {card: dark, events: 2000, masses_gev: [1600]}
    dark_more: {card: dark, events: 2000, masses_gev: [2800]}
    quark_hard: {card: quark_jets, events: 32000, pt_hat_gev: [1100, 3000]}
    quark_soft: {card: quark_jets, events: 7000, pt_hat_gev: [450, 1100]}
    quark_more: {card: quark_jets, events: 9000, pt_hat_gev: [900, 3000]}
    gluon_hard: {card: gluon_jets, events: 28000, pt_hat_gev: [1100, 3000]}
    gluon_soft: {card: gluon_jets, events: 7000, pt_hat_gev: [450, 1100]}
    gluon_more: {card: gluon_jets, events: 8000, pt_hat_gev: [900, 3000]}
