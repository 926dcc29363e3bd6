"""Reads a video file or a network stream with FFmpeg."""

import math
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

import av
from av.container import InputContainer

from gesturewire_client.containers import has_timestamps, is_live
from gesturewire_client.decoding import Decoder
from gesturewire_client.frames import DEFAULT_FOLDER_FPS, DamageHandler, Frames, Source, SourceError, SourceFrame
from gesturewire_client.pictures import encode_frame
from gesturewire_client.protocol import Modality
from gesturewire_client.redaction import redact_url

_NETWORK_TIMEOUT_S = 10.0
_NETWORK_OPTIONS = {
    "rtsp_flags": "prefer_tcp",  # TCP loses no packets, and FFmpeg goes on to UDP when a camera refuses it.
    "analyzeduration": "500000",  # FFmpeg holds frames back while it probes, by default for 5 s of video.
}


class Video(NamedTuple):
    """An open container and its video track. Whoever takes it closes the container."""

    container: InputContainer
    track: av.VideoStream
    name: str
    """What messages call it, which holds no secrets."""
    live: bool
    file: Path | BinaryIO | None
    """Where its bytes lie, unless they come from a URL."""


def open_video(address: str, fps: float | None, modality: Modality, on_damage: DamageHandler) -> Source:
    """Open a URL or an absolute path."""
    video = open_address(address)
    return Source(read_video(video, fps, modality, on_damage), video.live)


def open_address(address: str) -> Video:
    remote = "://" in address
    name, options = (redact_url(address), _NETWORK_OPTIONS) if remote else (address, {})
    with as_source_error(name, timeout_at=time.monotonic() + _NETWORK_TIMEOUT_S):
        container = av.open(address, container_options=options, timeout=_NETWORK_TIMEOUT_S, metadata_errors="replace")
        return find_video(container, name, None if remote else Path(address))


def find_video(container: InputContainer, name: str, file: Path | BinaryIO | None) -> Video:
    """Choose the container's video track, or close the container and raise `SourceError`."""
    with ExitStack() as on_failure:
        on_failure.enter_context(container)
        if not isinstance(track := container.streams.best("video"), av.VideoStream):
            raise SourceError(f"Cannot read {name} as video: it has no video track.")
        if track.codec_context is None:
            raise SourceError(f"Cannot read {name} as video: its codec is unknown.")
        video = Video(container, track, name, is_live(container, track), file)
        on_failure.pop_all()
    return video


def read_video(video: Video, fps: float | None, modality: Modality, on_damage: DamageHandler) -> Frames:
    """Yield the encoded frames, and close the container."""
    with as_source_error(video.name), video.container:
        first_s = None
        frames = Decoder(video.container, video.track, video.name, video.live, video.file, on_damage)
        for index, frame in enumerate(frames):
            seconds = index / fps if fps else _time_s(video, frame, index)
            first_s = seconds if first_s is None else first_s
            image = encode_frame(frame, modality, float(video.track.sample_aspect_ratio or 1))
            yield SourceFrame(image, 1000 * (seconds - first_s), modality)
        if first_s is None:
            raise SourceError(f"Cannot read {video.name} as video: it holds no frames that decode.")


def _time_s(video: Video, frame: av.VideoFrame, index: int) -> float:
    """Return a frame's time. Without timestamps, that is its arrival if it is live, and its place in a file if not."""
    if video.live and not has_timestamps(video.container):
        return time.monotonic()
    if frame.pts is None or not video.track.time_base:
        return index / float(video.track.guessed_rate or DEFAULT_FOLDER_FPS)
    return float(frame.pts * video.track.time_base)


@contextmanager
def as_source_error(name: str, timeout_at: float = math.inf) -> Iterator[None]:
    """An error after `timeout_at` is called a timeout, which FFmpeg's RTSP client would report as invalid data."""
    try:
        yield
    except av.FFmpegError as error:
        timed_out = isinstance(error, av.error.ExitError) or time.monotonic() >= timeout_at
        reason = "it did not answer in time" if timed_out else error.strerror
        error.args = error.args[:2]  # The rest holds the whole address, and stays reachable as `__context__`.
        raise SourceError(f"Cannot read {name} as video: {reason}.") from None
