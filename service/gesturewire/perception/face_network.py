"""MediaPipe's full-range face detector. A face is only a place and a size: nobody is identified."""

import cmath
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gesturewire.arrays import Floats
from gesturewire.backends import Backend, NetworkSpec
from gesturewire.perception.nms import weighted_nms
from gesturewire.perception.tracker_weights import FACE_NETWORK
from gesturewire.regions import Crop, Region

_INPUT, _STRIDE = 192, 4
FACE_SPEC = NetworkSpec(FACE_NETWORK, _INPUT, black=-1, occasional=True)

_MIN_SCORE = 0.5
_MAX_FACES = 8
_CELL_CENTRES = np.arange(_STRIDE / 2, _INPUT, _STRIDE)
_ANCHORS = (_CELL_CENTRES[None, :] + 1j * _CELL_CENTRES[:, None]).ravel()


class Face(NamedTuple):
    centre: complex
    width: float
    score: float
    turn: float
    """How far the nose is from the middle of the ears, over their distance. It is 0 when facing the camera."""
    roll: float
    """The clockwise tilt of the line of the eyes in the searched region, in radians."""


class FaceNetwork:
    def __init__(self, backend: Backend, folder: Path) -> None:
        self._network = backend.load_tflite(folder, FACE_SPEC)

    def find_faces(self, crops: Sequence[Crop]) -> list[list[Face]]:
        """The faces in each crop, likeliest first, in heights of that crop's frame."""
        if not crops:
            return []
        boxes, logits = self._network(crops)
        return [_decode(boxes[i], logits[i, :, 0], region, len(frame)) for i, (frame, region) in enumerate(crops)]


def _decode(boxes: Floats, logits: Floats, searched: Region, frame_height: int) -> list[Face]:
    """Merges overlapping boxes by weighted non-maximum suppression (NMS)."""
    likely = logits > np.log(_MIN_SCORE / (1 - _MIN_SCORE))
    scores, boxes = 1 / (1 + np.exp(-logits[likely])), boxes[likely]
    centres, widths = boxes[:, 0] + 1j * boxes[:, 1] + _ANCHORS[likely], np.abs(boxes[:, 2])
    faces: list[Face] = []
    for score, shares in islice(weighted_nms(scores, centres, 0.6 * widths), _MAX_FACES):
        centre = complex(searched.to_frame(shares @ centres, _INPUT))
        width = float(shares @ widths) * searched.side / _INPUT
        keypoints = (shares @ (boxes[:, 4::2] + 1j * boxes[:, 5::2])).tolist()
        one_eye, other_eye, nose, _, one_ear, other_ear = keypoints
        roll = cmath.phase(other_eye - one_eye)
        # The turn is measured along the line of the eyes, so that a tilted head does not pass for a turned one.
        off_centre, ear_to_ear = (
            (span * cmath.exp(-1j * roll)).real for span in (nose - (one_ear + other_ear) / 2, one_ear - other_ear)
        )
        turn = abs(off_centre) / (abs(ear_to_ear) + 1e-6)
        faces.append(Face(centre / frame_height, width / frame_height, score, turn, roll))
    return faces
