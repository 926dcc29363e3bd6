"""Turns a decoded video frame into an upright image, to send or to recognise."""

from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from gesturewire_client.containers import AV_VERSION
from gesturewire_client.failures import ffmpeg_errors
from gesturewire_client.frames import encode_depth, encode_jpeg
from gesturewire_client.protocol import Modality

# Colour spaces are numbered as in ITU-T H.273.
_UNSPECIFIED, _BT2020 = 2, 9
_CONVERTIBLE = {0, 1, 2, 4, 5, 6, 7, 9}  # FFmpeg's scaler refuses every other colour space.
_LIKE_BT2020 = {10, 14}  # These are BT.2020 with constant luminance, and ICtCp.

# From PyAV 17 each scaler starts a thread for every core unless it is told not to. Earlier ones lack the argument.
_ONE_THREAD: dict[str, Any] = {"threads": 1} if AV_VERSION >= (17, 0) else {}


class Converter:
    """Converts one video's frames, with a scaler that it keeps from one to the next."""

    def __init__(self, name: str, modality: Modality) -> None:
        self._name, self._modality, self._scaler = name, modality, VideoReformatter()

    def encode(self, frame: av.VideoFrame, pixel_aspect: float) -> bytes:
        if self._modality is Modality.DEPTH:
            return encode_depth(self._convert(frame, "gray16le", frame.width))
        return encode_jpeg(*_as_displayed(frame, self._convert(frame, "bgr24", frame.width), pixel_aspect))

    def to_rgb(self, frame: av.VideoFrame, pixel_aspect: float) -> NDArray[np.uint8]:
        square = self._convert(frame, "rgb24", round(frame.width * pixel_aspect))
        return np.ascontiguousarray(_as_displayed(frame, square, 1)[0])

    def _convert(self, frame: av.VideoFrame, pixel_format: str, width: int) -> NDArray[Any]:
        """A colour space that FFmpeg cannot convert is read as the nearest one that it can."""
        if frame.colorspace not in _CONVERTIBLE:
            frame.colorspace = _BT2020 if frame.colorspace in _LIKE_BT2020 else _UNSPECIFIED
        with ffmpeg_errors(self._name):
            return self._scaler.reformat(frame, width, frame.height, pixel_format, **_ONE_THREAD).to_ndarray()


def _as_displayed(
    frame: av.VideoFrame, pixels: NDArray[np.uint8], pixel_aspect: float
) -> tuple[NDArray[np.uint8], float]:
    """Turn and flip the picture by its display matrix, in which phones record how they were held."""
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return pixels, pixel_aspect
    x_from_x, y_from_x, _, x_from_y, y_from_y = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    if abs(x_from_y) > abs(x_from_x):
        pixels, pixel_aspect, x_from_x, y_from_y = pixels.swapaxes(0, 1), 1 / pixel_aspect, x_from_y, y_from_x
    return np.ascontiguousarray(pixels[:: -1 if y_from_y < 0 else 1, :: -1 if x_from_x < 0 else 1]), pixel_aspect
