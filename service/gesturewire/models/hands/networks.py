"""MediaPipe's palm detector and landmark network: pixels and regions in, hands out.

The sizes, anchors and margins are those the networks were trained with.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from gesturewire.arrays import Floats, Pixels, Points
from gesturewire.models.hands.regions import Region, across_for
from gesturewire.models.hands.tracker_weights import LANDMARK_NETWORK, PALM_NETWORK
from gesturewire.models.runtimes import Runtime

View = tuple[Pixels, Region]

_PALM_INPUT = 192
_LANDMARK_INPUT = 224
_MIN_PALM_SCORE = 0.3  # lenient, because the landmark network has the last word
_MAX_PALMS = 4
_WELL_LIT, _MAX_GAIN = 210, 5.0
_PALM_AND_LOWER_JOINTS = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]


@dataclass(frozen=True, slots=True)
class Palm:
    region: Region
    """Where to look for the whole hand."""
    score: float


@dataclass(frozen=True, slots=True)
class Hand:
    points: Points
    """MediaPipe's 21 landmarks, in pixels."""
    presence: float
    handedness: float
    """From -1, surely a left hand, to 1, surely a right one."""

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
    def __init__(self, runtime: Runtime, folder: Path) -> None:
        self._palms = runtime.load_tflite(folder / PALM_NETWORK)
        self._landmarks = runtime.load_tflite(folder / LANDMARK_NETWORK)

    def find_palms(self, views: Sequence[View]) -> list[list[Palm]]:
        if not views:
            return []
        crops = _crops(views, _PALM_INPUT, cv2.BORDER_CONSTANT)
        boxes, logits = self._palms(crops)
        return [_decode_palms(boxes[i], logits[i, :, 0], region) for i, (_, region) in enumerate(views)]

    def find_landmarks(self, views: Sequence[View]) -> list[Hand]:
        if not views:
            return []
        crops = _crops(views, _LANDMARK_INPUT, cv2.BORDER_REPLICATE)
        xyz, presence, right_handed, _ = self._landmarks(crops)
        points = xyz[:, 0::3] + 1j * xyz[:, 1::3]
        return [
            Hand(region.to_frame(points[i], _LANDMARK_INPUT), presence[i].item(), 2 * right_handed[i].item() - 1)
            for i, (_, region) in enumerate(views)
        ]


def _crops(views: Sequence[View], size: int, border: int) -> Pixels:
    return np.stack([_brightened(region.crop(frame, size, border)) for frame, region in views])


def _brightened(crop: Pixels) -> Pixels:
    """The networks miss hands in dim pictures that they find once the exposure is put right."""
    sample = np.sort(crop[::8, ::8], axis=None)
    gain = min(_WELL_LIT / (int(sample[-len(sample) // 30]) + 1), _MAX_GAIN)
    return np.asarray(cv2.convertScaleAbs(crop, alpha=gain)) if gain > 1 else crop


def _anchors(cells: int, per_cell: int) -> Points:
    centres = (np.arange(cells) + 0.5) * _PALM_INPUT / cells
    return np.repeat((centres[None, :] + 1j * centres[:, None]).ravel(), per_cell)


_ANCHORS = np.concatenate([_anchors(24, 2), _anchors(12, 6)])


def _decode_palms(boxes: Floats, logits: Floats, searched: Region) -> list[Palm]:
    likely = logits > np.log(_MIN_PALM_SCORE / (1 - _MIN_PALM_SCORE))
    scores, boxes = 1 / (1 + np.exp(-logits[likely])), boxes[likely]
    sides = boxes[:, 2:4].max(axis=1)
    # The box's centre, the wrist and the middle knuckle.
    points = boxes[:, [0, 4, 8]] + 1j * boxes[:, [1, 5, 9]] + _ANCHORS[likely, None]
    palms: list[Palm] = []
    while scores.any() and len(palms) < _MAX_PALMS:
        best = scores.argmax()
        weights = scores * (np.abs(points[:, 0] - points[best, 0]) <= abs(sides[best]) / 2)
        centre, wrist, knuckle = searched.to_frame(np.average(points, axis=0, weights=weights), _PALM_INPUT)
        across = across_for(knuckle - wrist) * np.average(sides, weights=weights) * searched.side / _PALM_INPUT
        palms.append(Palm(Region(complex(centre - 0.5j * across), complex(2.6 * across)), float(scores[best])))
        scores = scores - weights
    return palms
