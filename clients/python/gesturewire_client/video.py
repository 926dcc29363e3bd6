"""Reads a video file or a network stream with FFmpeg."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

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


def open_video(address: str, fps: float | None, modality: Modality, on_damage: DamageHandler) -> Source:
    """Open a URL or an absolute path."""
    name, options = (redact_url(address), _NETWORK_OPTIONS) if "://" in address else (address, {})
    with _as_source_error(name), ExitStack() as on_failure:
        container = av.open(address, container_options=options, timeout=_NETWORK_TIMEOUT_S, metadata_errors="replace")
        on_failure.enter_context(container)
        if not isinstance(video := container.streams.best("video"), av.VideoStream):
            raise SourceError(f"Cannot read {name} as video: it has no video track.")
        live = is_live(container, video)
        on_failure.pop_all()

    def read() -> Frames:
        with _as_source_error(name), container:
            first_s = None
            for index, frame in enumerate(Decoder(container, video, name, live, on_damage)):
                seconds = index / fps if fps else _time_s(container, video, live, frame, index)
                first_s = seconds if first_s is None else first_s
                image = encode_frame(frame, modality, float(video.sample_aspect_ratio or 1))
                yield SourceFrame(image, 1000 * (seconds - first_s), modality)
            if first_s is None:
                raise SourceError(f"Cannot read {name} as video: it holds no frames that decode.")

    return Source(read(), live)


def _time_s(container: InputContainer, video: av.VideoStream, live: bool, frame: av.VideoFrame, index: int) -> float:
    """Return a frame's time. Without timestamps, that is its arrival if it is live, and its place in a file if not."""
    if live and not has_timestamps(container):
        return time.monotonic()
    if frame.pts is None or not video.time_base:
        return index / float(video.guessed_rate or DEFAULT_FOLDER_FPS)
    return float(frame.pts * video.time_base)


@contextmanager
def _as_source_error(name: str) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        reason = error.strerror
        error.args = error.args[:2]  # The rest holds the whole address, and stays reachable as `__context__`.
        raise SourceError(f"Cannot read {name} as video: {reason}.") from None
