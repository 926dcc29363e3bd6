"""Shows the model each HaGRID still image for two seconds, and reports what fires and how soon."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import typer

from gesturewire import Engine
from gesturewire.datasets.clips import Clip, Span
from gesturewire.evaluation.playback import play_directly
from gesturewire.evaluation.printing import print_report
from gesturewire.evaluation.scoring import score
from gesturewire_client.sources import SourceFrame, encode_jpeg

_LABELS = {"like": "thumb_up", "dislike": "thumb_down", "stop": "stop", "no_gesture": None}


def _held(path: Path) -> Iterator[SourceFrame]:
    """The still for two seconds, swaying by half a percent of its height. A hand that never stirs fires nothing."""
    picture = np.asarray(cv2.imread(str(path)))
    height, width = picture.shape[:2]
    for tick in range(30):
        matrix = np.array([[1, 0, 0.005 * height * np.sin(tick / 2)], [0, 1, 0]])
        moved = cv2.warpAffine(picture, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
        yield SourceFrame(encode_jpeg(np.asarray(moved)), tick * 1000 / 15)


def main(images: Path, model: str = "hands") -> None:
    engine, playbacks = Engine(model, "cpu"), []
    for folder, label in _LABELS.items():
        for path in sorted((images / folder).iterdir()):
            # The pose has formed by the first frame, so that is where its delay is counted from.
            clip = Clip(path, [Span(label, end_ms=0)] if label else [])
            frames = _held(path)
            playbacks.append(play_directly(engine, clip, frames))
    print_report(score(playbacks))


if __name__ == "__main__":
    typer.run(main)
