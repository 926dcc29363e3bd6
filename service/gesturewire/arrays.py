"""Names for the kinds of array that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
"""RGB, height x width x 3, or a batch of those."""

Array = Any
"""A runtime's own kind: a numpy array, or a torch tensor on its device."""

Floats = NDArray[np.floating]
Integers = NDArray[np.integer]

Points = NDArray[np.complexfloating]
"""Image points as x + iy, y down, so that turning and scaling are one multiplication."""

Depths = NDArray[np.uint16]
"""Distances in any unit, height x width, with 0 where the sensor has no reading."""
