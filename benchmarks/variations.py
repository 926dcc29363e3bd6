"""Replays the clips that the model gets right as other cameras would have sent them, and after long movement."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from unittest.mock import patch

import typer

from gesturewire.datasets.reading import read_clips
from gesturewire.engine.engine import Recognizer
from gesturewire.evaluation.landmarks import load_hands
from gesturewire.evaluation.playback import Playback, play_directly
from gesturewire.evaluation.running import play_all
from gesturewire.evaluation.scoring import is_right
from gesturewire.evaluation.variations import Variation
from gesturewire.models.hands.model import HandsModel
from gesturewire.perception.budget import InferenceBudget
from gesturewire.perception.hand_tracker import Track
from gesturewire.perception.perceiver import EncoderState


def main(folders: list[Path], model: str = "hands") -> None:
    recognizer = Recognizer(load_hands(model))
    player = partial(play_directly, recognizer)
    clips = [clip for folder in folders for clip in read_clips(folder, recognizer.model.spec)]
    right = [playback.clip for playback in play_all(player, clips) if is_right(playback)]
    for variation in Variation:
        report(variation, play_all(player, right, variation))
    with patch.object(HandsModel, "new_state", lambda _: EncoderState(track=Track(budget=InferenceBudget(runs=0)))):
        report("no-reserve", play_all(player, right))


def report(name: str, playbacks: Sequence[Playback]) -> None:
    lost = [playback.clip.path.name for playback in playbacks if not is_right(playback)]
    kept = len(playbacks) - len(lost)
    print(f"{name:16}{kept}/{len(playbacks)} ({kept / len(playbacks):.0%})  {' '.join(lost)}", flush=True)


if __name__ == "__main__":
    typer.run(main)
