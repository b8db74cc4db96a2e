"""Pseudo-data, pseudo-experiments and the bias test of the background functions."""
