"""One frame of one stream, and where in it something moved."""

import numpy as np
from numpy.typing import NDArray

from gesturewire.arrays import Floats, Pixels
from gesturewire.models.hands.motion import CELLS, MAP_SIZE
from gesturewire.models.regions import Region


class Scene:
    def __init__(self, pixels: Pixels, change: Floats, elapsed_ms: float) -> None:
        self.pixels, self.change, self.elapsed_ms = pixels, change, elapsed_ms
        self._height, self._width = pixels.shape[:2]
        self._longer_side = max(self._width, self._height)
        self._cells = CELLS.real * self._width + 1j * CELLS.imag * self._height

    def whole(self) -> Region:
        return Region(complex(self._width, self._height) / 2, self._longer_side)

    def cells_near(self, region: Region, reach: float) -> NDArray[np.bool]:
        """The map's cells within `reach` sides of a region's centre."""
        return np.asarray(np.abs(self._cells - region.centre) <= max(reach * region.side, self._longer_side / MAP_SIZE))

    def activity(self, region: Region) -> float:
        """How much changed, from 0 to 1, where the region's hand is."""
        inside = self.change[self.cells_near(region, reach=0.35)]
        return float(inside.mean()) if inside.size else 0.0

    def around(self, motion: Floats) -> Region:
        """A square about some of the motion, kept inside the frame."""
        centre = complex(np.average(self._cells, weights=motion))
        spread = np.sqrt(np.average(np.abs(self._cells - centre) ** 2, weights=motion))
        side = float(np.clip(5 * spread, 0.6 * min(self._width, self._height), self._longer_side))

        def kept_inside(position: float, length: int) -> float:
            return length / 2 if side >= length else min(max(position, side / 2), length - side / 2)

        return Region(complex(kept_inside(centre.real, self._width), kept_inside(centre.imag, self._height)), side)
