"""Measures Levenshtein accuracy and delay on the continuous recordings in cued.npz, from landmarks alone."""

from pathlib import Path

import typer

from gesturewire import Engine
from gesturewire.datasets.clips import Clip, Span
from gesturewire.evaluation.playback import Playback
from gesturewire.evaluation.printing import print_report
from gesturewire.evaluation.scoring import score
from gesturewire.training.recordings import ASPECT, find_strokes, read_recordings
from gesturewire_client import Start
from replaying import play_landmarks

_SWIPES = ["swipe_left", "swipe_right", "swipe_up", "swipe_down"]


def play_person(engine: Engine, landmarks: Path, person: str) -> list[Playback]:
    """Play each of a person's recordings up to its last swipe prompt, counting every prompt as a real swipe."""
    playbacks = []
    for number, recording in enumerate(read_recordings(landmarks, "cued")):
        if recording.label != person or recording.seconds is None:
            continue
        prompts = [
            (cue, annotation)
            for cue, annotation in zip(recording.cues, find_strokes(recording), strict=True)
            if cue[0] in _SWIPES
        ]
        spans = [
            Span(label, 1000 * (at - 0.6), 1000 * (annotation.ends if annotation.label else at + 1))
            for (label, at), annotation in prompts
        ]
        kept = recording.seconds < prompts[-1][0][1] + 2.4
        clip, times_ms = Clip(Path(f"recording {number}"), spans), 1000 * recording.seconds[kept]
        playbacks.append(
            play_landmarks(engine, clip, recording.hands[kept, 0], times_ms, ASPECT, Start(gestures=_SWIPES))
        )
    return playbacks


def main(landmarks: Path, tests: list[str]) -> None:
    """Each of TESTS is PERSON=MODEL, with a model that was trained with `--leave-out PERSON`."""
    pairs = (test.split("=") for test in tests)
    playbacks = [
        playback for person, model in pairs for playback in play_person(Engine(model, "cpu"), landmarks, person)
    ]
    print_report(score(playbacks).model_copy(update={"failures": []}))


if __name__ == "__main__":
    typer.run(main)
