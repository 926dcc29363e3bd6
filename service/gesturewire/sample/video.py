"""Saves drawn frames as a video that browsers and `gesturewire stream` can play."""

from collections.abc import Iterable
from pathlib import Path

import av

from gesturewire.arrays import Pixels
from gesturewire.sample.clips import FPS, SIZE


def save_video(frames: Iterable[Pixels], path: Path) -> None:
    """Write an H.264 MP4. The file must be new."""
    with path.open("xb") as file, av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("libx264", rate=FPS, width=SIZE[0], height=SIZE[1])
        assert isinstance(stream, av.VideoStream)
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
