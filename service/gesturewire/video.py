"""Reads a video as upright pixels with their times, and writes such frames as an MP4."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple, Self

import av
import numpy as np

from gesturewire.arrays import Pixels
from gesturewire.errors import UserError
from gesturewire.perception.decoding import BadFrame, RawFrame, decode_frame
from gesturewire_client.frames import DecodedFrame, Image, TimedImage
from gesturewire_client.reading_ahead import read_ahead_in_thread
from gesturewire_client.sources import SourceError, log_damage, open_source

_TICKS_A_MS = 90  # This is MPEG's own clock, on which the common frame rates fall on whole ticks.
_TIME_BASE = Fraction(1, 1000 * _TICKS_A_MS)
_BT601 = 6  # FFmpeg converts by this matrix, and a player would assume another for a large picture.


class VideoFrame(NamedTuple):
    image: Pixels
    """Upright RGB, with square pixels."""
    time_ms: float
    """The time since the first frame."""


def read_video(source: str | Path, fps: float | None = None) -> Iterator[VideoFrame]:
    """Yield each frame of a video file, a folder of images, a camera or a URL, as a player would show it.

    `fps` replaces a video's own timing, and times a folder's frames. A source that cannot be read raises `UserError`.
    Reading goes on past damage, with a warning in the log.
    """
    try:
        with open_source(source, fps) as opened:
            frames = _video_frames(opened.images)
            # A camera's frames would only grow stale by being read early.
            yield from frames if opened.live else read_ahead_in_thread(frames)
    except SourceError as error:
        raise UserError(str(error)) from error


def _video_frames(frames: Iterator[TimedImage]) -> Iterator[VideoFrame]:
    for frame in frames:
        try:
            image = upright_pixels(at_full_size(frame.image))
        except BadFrame:
            log_damage(f"The frame at {frame.time_ms / 1000:.1f} s is damaged, so it is skipped.")
        else:
            yield VideoFrame(image, frame.time_ms)


def at_full_size(image: Image) -> Image:
    """Convert a video's frame now, since decoding it would reduce a large one."""
    return image.to_rgb(image.longer_side) if isinstance(image, DecodedFrame) else image


def upright_pixels(frame: RawFrame, rotation: int = 0) -> Pixels:
    """A frame as RGB, with a video's at no more than the size that is sent. It may share an array's memory."""
    return np.asarray(decode_frame(frame, working_side=sys.maxsize, rotation=rotation), np.uint8)


class VideoWriter:
    """Writes a new H.264 MP4 in which each frame keeps its time. It is a context manager, and never overwrites.

    The first frame sets the size. `fps` is only the nominal rate, which gives the last frame its length.
    """

    def __init__(self, path: str | Path, fps: int = 30, preset: str = "veryfast") -> None:
        self._path, self._fps, self._preset = Path(path), fps, preset
        self._resources = ExitStack()
        self._track: av.VideoStream | None = None
        self._step_ms = 1000 / fps
        self._given_ms = self._written_ms = 0.0

    def __enter__(self) -> Self:
        try:
            file = self._resources.enter_context(self._path.open("xb"))
        except FileExistsError:
            raise UserError(f"{self._path} already exists: name a new file.") from None
        self._container = self._resources.enter_context(av.open(file, "w", format="mp4"))
        return self

    def __exit__(self, *_: object) -> None:
        """Finish the file, even after an error, so that it plays. With no frame in it, it is removed."""
        with self._resources:
            if self._track:
                self._container.mux(self._track.encode())
        if not self._track:
            self._path.unlink()

    def write(self, image: Pixels, time_ms: float) -> None:
        """Add an RGB frame. One whose time does not advance follows the last at the same pace."""
        if self._track:
            self._step_ms = max(time_ms - self._given_ms, 1) if time_ms > self._given_ms else self._step_ms
            self._written_ms += self._step_ms
        else:
            self._track = self._add_track(*image.shape[:2])
        self._given_ms = time_ms
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")
        frame.pts, frame.time_base = round(self._written_ms * _TICKS_A_MS), _TIME_BASE
        self._container.mux(self._track.encode(frame))

    def _add_track(self, height: int, width: int) -> av.VideoStream:
        track = self._container.add_stream("libx264", rate=self._fps, options={"preset": self._preset})
        assert isinstance(track, av.VideoStream)
        track.width, track.height = width + width % 2, height + height % 2  # Colour is stored for pairs of pixels.
        track.codec_context.time_base, track.codec_context.colorspace = _TIME_BASE, _BT601
        return track
