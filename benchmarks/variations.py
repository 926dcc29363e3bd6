"""Replays the clips that the model gets right as other cameras would have sent them."""

from functools import partial
from pathlib import Path

import typer

from gesturewire.datasets.reading import read_clips
from gesturewire.evaluation.landmarks import load_hands
from gesturewire.evaluation.playback import play_directly
from gesturewire.evaluation.running import play_all
from gesturewire.evaluation.scoring import is_right
from gesturewire.evaluation.variations import Variation
from gesturewire.recognition.recognizer import Recognizer


def main(folders: list[Path], model: str = "hands") -> None:
    recognizer = Recognizer(load_hands(model))
    player = partial(play_directly, recognizer)
    clips = [clip for folder in folders for clip in read_clips(folder, recognizer.model.spec)]
    right = [playback.clip for playback in play_all(player, clips) if is_right(playback)]
    for variation in Variation:
        lost = [playback.clip.path.name for playback in play_all(player, right, variation) if not is_right(playback)]
        kept = len(right) - len(lost)
        print(f"{variation:16}{kept}/{len(right)} ({kept / len(right):.0%})  {' '.join(lost)}", flush=True)


if __name__ == "__main__":
    typer.run(main)
