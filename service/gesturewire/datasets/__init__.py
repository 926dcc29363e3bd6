"""Labelled clips, in every layout that `train` and `evaluate` read."""
