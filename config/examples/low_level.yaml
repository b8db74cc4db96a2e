# The paper's two low-level methods, as the dashed curves of Figs 2 to 4 and in the scorecard.
# Our own small networks stand in for them. They need PyTorch: see docs/networks.md.
#   snakemake dijet --cores N --configfile config/examples/low_level.yaml
dijet:
  extra_curves: [particles@network, particles@pretrained_network]
