"""The table of classifiers: scikit-learn estimators, set up by the config section of their name."""

CLASSIFIERS = {
    "bdt": "lhc_anomaly.learn.bdt.Bdt",
    "mlp": "lhc_anomaly.learn.mlp.Mlp",
    "recommended": "lhc_anomaly.learn.recommended.Recommended",
    "pretrained": "lhc_anomaly.learn.pretrained.classifier.Pretrained",
    "network": "lhc_anomaly.learn.networks.estimators.Network",
    "pretrained_network": "lhc_anomaly.learn.networks.estimators.PretrainedNetwork",
}
# These take the feature set `particles` and no other, and need PyTorch.
NETWORKS = ("network", "pretrained_network")
# These learned from labelled simulation beforehand, and figures say so.
WITH_PRIOR = ("pretrained", "pretrained_network")
