"""Names for the kinds of array that pass between modules."""

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
"""RGB, height x width x 3, or a batch of those."""

Floats = NDArray[np.floating]
Integers = NDArray[np.integer]

Points = NDArray[np.complexfloating]
"""Image points as x + iy, y down, so that turning and scaling are one multiplication."""
