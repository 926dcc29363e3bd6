"""Sorts footage into scenes whose processing costs differ, as 640x480 JPEG at 15 frames a second."""

import io
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from gesturewire.arrays import Array, Floats
from gesturewire.bench import drawn
from gesturewire.bench.parts import Scene
from gesturewire.datasets.clips import Clip
from gesturewire.datasets.files import entries
from gesturewire.datasets.footage import clip_frames, resampled
from gesturewire.engine.engine import Engine
from gesturewire_client.sources import VIDEO_SUFFIXES

FPS = 15

_SIZE, _QUALITY = (640, 480), 80
_MOST_FRAMES = 10 * FPS  # Clips are cut to this length, so that none outweighs the others.
_HANDS_SHARE, _NO_HANDS_SHARE = 0.35, 0.1
_NOISE_LEVELS = 3


def drawn_scenes() -> dict[Scene, list[bytes]]:
    return {
        Scene.HANDS: with_noise(drawn.gesturing(FPS)),
        Scene.PERSON: with_noise(drawn.sitting(FPS)),
        Scene.EMPTY: empty_room([]),
    }


def build_scenes(folder: Path, engine: Engine) -> dict[Scene, list[bytes]]:
    """Sort the folder's videos by the share of frames in which the tracker finds a hand, and add an empty room.

    A video whose share lies between the two thresholds is left out.
    """
    scenes: dict[Scene, list[bytes]] = {Scene.HANDS: [], Scene.PERSON: []}
    room: list[bytes] = []
    for path in (path for path in entries(folder) if path.suffix.lower() in VIDEO_SUFFIXES):
        frames = camera_frames(path)
        share = np.mean([hand is not None for hand in landmarks_in(engine, frames)] or [False])
        if share >= _HANDS_SHARE:
            scenes[Scene.HANDS] += frames
        elif share <= _NO_HANDS_SHARE:
            scenes[Scene.PERSON] += frames
            room = max(room, frames, key=len)
    return {scene: frames for scene, frames in (scenes | {Scene.EMPTY: empty_room(room)}).items() if frames}


def empty_room(footage: list[bytes]) -> list[bytes]:
    """Frames of a still scene with simulated sensor noise: the footage's median, or a drawn wall if there is none."""
    pictures = [np.asarray(Image.open(io.BytesIO(frame)).convert("RGB")) for frame in footage[::10]]
    return with_noise([np.median(pictures or [drawn.empty_wall()], axis=0)] * 2 * FPS)


def with_noise(pictures: Iterable[Array], quality: int = _QUALITY) -> list[bytes]:
    """JPEG files of these RGB pictures, each with its own simulated sensor noise."""
    rng = np.random.default_rng(0)
    noisy = (pixels + _NOISE_LEVELS * rng.standard_normal((*pixels.shape[:2], 1), np.float32) for pixels in pictures)
    return [_jpeg(Image.fromarray(pixels.clip(0, 255).astype(np.uint8)), quality) for pixels in noisy]


def camera_frames(path: Path, source_fps: float | None = None, most: int | None = _MOST_FRAMES) -> list[bytes]:
    frames = islice(resampled(clip_frames(Clip(path, fps=source_fps)), FPS), most)
    return [_jpeg(ImageOps.pad(Image.open(io.BytesIO(frame.image)), _SIZE)) for frame in frames]


def landmarks_in(engine: Engine, frames: list[bytes]) -> list[Floats | None]:
    stream = engine.stream()
    return [stream.push(image, 1000 * tick / FPS).landmarks for tick, image in enumerate(frames)]


def _jpeg(image: Image.Image, quality: int = _QUALITY) -> bytes:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=quality)
    return file.getvalue()
