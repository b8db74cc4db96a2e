"""The optimal-transport paper: sets, injection, evaluation, claims and plots."""
