"""A clip as training reads it: a cached array with a row for each moment, and the rows that its gestures take."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gesturewire.datasets.clips import Clip
from gesturewire.errors import UserError


class Stretch(NamedTuple):
    """One gesture's first and last row."""

    label: str
    start: float
    end: float
    repeats: bool


@dataclass(frozen=True)
class CachedClip:
    clip: Clip
    file: Path
    last: int
    """The row of the clip's last moment. One more follows it, in which that picture stands still."""
    gestures: list[Stretch]

    @property
    def trimmed(self) -> bool:
        """True when the clip is one gesture from its start to its end."""
        return len(self.gestures) == 1 and self.gestures[0].start == 0 and self.gestures[0].end == self.last

    def read(self, rows: NDArray[np.floating]) -> NDArray[np.generic]:
        """The nearest rows. Before the clip's start and after its end the scene stands still, as it does in serving."""
        return np.asarray(np.load(self.file, mmap_mode="r")[rows.round().clip(0, self.last + 1).astype(int)])


def cached_clip(clip: Clip, file: Path, row_ms: float) -> CachedClip:
    last, gestures = len(np.load(file, mmap_mode="r")) - 2, []
    for span in clip.spans:
        start, end = (span.start_ms or 0) / row_ms, last if span.end_ms is None else span.end_ms / row_ms
        if start > last:
            raise UserError(f"{clip.path} ends before its {span.label!r} at {span.start_ms:.0f} ms: is it cut short?")
        gestures.append(Stretch(span.label, start, min(end, last), span.repeats))
    return CachedClip(clip, file, last, sorted(gestures, key=lambda gesture: gesture.start))
