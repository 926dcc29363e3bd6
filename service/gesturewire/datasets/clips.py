"""What every layout is read into."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from gesturewire.models.spec import BACKGROUND
from gesturewire_client.protocol import Modality


class Split(StrEnum):
    TRAIN = "train"
    VALIDATION = "validation"
    TEST = "test"


SPLIT_NAMES = {split.value: split for split in Split} | {"val": Split.VALIDATION, "valid": Split.VALIDATION}


@dataclass(frozen=True)
class Span:
    """One gesture in a clip. Without times, it may be anywhere."""

    label: str
    start_ms: float | None = None
    end_ms: float | None = None
    repeats: bool = False


@dataclass(frozen=True)
class Footage:
    path: Path
    """A video, or a folder of frames."""
    offset_ms: float = 0
    """Added to its times, to bring it into step with the other sensors."""


@dataclass(frozen=True)
class Clip:
    path: Path
    spans: list[Span] = field(default_factory=list)
    fps: float | None = None
    mirrored: bool = False
    split: Split | None = None
    sensors: dict[Modality, Footage] = field(default_factory=dict)
    """If empty, `path` is the footage, of whichever modality the model reads."""
    background: str = BACKGROUND
    """Its class, if it has no spans."""


def frames_span(label: str, first: int, last: int, fps: float) -> Span:
    """From frame numbers that start at 1 and include both ends."""
    return Span(label, 1000 * (first - 1) / fps, 1000 * (last - 1) / fps)
