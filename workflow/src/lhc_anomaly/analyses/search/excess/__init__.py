"""Measurement of the largest excess: its yield, its mass and its stability over run periods."""
