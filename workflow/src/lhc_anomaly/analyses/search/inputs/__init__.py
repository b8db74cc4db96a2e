"""Conversion of files, data frames and histograms to the samples of a search."""
