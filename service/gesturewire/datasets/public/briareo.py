"""Reads the Briareo data set: trimmed clips in colour, depth and infrared."""

from pathlib import Path

from gesturewire.datasets.clips import Clip, Footage, Split
from gesturewire.datasets.files import subfolders
from gesturewire.datasets.vocabulary import Vocabulary
from gesturewire_client.protocol import Modality

_FPS = 30
_TAKES = "[0-9]*/g[0-9][0-9]/[0-9]*"  # This leaves out g12_test, a run of every gesture that has no times.


def read(folder: Path, vocabulary: Vocabulary) -> list[Clip] | None:
    clips = []
    for root in (folder, *subfolders(folder)):
        for split in Split:
            rgb, tof = root / "rgb" / split, root / "tof" / split
            for take in sorted({path.relative_to(camera) for camera in (rgb, tof) for path in camera.glob(_TAKES)}):
                sensors = {
                    Modality.COLOUR: Footage(rgb / take / "rgb"),
                    Modality.DEPTH: Footage(tof / take / "tof" / "depth"),
                    Modality.INFRARED: Footage(tof / take / "tof" / "ir"),
                }
                clip = Clip(rgb / take, fps=_FPS, split=split, sensors=sensors)
                clips.append(vocabulary.label_whole(clip, take.parent.name, rgb / take))
    return clips or None
