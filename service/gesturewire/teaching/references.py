"""Simulated hands that a new gesture is compared with: everyday movement, and each of the built-in gestures."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from gesturewire.models.taught.keyframes import pack, unpack
from gesturewire.teaching.distances import Example

REFERENCES_FILE = Path(__file__).with_name("references.npz")


@cache
def references() -> dict[str, list[Example]]:
    """The examples of each label. Those of the background label are everyday movement."""
    examples = defaultdict(list)
    with np.load(REFERENCES_FILE) as file:
        paths = np.split(file["keyframes"], file["ends"][:-1])
        for label, path in zip(file["labels"].tolist(), map(unpack, paths), strict=True):
            examples[label].append(Example(path, path if len(path) == 1 else None))
    return dict(examples)


def save_references(path: Path, labelled: Sequence[tuple[str, Example]]) -> None:
    """An example of one keyframe is a pose."""
    packed = [np.array(pack(example.path), np.int16) for _, example in labelled]
    labels, ends = [label for label, _ in labelled], np.cumsum([len(keyframes) for keyframes in packed])
    np.savez_compressed(path, keyframes=np.concatenate(packed), ends=ends, labels=labels)
