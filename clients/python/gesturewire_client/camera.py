"""Reads a camera that is attached to this machine."""

from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from gesturewire_client.frames import Picture, Pictures, Source, SourceError, encode_jpeg
from gesturewire_client.protocol import Modality


def is_attached_camera(source: str | Path) -> bool:
    """Return whether the source is a number that no file has for its name, or a device, which may be unplugged."""
    name, path = str(source), Path(source)
    if name.startswith("/dev/") and not name.startswith(("/dev/shm/", "/dev/fd/")):
        return path.is_char_device() or not path.exists()
    return name.isdecimal() and not path.exists()


def open_camera(name: str, modality: Modality) -> Source:
    """Open the camera on the calling thread. macOS asks the user for permission only on the main thread."""
    if modality is Modality.DEPTH:
        raise SourceError("A camera index gives no depth: read the sensor with its own library, and use `Stream.send`.")
    camera = cv2.VideoCapture(int(name)) if name.isdecimal() else cv2.VideoCapture(name, cv2.CAP_V4L2)
    return Source(_read(camera, name), live=True, modality=modality)


def _read(camera: cv2.VideoCapture, name: str) -> Pictures:
    try:
        while (capture := camera.read())[0]:
            bgr = np.asarray(capture[1], np.uint8)
            yield Picture(None, partial(encode_jpeg, bgr), partial(_to_rgb, bgr))
        raise SourceError(f"Camera {name} gives no frames: check that it is connected, allowed and not in use.")
    finally:
        camera.release()


def _to_rgb(bgr: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))
