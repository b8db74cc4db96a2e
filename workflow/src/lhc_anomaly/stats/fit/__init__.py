"""Minimisation of the binned Poisson likelihood."""
