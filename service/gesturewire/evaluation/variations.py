"""Robustness tests: replays a clip as a worse or different camera would have sent it."""

import io
import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from enum import StrEnum
from itertools import pairwise

from PIL import ExifTags, Image, ImageOps

from gesturewire.datasets.clips import Clip
from gesturewire.models.hands.vocabulary import mirrored_label
from gesturewire_client.sources import SourceFrame

Frames = Iterator[SourceFrame]


class Variation(StrEnum):
    OTHER_HAND = "other-hand"
    MIRRORED = "mirrored"
    EXIF_ROTATED = "exif-rotated"
    HALF_BRIGHTNESS = "half-brightness"
    QUARTER_LOST = "quarter-lost"
    FPS_8 = "8fps"
    FPS_30 = "30fps"
    FPS_60 = "60fps"


def vary(variation: Variation, clip: Clip, frames: Frames) -> tuple[Clip, Frames]:
    match variation:
        # The frames are flipped without being declared mirrored, so they show the other hand making the mirror-image
        # gesture.
        case Variation.OTHER_HAND:
            spans = [replace(span, label=mirrored_label(span.label)) for span in clip.spans]
            return replace(clip, spans=spans), _repainted(frames, ImageOps.mirror)
        case Variation.MIRRORED:
            return replace(clip, mirrored=not clip.mirrored), _repainted(frames, ImageOps.mirror)
        case Variation.EXIF_ROTATED:
            return clip, _repainted(frames, lambda image: image.transpose(Image.Transpose.ROTATE_90), orientation=6)
        case Variation.HALF_BRIGHTNESS:
            return clip, _repainted(frames, lambda image: image.point(lambda value: value // 2))
        case Variation.QUARTER_LOST:
            rng = random.Random(clip.path.name)
            return clip, (frame for frame in frames if rng.random() >= 0.25)
    return clip, resampled(frames, float(variation.removesuffix("fps")))


def _repainted(frames: Frames, change: Callable[[Image.Image], Image.Image], orientation: int = 1) -> Frames:
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    for frame in frames:
        upright, file = ImageOps.exif_transpose(Image.open(io.BytesIO(frame.image))), io.BytesIO()
        change(upright.convert("RGB")).save(file, "JPEG", quality=95, exif=exif)
        yield replace(frame, image=file.getvalue())


def resampled(frames: Frames, fps: float) -> Frames:
    """Resample to `fps` by taking the nearest frame, so a higher rate repeats frames."""
    count = 0
    for before, after in pairwise(frames):
        while (time_ms := 1000 * count / fps) <= after.time_ms:
            yield SourceFrame(min(before, after, key=lambda frame: abs(frame.time_ms - time_ms)).image, time_ms)
            count += 1
