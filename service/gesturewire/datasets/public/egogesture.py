"""Reads the EgoGesture data set: continuous clips in colour and depth, with the authors' split by subject."""

import logging
import re
from pathlib import Path

from gesturewire.datasets.clips import Clip, Footage, Split, frames_span
from gesturewire.datasets.files import expecting, find, headerless_rows
from gesturewire.datasets.vocabulary import Vocabulary
from gesturewire_client.protocol import Modality

_FPS = 30
_TABLE = re.compile(r"subject(\d+)/scene(\d+)/group(\d+)\.csv", re.IGNORECASE)
_SPLITS = dict.fromkeys((2, 9, 11, 14, 18, 19, 28, 31, 41, 47), Split.TEST)
_SPLITS |= dict.fromkeys((1, 7, 12, 13, 24, 29, 33, 34, 35, 37), Split.VALIDATION)

log = logging.getLogger(__name__)


def read(folder: Path, vocabulary: Vocabulary) -> list[Clip] | None:
    if not (labels := find(folder, "labels-final-revised1")):
        return None
    clips = []
    for table in sorted(labels.glob("*/*/*.csv")):
        if not (match := _TABLE.fullmatch(table.relative_to(labels).as_posix())):
            continue
        subject, scene, group = match.groups()
        spans = []
        for place, cells in headerless_rows(table):
            if not any(cells[1:]):  # The download lists a few gestures without their frames.
                log.warning("%s has no start and end, so it is skipped.", place)
                continue
            with expecting(place, "class,start,end"):
                number, first, last = (int(float(cell)) for cell in cells[:3])
            spans.append(frames_span(vocabulary.spell(f"class_{number:02}", place), first, last, _FPS))
        root = (find(folder, f"Subject{subject}") or folder / f"Subject{subject}") / f"Scene{scene}"
        colour, depth = Footage(root / "Color" / f"rgb{group}"), Footage(root / "Depth" / f"depth{group}")
        sensors = {Modality.COLOUR: colour, Modality.DEPTH: depth}
        clips.append(Clip(colour.path, spans, _FPS, split=_SPLITS.get(int(subject), Split.TRAIN), sensors=sensors))
    return clips
