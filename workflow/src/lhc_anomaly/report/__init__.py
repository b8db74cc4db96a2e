"""Pages, scorecards, provenance and the look of the figures."""
