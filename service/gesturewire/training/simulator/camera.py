"""A simulated pinhole camera, placed at random between arm's length and the far side of a room."""

import numpy as np

from gesturewire.arrays import Floats, Points
from gesturewire.training.simulator.rng import Rng


class Camera:
    def __init__(self, rng: Rng) -> None:
        self.aspect = rng.weighted({16 / 9: 5, 4 / 3: 3, 9 / 16: 1, 3 / 4: 0.7, 1.0: 0.3})
        self.distance = rng.log(0.5, 1.1) if rng.chance(0.7) else rng.log(1.1, 3.2)
        self._focal = rng(1.0, 1.55) * min(self.aspect, 1) ** 0.8
        height = self.distance / self._focal
        # People frame their face, between the middle and the top of the picture.
        face_above_centre = rng(-0.08, 0.3) if height < 1 else rng(0.1, 0.38)
        self._centre = complex(rng.about(0.1) * height * self.aspect, -0.2 + face_above_centre * height)
        self._tilt = np.exp(1j * rng.about(0.06))

    def project(self, points: Floats) -> Points:
        """Project points in metres to image coordinates, in frame heights from the top left corner."""
        offset = points[..., 0] + 1j * points[..., 1] - self._centre
        return np.asarray(offset * self.scale(points[..., 2]) * self._tilt + complex(self.aspect, 1) / 2)

    def scale(self, z: Floats) -> Floats:
        """The length of a metre in the image, in frame heights, at depth `z`."""
        return np.asarray(self._focal / np.maximum(self.distance + z, 0.2))

    def view(self, z: float) -> tuple[float, float, float, float]:
        """The left, right, top and bottom of the field of view at depth `z`, in metres."""
        half, centre = 0.5 / float(self.scale(np.array(z))), self._centre
        return (
            centre.real - half * self.aspect,
            centre.real + half * self.aspect,
            centre.imag - half,
            centre.imag + half,
        )
