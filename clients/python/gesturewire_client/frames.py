"""What every kind of source gives: encoded frames with their times, or an error."""

from collections.abc import Callable, Generator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from gesturewire_client.protocol import Modality

DEFAULT_FOLDER_FPS = 15.0

_LONGER_SIDE = 1920  # The server needs this much to see a distant person, and gains nothing from more.
_JPEG_QUALITY = 90


class SourceError(Exception):
    """The source cannot be read; the message says why."""


@dataclass(frozen=True, slots=True)
class SourceFrame:
    image: bytes
    time_ms: float
    """The time since the source's first frame."""
    modality: Modality = Modality.COLOUR


Frames = Generator[SourceFrame, None, None]

DamageHandler = Callable[[str], None]
"""A function that is given a message when a source turns out to be damaged or cut off."""


@dataclass(frozen=True, slots=True)
class Source:
    """An opened video, folder or camera."""

    frames: Frames
    live: bool
    """True when frames keep coming whether or not they are read."""


def encode_depth(depths: NDArray[np.number]) -> bytes:
    """Encode depths as the 16-bit PNG that the server takes. They are whole numbers in any unit; 0 is no reading."""
    return cv2.imencode(".png", depths.astype(np.uint16))[1].tobytes()


def encode_jpeg(bgr: NDArray[np.uint8], pixel_aspect: float = 1.0) -> bytes:
    """Encode a picture as a JPEG with square pixels, scaled down to the size that the server needs."""
    height, width = bgr.shape[0], bgr.shape[1] * pixel_aspect
    shrink = min(_LONGER_SIDE / max(width, height), 1)
    size = max(round(width * shrink), 1), max(round(height * shrink), 1)
    scaled = bgr if size == bgr.shape[1::-1] else cv2.resize(bgr, size, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", scaled, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()
