"""MediaPipe's palm detector and landmark network: pixels and regions in, hands out.

The sizes, anchors and margins are those the networks were trained with.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np

from gesturewire.arrays import Floats, Points
from gesturewire.backends import Backend, NetworkSpec
from gesturewire.perception.nms import weighted_nms
from gesturewire.perception.optical_flow import FlowPatch, flow_between
from gesturewire.perception.tracker_weights import LANDMARK_NETWORK, PALM_NETWORK
from gesturewire.regions import Crop, Region, across_for

PALM_INPUTS = CLOSE_INPUT, WIDE_INPUT = 128, 192
"""The palm detector is fully convolutional, so a close-up can be smaller than the 192 pixels it was trained at."""

_LANDMARK_INPUT = 224
PALM_SPECS = [NetworkSpec(PALM_NETWORK, size, occasional=True) for size in PALM_INPUTS]
LANDMARK_SPEC = NetworkSpec(LANDMARK_NETWORK, _LANDMARK_INPUT, extend_edges=True)

_MIN_PALM_SCORE = 0.3  # This is lenient, because the landmark network checks each palm afterwards.
_MAX_PALMS = 4
_PALM_AND_LOWER_JOINTS = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]


@dataclass(frozen=True, slots=True)
class Palm:
    region: Region
    """Where to look for the whole hand."""
    score: float


@dataclass(frozen=True, slots=True)
class Landmarks:
    """What the landmark network makes of one crop."""

    points: Points
    """MediaPipe's 21 landmarks, in pixels."""
    presence: float
    handedness: float
    """From -1, surely a left hand, to 1, surely a right one."""
    depths: Floats
    """Each landmark's distance behind the wrist, in the sides of the hand's region."""

    def moved_to(self, points: Points) -> "Landmarks":
        return Landmarks(points, self.presence, self.handedness, self.depths)

    def region(self) -> Region:
        """Where to look for this hand in the next frame."""
        knuckles = (self.points[5] + self.points[13]) / 4 + self.points[9] / 2
        across = across_for(complex(knuckles - self.points[0]))
        upright = self.points[_PALM_AND_LOWER_JOINTS] / across
        low = complex(upright.real.min(), upright.imag.min())
        extent = complex(upright.real.max(), upright.imag.max()) - low
        centre = low + extent / 2 - 0.1j * extent.imag
        return Region(centre * across, 2 * max(extent.real, extent.imag, 1.0) * across)


class HandNetworks:
    """The tracker's real sensors: the two networks, and optical flow."""

    take_patch, find_flow = staticmethod(FlowPatch.of), staticmethod(flow_between)

    def __init__(self, backend: Backend, folder: Path) -> None:
        self._palms = {spec.size: backend.load_tflite(folder, spec) for spec in PALM_SPECS}
        self._landmarks = backend.load_tflite(folder, LANDMARK_SPEC)

    def find_palms(self, crops: Sequence[Crop], size: int) -> list[list[Palm]]:
        if not crops:
            return []
        boxes, logits = self._palms[size](crops)
        return [_decode_palms(boxes[i], logits[i, :, 0], region, size) for i, (_, region) in enumerate(crops)]

    def find_landmarks(self, crops: Sequence[Crop]) -> list[Landmarks]:
        if not crops:
            return []
        xyz, presence, right_handed, _ = self._landmarks(crops)
        points = (xyz[:, 0::3] + 1j * xyz[:, 1::3]).astype(complex)
        depths, sides = xyz[:, 2::3] / _LANDMARK_INPUT, 2 * right_handed - 1
        return [
            Landmarks(region.to_frame(points[i], _LANDMARK_INPUT), presence[i].item(), sides[i].item(), depths[i])
            for i, (_, region) in enumerate(crops)
        ]


@cache
def _anchors(size: int) -> Points:
    layers = []
    for stride, per_cell in ((8, 2), (16, 6)):
        centres = np.arange(stride / 2, size, stride)
        layers.append(np.repeat((centres[None, :] + 1j * centres[:, None]).ravel(), per_cell))
    return np.concatenate(layers)


def _decode_palms(boxes: Floats, logits: Floats, searched: Region, size: int) -> list[Palm]:
    """Decode the detector's boxes, and merge overlapping ones by weighted non-maximum suppression (NMS)."""
    likely = logits > np.log(_MIN_PALM_SCORE / (1 - _MIN_PALM_SCORE))
    scores, boxes = 1 / (1 + np.exp(-logits[likely])), boxes[likely]
    sides = boxes[:, 2:4].max(axis=1)
    # The three points are the box's centre, the wrist and the middle knuckle.
    points = boxes[:, [0, 4, 8]] + 1j * boxes[:, [1, 5, 9]] + _anchors(size)[likely, None]
    palms: list[Palm] = []
    for score, shares in islice(weighted_nms(scores, points[:, 0], np.abs(sides) / 2), _MAX_PALMS):
        centre, wrist, knuckle = searched.to_frame(shares @ points, size)
        across = across_for(knuckle - wrist) * (shares @ sides) * searched.side / size
        palms.append(Palm(Region(complex(centre - 0.5j * across), complex(2.6 * across)), score))
    return palms
