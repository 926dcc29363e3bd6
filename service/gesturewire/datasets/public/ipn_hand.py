"""Reads the IPN Hand data set: continuous colour videos, or their frames."""

from pathlib import Path

from gesturewire.datasets.clips import Clip, Split, frames_span
from gesturewire.datasets.files import expecting, find, headerless_rows
from gesturewire.datasets.vocabulary import Vocabulary

_FPS = 30
_BACKGROUND = "D0X"


def read(folder: Path, vocabulary: Vocabulary) -> list[Clip] | None:
    tables = {split: find(folder, f"Annot_{split.title()}List.txt") for split in (Split.TRAIN, Split.TEST)}
    if not any(tables.values()):
        return None
    # The footage comes in five archives, of videos or of a folder of frames for each video.
    videos = {path.name: path for frames in ("frames*/*", "*/frames*/*") for path in folder.glob(frames)}
    videos |= {path.stem: path for path in folder.rglob("*.avi")}
    clips: dict[str, Clip] = {}
    for split, table in tables.items():
        for place, cells in headerless_rows(table) if table else []:
            if cells[0].lower() == "video":
                continue
            with expecting(place, "video,label,id,t_start,t_end,frames"):
                video, label, _, first, last, _ = cells
                clip = clips.setdefault(video, Clip(videos.get(video, folder / f"{video}.avi"), [], _FPS, split=split))
                if label != _BACKGROUND:
                    clip.spans.append(frames_span(vocabulary.spell(label, place), int(first), int(last), _FPS))
    return list(clips.values())
