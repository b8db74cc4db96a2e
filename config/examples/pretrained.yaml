# The benchmark at signals too small to learn from, with and without pre-trained taggers.
dijet:
  sb_percent: [0.03]
  curves_sb_percent: 0.03
  features: [recommended, recommended@pretrained]
  mlp_features: []
  ablation: {with tau21: [], with masses: [], alone: []}
