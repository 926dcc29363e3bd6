"""Frames from a video file, a folder of images, a camera or a network stream. Needs the `video` extra."""

import heapq
import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from gesturewire_client.camera import open_camera
from gesturewire_client.folder import read_folder
from gesturewire_client.frames import (
    DEFAULT_FOLDER_FPS,
    DamageHandler,
    Frames,
    Source,
    SourceError,
    SourceFrame,
    encode_depth,
    encode_jpeg,
)
from gesturewire_client.protocol import Modality
from gesturewire_client.redaction import may_be_address
from gesturewire_client.video import open_video

__all__ = [
    "DEFAULT_FOLDER_FPS",
    "VIDEO_SUFFIXES",
    "SourceError",
    "SourceFrame",
    "encode_depth",
    "encode_jpeg",
    "interleave",
    "is_camera_index",
    "log_damage",
    "open_source",
    "read_frames",
]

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
    ".ts",
    ".mts",
    ".m2ts",
    ".flv",
    ".wmv",
    ".ogv",
    ".3gp",
)

log = logging.getLogger(__name__)


def log_damage(message: str) -> None:
    log.warning("%s", message)


def read_frames(source: str | Path, fps: float | None = None, modality: Modality = Modality.COLOUR) -> Frames:
    """Yield a source's frames, and log a warning if it is damaged or cut off.

    `fps` replaces a video's own timing, and times a folder's frames.
    """
    yield from open_source(source, fps, modality).frames


def open_source(
    source: str | Path,
    fps: float | None = None,
    modality: Modality = Modality.COLOUR,
    on_damage: DamageHandler = log_damage,
) -> Source:
    """Open a source. A URL is connected to at once, since only its answer tells whether it is live."""
    name, path = str(source), Path(source)
    if "://" in name:
        return open_video(name, fps, modality, on_damage)
    if is_camera_index(source):
        return open_camera(int(name), modality)
    if not os.path.exists(path):  # noqa: PTH110  `Path.exists` raises for a name that is too long, and quotes it.
        shown = "The source" if may_be_address(path) else name
        raise SourceError(
            f"{shown} does not exist: give a video, a folder of frames, a camera index or a URL like rtsp://HOST/PATH."
        )
    if path.is_dir():
        return Source(read_folder(path, fps or DEFAULT_FOLDER_FPS, modality, on_damage), live=False)
    # The path is made absolute, so that FFmpeg does not take a name with a colon for a protocol.
    return open_video(str(path.absolute()), fps, modality, on_damage)


def is_camera_index(source: str | Path) -> bool:
    return str(source).isdecimal() and not Path(source).exists()


def interleave(sensors: Iterable[Iterator[SourceFrame]]) -> Iterator[SourceFrame]:
    """Merge several modalities' frames into one stream, in order of time."""
    return iter(heapq.merge(*sensors, key=lambda frame: frame.time_ms))
