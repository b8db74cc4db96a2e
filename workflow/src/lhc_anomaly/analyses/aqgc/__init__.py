"""The search for anomalous quartic gauge couplings."""
