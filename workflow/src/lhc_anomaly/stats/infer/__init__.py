"""Inference from fitted likelihoods: tail probabilities, the look-elsewhere effect and CLs."""
