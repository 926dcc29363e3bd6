"""Turns a decoded video frame into the image that is sent."""

import av
import numpy as np
from numpy.typing import NDArray

from gesturewire_client.frames import encode_depth, encode_jpeg
from gesturewire_client.protocol import Modality

# Colour spaces are numbered as in ITU-T H.273.
_UNSPECIFIED, _BT2020 = 2, 9
_CONVERTIBLE = {0, 1, 2, 4, 5, 6, 7, 9}  # FFmpeg's scaler refuses every other colour space.
_LIKE_BT2020 = {10, 14}  # These are BT.2020 with constant luminance, and ICtCp.


def encode_frame(frame: av.VideoFrame, modality: Modality, pixel_aspect: float) -> bytes:
    make_convertible(frame)
    if modality is Modality.DEPTH:
        return encode_depth(frame.to_ndarray(format="gray16le"))
    return encode_jpeg(*_as_displayed(frame, pixel_aspect))


def make_convertible(frame: av.VideoFrame) -> None:
    """Have a colour space that FFmpeg cannot convert read as the nearest one that it can."""
    if frame.colorspace not in _CONVERTIBLE:
        frame.colorspace = _BT2020 if frame.colorspace in _LIKE_BT2020 else _UNSPECIFIED


def _as_displayed(frame: av.VideoFrame, pixel_aspect: float) -> tuple[NDArray[np.uint8], float]:
    """Turn and flip the picture by its display matrix, in which phones record how they were held."""
    pixels = np.asarray(frame.to_ndarray(format="bgr24"), np.uint8)
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return pixels, pixel_aspect
    x_from_x, y_from_x, _, x_from_y, y_from_y = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    if abs(x_from_y) > abs(x_from_x):
        pixels, pixel_aspect, x_from_x, y_from_y = pixels.swapaxes(0, 1), 1 / pixel_aspect, x_from_y, y_from_x
    return np.ascontiguousarray(pixels[:: -1 if y_from_y < 0 else 1, :: -1 if x_from_x < 0 else 1]), pixel_aspect
