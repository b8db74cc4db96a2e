"""What jobs run on: fingerprints, kernels, logs, seeds, whole files and downloads."""
