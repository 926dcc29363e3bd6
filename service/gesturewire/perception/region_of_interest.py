"""The part of a frame that a stream looks at, and the way back from places in it to the client's own picture."""

from typing import NamedTuple, TypeVar

import numpy as np

from gesturewire.arrays import Depths, Floats, Pixels, Points

Picture = TypeVar("Picture", bound=Pixels | Depths)


class RegionOfInterest(NamedTuple):
    """In fractions of the upright frame as the client sends it, which may be mirrored."""

    mirrored: bool
    x: float = 0
    y: float = 0
    width: float = 1
    height: float = 1

    def cut_out(self, unmirrored: Picture) -> Picture:
        """The region's pixels, which are at least one row and one column."""
        rows, columns = unmirrored.shape[:2]
        x = max(1 - self.x - self.width, 0) if self.mirrored else self.x
        top, left = min(round(self.y * rows), rows - 1), min(round(x * columns), columns - 1)
        bottom, right = top + max(round(self.height * rows), 1), left + max(round(self.width * columns), 1)
        return np.ascontiguousarray(unmirrored[top:bottom, left:right])  # type: ignore[return-value]

    def to_client(self, places: Points, aspect: float) -> Floats:
        """Places in the region's heights, as (x, y) fractions of the client's frame. `aspect` is the region's."""
        across = 1 - places.real / aspect if self.mirrored else places.real / aspect
        return np.array([self.x + across * self.width, self.y + places.imag * self.height]).T
