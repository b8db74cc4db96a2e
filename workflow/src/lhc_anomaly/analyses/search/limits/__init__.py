"""Exclusion limits, discovery reach, systematic variations and the pyhf workspace."""
