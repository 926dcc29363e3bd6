"""Preprocessing, from a sensor's frame to an encoder's 8-bit input picture. Training and serving share this code."""

import cv2
import numpy as np

from gesturewire.arrays import Depths, Floats, Pixels
from gesturewire.models.spec import Input, InputKind

WORKING_SIDE = 320
ZERO = 128
"""The 8-bit level that stands for zero in a signed channel."""
VECTOR_CHANNELS = {InputKind.NORMALS: [0, 1], InputKind.FLOW: [0, 1], InputKind.COLOUR_AND_FLOW: [3, 4]}
"""The channels that hold a vector's x and y, which must be rotated when the picture is."""

_FLOW_GAIN = 800  # This is in 8-bit levels for each picture width, so moving a sixth of the width in a tick saturates.
_SMOOTHING = 1.5  # This is the sigma of the Gaussian blur on depth, in the encoder's pixels.
_DEPTH_GAIN = 45  # This is in 8-bit levels for each standard deviation of depth.


def channels(kind: InputKind) -> int:
    return 5 if kind is InputKind.COLOUR_AND_FLOW else 3


def shrink(frame: Pixels | Depths, wanted: Input) -> Pixels:
    """Convert a frame and resize all of it, whatever its shape. Flow needs two frames, so `with_flow` adds that."""
    if wanted.kind is InputKind.NORMALS:
        smooth = _smoothed(frame, _SMOOTHING * frame.shape[1] / wanted.width)
        frame = np.asarray(ZERO + 127 * surface_normals(smooth), np.uint8)
    elif wanted.kind is InputKind.DEPTH:
        frame = _nearness(frame)
    return np.asarray(cv2.resize(frame, (wanted.width, wanted.height), interpolation=cv2.INTER_AREA))


def with_flow(picture: Pixels, earlier: Pixels, kind: InputKind) -> Pixels:
    """The encoder's input for a shrunk picture, with dense optical flow (Farneback) from `earlier` if `kind` has it."""
    if kind not in (InputKind.FLOW, InputKind.COLOUR_AND_FLOW):
        return picture
    before, now = (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in (earlier, picture))
    flow = cv2.calcOpticalFlowFarneback(before, now, None, 0.5, 3, 11, 2, 5, 1.1, 0)
    flow *= _FLOW_GAIN / picture.shape[1]
    parts = (flow + ZERO, 2 * np.linalg.norm(flow, axis=2)) if kind is InputKind.FLOW else (picture, flow + ZERO)
    return np.asarray(np.dstack(parts).round().clip(0, 255), np.uint8)


def surface_normals(depths: Depths | Floats) -> Floats:
    """The unit vector of (-dz/dx, -dz/dy, 1), and zero where a reading that it needs is missing."""
    z = depths.astype(np.float32)
    across, down = (cv2.Sobel(z, cv2.CV_32F, dx, 1 - dx, ksize=1, scale=-0.5) for dx in (1, 0))
    known = cv2.erode((depths > 0).astype(np.uint8), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
    scale = known / np.sqrt(across * across + down * down + 1)
    return np.dstack([across * scale, down * scale, scale])


def _smoothed(depths: Pixels | Depths, spread: float) -> Floats:
    """Blur depths, because the steps of a sensor's quantisation would swamp real slopes. Missing ones stay missing."""
    known = (depths > 0).astype(np.float32)
    total, weight = (cv2.GaussianBlur(plane, (0, 0), spread) for plane in (depths.astype(np.float32), known))
    return np.asarray(known * total / np.maximum(weight, 1e-6), np.float32)


def _nearness(depths: Pixels | Depths) -> Pixels:
    """Depth as a grey picture in which nearer is brighter. It is standardised, so the sensor's unit does not matter."""
    known = (depths > 0).astype(np.uint8)
    mean, spread = (value.item() for value in cv2.meanStdDev(depths, mask=known))
    levels = (ZERO + (mean - depths.astype(np.float32)) * (_DEPTH_GAIN / (spread + 1e-3))).clip(32, 255)
    return np.asarray(cv2.cvtColor(levels.astype(np.uint8) * known, cv2.COLOR_GRAY2RGB))
