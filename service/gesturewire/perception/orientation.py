"""Notices a picture that is sideways or upside down, by looking for a face in turned copies of it."""

import math
from typing import NamedTuple

from gesturewire.arrays import Pixels
from gesturewire.perception.face_network import Face, FaceNetwork
from gesturewire.regions import Region

_TURNS = 90, 270, 180
_SURE_SCORE = 0.7
_MAX_ROLL = math.radians(50)
_CLOSE_UP_WIDTHS = 4.0
_PROBE_EVERY_MS = 1500.0
_FORGET_AFTER_MS = 10_000.0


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
    return score > _SURE_SCORE and abs(roll) < _MAX_ROLL


def _shows_a_face(network: FaceNetwork, picture: Pixels, turn: int) -> bool:
    """True when the turned picture has a face that a close-up confirms, and that is less clear without the turn."""

    def clearest(centre: complex, across: complex) -> Face | None:
        faces = network.find_faces([(picture, Region(centre, across))])[0]
        return next((face for face in faces if is_upright(face.score, face.roll)), None)

    (height, width), direction = picture.shape[:2], (-1j) ** (turn // 90)
    if not (face := clearest(complex(width, height) / 2, max(width, height) * direction)):
        return False
    centre, side = face.centre * height, _CLOSE_UP_WIDTHS * face.width * height
    turned, unturned = clearest(centre, side * direction), clearest(centre, side)
    return turned is not None and (unturned is None or unturned.score < turned.score - 0.1)
