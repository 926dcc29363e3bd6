"""How long after a pose has formed it fires, on the labelled clips of poses.

The moment of forming is model-labelled: it is the first frame from which the tracked hand stays, up to the event,
within a third of a palm of where it is at the event.
"""

from pathlib import Path

import numpy as np
import typer

from gesturewire.datasets.clips import Clip
from gesturewire.datasets.reading import read_clips
from gesturewire.engine.engine import Frame, Recognizer, Result
from gesturewire.engine.stream import GestureStream
from gesturewire.evaluation.landmarks import load_hands
from gesturewire.models.hands.features import hand_scale
from gesturewire_client import Start
from gesturewire_client.sources import read_frames

_POSES = ("stop", "thumb_up", "thumb_down")


def delay_ms(recognizer: Recognizer, clip: Clip) -> float | None:
    session, hands = GestureStream(recognizer.model, Start(mirrored=clip.mirrored, scores=True)), []
    for frame in read_frames(clip.path, clip.fps):
        if not (moment := session.clock.admit(frame.time_ms)):
            continue
        [result] = recognizer.step([(session, Frame(frame.image, moment))])
        assert isinstance(result, Result)
        if result.landmarks is not None:
            hands.append((frame.time_ms, session.lanes["colour"].carry.points))
        if hands and any(event.label == clip.spans[0].label for event in result.events):
            formed_ms, held = hands[-1]
            for time_ms, points in reversed(hands):
                if np.abs(points - held).mean() > hand_scale(held) / 3:
                    break
                formed_ms = time_ms
            return frame.time_ms - formed_ms
    return None


def main(folder: Path, model: str = "hands") -> None:
    recognizer = Recognizer(load_hands(model))
    clips = [c for c in read_clips(folder, recognizer.model.spec) if c.spans and c.spans[0].label in _POSES]
    delays = sorted(round(delay) for clip in clips if (delay := delay_ms(recognizer, clip)) is not None)
    print(f"{len(delays)} of {len(clips)} poses fired, after {delays} ms; median {np.median(delays):.0f} ms")


if __name__ == "__main__":
    typer.run(main)
