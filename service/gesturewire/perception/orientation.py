"""Notices a picture that is sideways or upside down, by looking for a face in turned copies of it."""

import math
from typing import NamedTuple

from gesturewire.arrays import Pixels
from gesturewire.perception.face_network import Face, FaceNetwork
from gesturewire.regions import Region

_TURNS = 90, 270, 180
_UPRIGHT_SCORE = 0.83  # The detector gives an upside-down face up to about 0.8, and takes it to be upright.
_TURNED_SCORE, _MARGIN = 0.75, 0.1
_MAX_ROLL, _MAX_TURNED_ROLL = math.radians(55), math.radians(30)
_CLOSE_UP_WIDTHS = 4.0
_PROBE_EVERY_MS = 1500.0
_FORGET_AFTER_MS = 5000.0


class Orientation(NamedTuple):
    rotation: int = 0
    """The clockwise turn, in degrees, that would make the picture upright."""
    probes: int = 0
    since_probe_ms: float = 0
    since_face_ms: float = 0

    def after(self, network: FaceNetwork, picture: Pixels, elapsed_ms: float, has_upright_face: bool) -> "Orientation":
        """The orientation after a frame. A new stream tries all three turns at once, one in each frame."""
        if has_upright_face:
            return Orientation(probes=len(_TURNS))
        later = self._replace(since_probe_ms=self.since_probe_ms + elapsed_ms)
        later = later._replace(since_face_ms=self.since_face_ms + elapsed_ms)
        if self.probes >= len(_TURNS) and later.since_probe_ms < _PROBE_EVERY_MS:
            return later
        turn = self.rotation or _TURNS[self.probes % len(_TURNS)]
        if _shows_a_face(network, picture, turn):
            return Orientation(turn, len(_TURNS))
        rotation = self.rotation if later.since_face_ms < _FORGET_AFTER_MS else 0
        return later._replace(rotation=rotation, probes=self.probes + 1, since_probe_ms=0)


def is_upright(score: float, roll: float) -> bool:
    return score > _UPRIGHT_SCORE and abs(roll) < _MAX_ROLL


def _shows_a_face(network: FaceNetwork, picture: Pixels, turn: int) -> bool:
    """True when the turned picture has a face that a close-up confirms, and that is less clear without the turn."""

    def clearest(centre: complex, across: complex, max_roll: float) -> Face | None:
        faces = network.find_faces([(picture, Region(centre, across))])[0]
        return next((face for face in faces if abs(face.roll) < max_roll), None)

    (height, width), direction = picture.shape[:2], (-1j) ** (turn // 90)
    face = clearest(complex(width, height) / 2, max(width, height) * direction, _MAX_TURNED_ROLL)
    if not face:
        return False
    centre, side = face.centre * height, _CLOSE_UP_WIDTHS * face.width * height
    turned, unturned = clearest(centre, side * direction, _MAX_TURNED_ROLL), clearest(centre, side, _MAX_ROLL)
    return turned is not None and turned.score > max(_TURNED_SCORE, unturned.score + _MARGIN if unturned else 0)
