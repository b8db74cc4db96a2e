# The dijet study of docs/results.md: 10 x 50 BDTs only where the paper makes its claims.
#   snakemake --cores N --sdm conda --configfile config/simulated.yaml config/examples/reduced.yaml
dijet:
  reduced:
    ensembles: 3
    members: {bdt: 15, mlp: 4}
    except_sb_percent: [0.5, 0.63]
