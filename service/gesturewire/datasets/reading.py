"""Detects which layout a folder of labelled clips has, and reads it."""

from collections.abc import Sequence
from pathlib import Path

from gesturewire.datasets import label_folders, label_table
from gesturewire.datasets.clips import Clip, Split
from gesturewire.datasets.public import briareo, egogesture, ipn_hand, jester, nvgesture
from gesturewire.datasets.vocabulary import Vocabulary
from gesturewire.errors import UserError
from gesturewire.models.spec import ModelSpec

_LAYOUTS = label_table, jester, nvgesture, egogesture, ipn_hand, briareo, label_folders


def read_clips(folder: Path, spec: ModelSpec | None = None, known: Sequence[str] = ()) -> list[Clip]:
    """Read a folder of labelled clips in any supported layout.

    With a spec, every label must be one of that model's. Without one, a label that matches one of `known` takes that
    spelling.
    """
    vocabulary = Vocabulary(spec, known)
    try:
        clips: list[Clip] | None = next(filter(None, (layout.read(folder, vocabulary) for layout in _LAYOUTS)), None)
    except OSError as error:
        raise UserError(f"Cannot read {error.filename}: {error.strerror}.") from error
    if not clips:
        raise UserError(
            f"{folder} holds no labelled clips. It needs a labels.csv, a folder of videos for each label, "
            "or Jester, nvGesture, EgoGesture, Briareo or IPN Hand as downloaded."
        )
    return clips


def held_out(clips: Sequence[Clip], split: Split | None) -> list[Clip]:
    """The clips of `split`. By default these are the test split, or else the validation split, or else all clips."""
    for wanted in [split] if split else [Split.TEST, Split.VALIDATION]:
        if chosen := [clip for clip in clips if clip.split is wanted]:
            return chosen
    if split:
        raise UserError(f"The data has no {split} split.")
    return list(clips)
