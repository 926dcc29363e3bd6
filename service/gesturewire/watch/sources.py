"""One connection to a camera, as pictures that cost nothing more until they are wanted."""

import time
from collections.abc import Callable, Generator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from gesturewire.arrays import Pixels
from gesturewire.watch.config import is_device
from gesturewire_client.containers import has_timestamps
from gesturewire_client.frames import SourceError
from gesturewire_client.pictures import make_convertible
from gesturewire_client.video import Video, as_source_error, open_address

Image = bytes | Pixels
"""A JPEG file, or RGB pixels."""

_KEY_FRAME_WAIT_S = 30.0  # A camera that saves bandwidth can go 20 s between key frames.


class Picture(NamedTuple):
    timestamp_s: float | None
    """The time on the camera's own clock, if it has one."""
    image: Callable[[], Image]


def read_camera(source: str) -> Generator[Picture, None, None]:
    """Yield pictures until the camera hangs up. Raises `SourceError` if it fails."""
    if is_device(source):
        yield from _read_device(source)
        return
    video = open_address(source)
    with as_source_error(video.name), video.container:
        if not video.live:  # Each reconnection would play its gestures again.
            raise SourceError(f"{video.name} serves a recording and not a camera: use `gesturewire stream` for it.")
        yield from _read_network(video)


def _read_network(video: Video) -> Generator[Picture, None, None]:
    track, timed, reformatter = video.track, has_timestamps(video.container), VideoReformatter()
    track.codec_context.thread_count = 1  # Each camera has a thread already, and decoding in several adds delay.

    def seconds(pts: int | None) -> float | None:
        return float(pts * track.time_base) if timed and pts is not None and track.time_base else None

    decoded_at = time.monotonic()
    # Every track is read, since a camera's sound can go on after its picture has stopped.
    for packet in video.container.demux():
        if time.monotonic() - decoded_at > _KEY_FRAME_WAIT_S:
            raise SourceError(f"{video.name} sends no pictures that decode.")
        if packet.stream is not track or not packet.size:
            continue
        if track.codec_context.name == "mjpeg":  # The engine reads JPEG itself, and skips most of a still one.
            decoded_at = time.monotonic()
            yield Picture(seconds(packet.pts), partial(bytes, packet))
            continue
        with suppress(av.FFmpegError):  # A stream is joined between key frames, and UDP loses packets.
            for frame in track.decode(packet):
                decoded_at = time.monotonic()
                aspect = float(track.sample_aspect_ratio or 1)
                yield Picture(seconds(frame.pts), partial(_to_rgb, frame, aspect, reformatter))


def _to_rgb(frame: av.VideoFrame, pixel_aspect: float, reformatter: VideoReformatter) -> Pixels:
    make_convertible(frame)
    converted = reformatter.reformat(frame, round(frame.width * pixel_aspect), frame.height, "rgb24", threads=1)
    return np.ascontiguousarray(converted.to_ndarray(), np.uint8)


def _read_device(source: str) -> Generator[Picture, None, None]:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # It would print lines at every new attempt.
    camera = cv2.VideoCapture(int(source)) if source.isdecimal() else cv2.VideoCapture(source, cv2.CAP_V4L2)
    try:
        while (capture := camera.read())[0]:
            yield Picture(None, partial(_from_bgr, np.asarray(capture[1])))
        raise SourceError(f"Camera {source} gives no frames: check that it is connected, allowed and not in use.")
    finally:
        camera.release()


def _from_bgr(pixels: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB))
