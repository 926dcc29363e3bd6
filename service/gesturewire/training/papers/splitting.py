"""Decides which clips are trained on, and which are held out for validation."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gesturewire.datasets.clips import Clip, Split

_VALIDATION_SHARE = 0.12


def split_clips(clips: Sequence[Clip], validate: bool) -> list[Clip]:
    """The clips without the test split. If the data has no validation split, a share of each label becomes one."""
    clips = [clip for clip in clips if clip.split is not Split.TEST]
    if not validate:
        return [replace(clip, split=Split.TRAIN) for clip in clips]
    if any(clip.split is Split.VALIDATION for clip in clips):
        return clips
    groups: dict[str, list[Path]] = defaultdict(list)
    for clip in clips:
        groups[clip.spans[0].label if len(clip.spans) == 1 else clip.background].append(clip.path)
    rng = random.Random(0)
    held = {path for group in groups.values() for path in rng.sample(group, round(_VALIDATION_SHARE * len(group)))}
    return [replace(clip, split=Split.VALIDATION) if clip.path in held else clip for clip in clips]
