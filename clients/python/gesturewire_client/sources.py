"""Frames from a video file, a folder of images, a camera or a network stream. Needs the `video` extra."""

import heapq
import re
import time
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np
from natsort import natsorted, ns
from numpy.typing import NDArray

from gesturewire_client.protocol import Modality

DEFAULT_FOLDER_FPS = 15.0
VIDEO_SUFFIXES = (
    ".mp4",
    ".m4v",
    ".mov",
    ".mkv",
    ".webm",
    ".avi",
    ".gif",
    ".mpg",
    ".mpeg",
    ".mts",
    ".wmv",
    ".ogv",
    ".3gp",
)

_LONGER_SIDE = 640  # more costs bandwidth and gains nothing
_JPEG_QUALITY = 90
_IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp"}
_NETWORK_TIMEOUT_S = 10.0


class SourceError(Exception):
    """The source cannot be read; the message says why."""


@dataclass(frozen=True, slots=True)
class SourceFrame:
    image: bytes
    time_ms: float
    """Since the source's first frame."""
    modality: Modality = Modality.COLOUR


Frames = Generator[SourceFrame, None, None]


def is_live(source: str) -> bool:
    """Whether frames keep coming whether or not they are read: a camera index, or a URL that is not a file's."""
    if "://" in source:
        return not source.partition("?")[0].lower().endswith(VIDEO_SUFFIXES) or source.startswith("rtsp")
    return source.isdecimal() and not Path(source).exists()


def read_frames(source: str | Path, fps: float | None = None, modality: Modality = Modality.COLOUR) -> Frames:
    """`fps` replaces a file's own timing, and times a folder's frames."""
    name = str(source)
    if "://" in name:
        return _read_video(name, fps, modality)
    if is_live(name):
        return _read_camera(int(name), modality)
    path = Path(name)
    if not path.exists():
        raise SourceError(f"{name} does not exist: give a video, a folder of frames, a camera index or an RTSP URL.")
    if path.is_dir():
        return _read_folder(path, fps or DEFAULT_FOLDER_FPS, modality)
    # Absolute, so that FFmpeg does not take a name with a colon for a protocol.
    return _read_video(str(path.absolute()), fps, modality)


def interleave(sensors: Iterable[Iterator[SourceFrame]]) -> Iterator[SourceFrame]:
    """Several modalities' frames as one stream, in order of time."""
    return iter(heapq.merge(*sensors, key=lambda frame: frame.time_ms))


def encode_depth(depths: NDArray[np.number]) -> bytes:
    """Whole numbers in any unit, with 0 for no reading, as the 16-bit PNG that the server takes."""
    return cv2.imencode(".png", depths.astype(np.uint16))[1].tobytes()


def encode_jpeg(bgr: NDArray[np.uint8], pixel_aspect: float = 1.0) -> bytes:
    height, width = bgr.shape[0], bgr.shape[1] * pixel_aspect
    shrink = min(_LONGER_SIDE / max(width, height), 1)
    size = max(round(width * shrink), 1), max(round(height * shrink), 1)
    scaled = cv2.resize(bgr, size, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", scaled, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()


def _read_folder(folder: Path, fps: float, modality: Modality) -> Frames:
    files = [path for path in folder.iterdir() if path.suffix.lower() in _IMAGE_SUFFIXES and path.name[0] != "."]
    if not files:
        raise SourceError(f"{folder} holds no JPEG, PNG or WebP frames.")
    for index, path in enumerate(natsorted(files, key=lambda path: path.name, alg=ns.IGNORECASE)):
        yield SourceFrame(
            _depth_file(path) if modality is Modality.DEPTH else path.read_bytes(), 1000 * index / fps, modality
        )


def _depth_file(path: Path) -> bytes:
    """Some data sets keep depth as 8-bit pictures."""
    data = np.fromfile(path, np.uint8)
    if not data.size or (depths := cv2.imdecode(data, cv2.IMREAD_ANYDEPTH)) is None:
        raise SourceError(f"{path} is not a whole image.")
    return data.tobytes() if depths.dtype == np.uint16 else encode_depth(np.asarray(depths))


def _read_camera(index: int, modality: Modality) -> Frames:
    if modality is Modality.DEPTH:
        raise SourceError("A camera index gives no depth: read the sensor with its own library, and use `Stream.send`.")
    camera = cv2.VideoCapture(index)
    try:
        began = time.monotonic()
        while (capture := camera.read())[0]:
            time_ms = 1000 * (time.monotonic() - began)
            yield SourceFrame(encode_jpeg(np.asarray(capture[1])), time_ms, modality)
        raise SourceError(f"Camera {index} gives no frames: check that it is connected, allowed and not in use.")
    finally:
        camera.release()


def _read_video(address: str, fps: float | None, modality: Modality) -> Frames:
    shown = re.sub(r"//.*@", "//", address).partition("?")[0] if "://" in address else address  # no passwords
    try:
        with av.open(address, options={"rtsp_transport": "tcp"}, timeout=_NETWORK_TIMEOUT_S) as container:
            if not (stream := container.streams.best("video")) or not isinstance(stream, av.VideoStream):
                raise SourceError(f"{shown} has no video track.")
            steady_fps = fps or float(stream.guessed_rate or DEFAULT_FOLDER_FPS)
            first_s = None
            for index, frame in enumerate(container.decode(stream)):
                seconds = index / steady_fps if fps or frame.pts is None else frame.time
                first_s = seconds if first_s is None else first_s
                if modality is Modality.DEPTH:
                    image = encode_depth(frame.to_ndarray(format="gray16le"))
                else:
                    image = encode_jpeg(*_as_displayed(frame, float(stream.sample_aspect_ratio or 1)))
                yield SourceFrame(image, 1000 * (seconds - first_s), modality)
            if first_s is None:
                raise SourceError(f"{shown} holds no frames.")
    except av.FFmpegError as error:
        raise SourceError(f"Cannot read {shown} as video: {error.strerror}.") from None


def _as_displayed(frame: av.VideoFrame, pixel_aspect: float) -> tuple[NDArray[np.uint8], float]:
    """Apply the display matrix, in which phones record how they were held. It can also flip."""
    pixels = np.asarray(frame.to_ndarray(format="bgr24"), np.uint8)
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return pixels, pixel_aspect
    x_from_x, y_from_x, _, x_from_y, y_from_y = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    if abs(x_from_y) > abs(x_from_x):
        pixels, pixel_aspect, x_from_x, y_from_y = pixels.swapaxes(0, 1), 1 / pixel_aspect, x_from_y, y_from_x
    return np.ascontiguousarray(pixels[:: -1 if y_from_y < 0 else 1, :: -1 if x_from_x < 0 else 1]), pixel_aspect
