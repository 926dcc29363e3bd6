"""Measures accuracy from landmarks alone, on the webcam landmark clips of Geffen-Cooper/Gesture_Recognition."""

from pathlib import Path

import numpy as np
import typer

from gesturewire import Engine
from gesturewire.datasets.clips import Clip, Span
from gesturewire.evaluation.playback import Playback
from gesturewire.evaluation.printing import print_report
from gesturewire.evaluation.scoring import score
from gesturewire.training.recordings import ASPECT
from replaying import play_landmarks

_LABELS = {0: "swipe_left", 1: "swipe_right", 2: "swipe_up", 3: "swipe_down"}
_LABELS |= {10: "zoom_in", 11: "wave", 22: "zoom_out", 23: "thumb_up"}


def play_clips(engine: Engine, folder: Path, fps: float) -> list[Playback]:
    playbacks = []
    for number, label in _LABELS.items():
        for path in sorted(folder.rglob(f"*_label_{number}.csv")):
            table = np.loadtxt(path, delimiter=",", skiprows=1)
            hand = table[:, :21] * ASPECT + 1j * table[:, 21:42]
            hand[~hand.any(axis=1)] = np.nan
            playbacks.append(
                play_landmarks(engine, Clip(path, [Span(label)]), hand, np.arange(len(hand)) * 1000 / fps, ASPECT)
            )
    return playbacks


def main(collected_data: Path, model: str = "hands", fps: float = 20) -> None:
    """The clips do not record their frame rate; 20 is the rate at which that project captures for recognition."""
    print_report(score(play_clips(Engine(model, "cpu"), collected_data, fps)))


if __name__ == "__main__":
    typer.run(main)
