"""Reads a camera that is attached to this machine."""

import time

import cv2
import numpy as np

from gesturewire_client.frames import Frames, Source, SourceError, SourceFrame, encode_jpeg
from gesturewire_client.protocol import Modality


def open_camera(index: int, modality: Modality) -> Source:
    """Open the camera on the calling thread. macOS asks the user for permission only on the main thread."""
    if modality is Modality.DEPTH:
        raise SourceError("A camera index gives no depth: read the sensor with its own library, and use `Stream.send`.")
    return Source(_read(cv2.VideoCapture(index), index, modality), live=True)


def _read(camera: cv2.VideoCapture, index: int, modality: Modality) -> Frames:
    first_s = None
    try:
        while (capture := camera.read())[0]:
            now_s = time.monotonic()
            first_s = now_s if first_s is None else first_s
            yield SourceFrame(encode_jpeg(np.asarray(capture[1])), 1000 * (now_s - first_s), modality)
        raise SourceError(f"Camera {index} gives no frames: check that it is connected, allowed and not in use.")
    finally:
        camera.release()
