"""Measures a model's accuracy and delay on labelled footage."""
