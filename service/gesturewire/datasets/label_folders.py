"""Reads `DIR/<label>/<video or frame folder>`, which may sit inside `train`, `validation` and `test` folders."""

from pathlib import Path

from gesturewire.datasets.clips import SPLIT_NAMES, Clip, Split
from gesturewire.datasets.files import entries, subfolders
from gesturewire.datasets.vocabulary import Vocabulary
from gesturewire.errors import UserError
from gesturewire_client.sources import VIDEO_SUFFIXES


def read(folder: Path, vocabulary: Vocabulary) -> list[Clip] | None:
    """Read the clips, or return None if the folder does not have this layout."""
    parts: dict[Path, Split | None] = {path: SPLIT_NAMES.get(path.name.lower()) for path in subfolders(folder)}
    if not all(parts.values()):
        parts = {folder: None}
    if not any(_clips_in(label) for part in parts for label in subfolders(part)):
        return None
    clips = []
    for part, split in parts.items():
        for label in subfolders(part):
            if not (paths := _clips_in(label)):
                raise UserError(f"{label} holds no clips: give it videos, or a folder of frames for each clip.")
            clips += [vocabulary.label_whole(Clip(path, split=split), label.name, label) for path in paths]
    return clips


def _clips_in(folder: Path) -> list[Path]:
    return [path for path in entries(folder) if path.is_dir() or path.suffix.lower() in VIDEO_SUFFIXES]
