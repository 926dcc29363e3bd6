"""Runs perception on a clip once, and keeps the result, so that the later stages can be measured again quickly."""

import pickle
from pathlib import Path

from gesturewire import Engine
from gesturewire.datasets.clips import Clip
from gesturewire.perception.observation import Observation
from gesturewire.teaching.from_clips import record

Perceived = list[tuple[float, Observation]]
"""Each processed frame's time, and what it showed."""


def perceived(engine: Engine, clip: Clip, cache: Path | None) -> Perceived:
    """The cache holds pickles, so name only a folder of your own. Empty it after a change to perception."""
    kept = cache / clip.path.parent.name / f"{clip.path.name}.pkl" if cache else None
    if kept and kept.exists():
        return list(pickle.loads(kept.read_bytes()))
    seen = list(record(engine, clip))
    if kept:
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(pickle.dumps(seen))
    return seen
