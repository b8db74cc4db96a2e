"""The bump hunt: counts in bins of mass go in, and p-values come out.

It knows no events and no jets. `scan.py` runs it on one histogram.
"""
