"""Names for the kinds of array that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
"""An RGB image, height x width x 3, or a batch of them."""

Array = Any
"""A numpy array of any type."""

Floats = NDArray[np.floating]
Integers = NDArray[np.integer]

Points = NDArray[np.complexfloating]
"""Image points as x + iy, with y down, so that rotating and scaling are one multiplication."""

Depths = NDArray[np.uint16]
"""Distances in any unit, height x width, with 0 where the sensor has no reading."""
