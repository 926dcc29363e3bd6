"""Weighted non-maximum suppression (NMS), which merges a detector's overlapping boxes into one for each object."""

from collections.abc import Iterator

import numpy as np

from gesturewire.arrays import Floats, Points


def weighted_nms(scores: Floats, centres: Points, radii: Floats) -> Iterator[tuple[float, Floats]]:
    """For each object, likeliest first, its best score and each box's share of its average.

    An object takes every remaining box whose centre is within the radius of its best one.
    """
    while scores.any():
        best = scores.argmax()
        weights = scores * (np.abs(centres - centres[best]) <= radii[best])
        yield float(scores[best]), weights / weights.sum()
        scores = scores - weights
