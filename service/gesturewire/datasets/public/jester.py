"""Reads the Jester data set: trimmed clips, as folders of colour frames."""

from pathlib import Path

from gesturewire.datasets.clips import Clip, Split
from gesturewire.datasets.files import expecting, find, headerless_rows
from gesturewire.datasets.vocabulary import Vocabulary

_FPS = 12


def read(folder: Path, vocabulary: Vocabulary) -> list[Clip] | None:
    clips, frames = [], find(folder, "20bn-jester-v1") or folder / "20bn-jester-v1"
    for split in (Split.TRAIN, Split.VALIDATION):  # The test list has no labels.
        table = find(folder, f"jester-v1-{split}.csv")
        for place, cells in headerless_rows(table) if table else []:
            with expecting(place, "a row like 34870;Drumming Fingers"):
                number, label = cells
            clips.append(vocabulary.label_whole(Clip(frames / number, fps=_FPS, split=split), label, place))
    return clips or None
