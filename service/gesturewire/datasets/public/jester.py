"""Reads the Jester data set: trimmed clips, as folders of colour frames."""

from pathlib import Path

from gesturewire.datasets.clips import Clip, Split
from gesturewire.datasets.files import expecting, find, headerless_rows
from gesturewire.datasets.vocabulary import Vocabulary

_FPS = 12
_LISTS = {Split.TRAIN: "train", Split.VALIDATION: "validation", Split.TEST: "test-answers"}


def read(folder: Path, vocabulary: Vocabulary) -> list[Clip] | None:
    clips, frames = [], find(folder, "20bn-jester-v1")
    for split, name in _LISTS.items():
        # Newer downloads have plain names, which mean Jester only beside its frames.
        table = find(folder, f"jester-v1-{name}.csv") or (frames and find(folder, f"labels/{name}.csv"))
        for place, cells in headerless_rows(table) if table else []:
            with expecting(place, "a row like 34870;Drumming Fingers"):
                number, label = cells
            clip = Clip((frames or folder / "20bn-jester-v1") / number, fps=_FPS, split=split)
            clips.append(vocabulary.label_whole(clip, label, place))
    return clips or None
