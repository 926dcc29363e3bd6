"""Plays recorded landmarks of real pinches and real fists to the pointer: what presses, and how far a pinch moves it.

The strokes are trimmed, so each one's first and last hands are held for a second. They are taken to be at 30 fps.
Even-numbered strokes guided the settings, and odd-numbered ones guided nothing.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import typer

from gesturewire import Engine, Pointer, TrackedHand
from gesturewire.arrays import Floats
from gesturewire.perception.observation import Observation
from gesturewire.training.recordings import ASPECT

_FPS = 30


def _pointers(engine: Engine, landmarks: Floats, times_ms: Floats) -> list[Pointer]:
    stream, messages = engine.stream(pointer=True), []
    for (x, y, z), time_ms in zip(landmarks.astype(float).transpose(0, 2, 1), times_ms.tolist(), strict=True):
        hands = () if np.isnan(x[0]) else (TrackedHand((1 - x) * ASPECT + 1j * y, 0, depths=z * ASPECT),)
        messages += stream.push(Observation.of_whole_frame(ASPECT, hands=hands), time_ms).pointers
    return messages


def _strokes(engine: Engine, folder: Path, label: str, part: str) -> Iterator[list[Pointer]]:
    arrays = dict(np.load(folder / "strokes.npz"))
    for index in np.flatnonzero(arrays["labels"] == label)[part == "test" :: 2]:
        stroke = arrays["landmarks"][arrays["offsets"][index] : arrays["offsets"][index + 1]]
        held = np.pad(stroke, ((_FPS, _FPS), (0, 0), (0, 0)), "edge")
        yield _pointers(engine, held, np.arange(len(held)) * 1000 / _FPS)


def _cued_fists(engine: Engine, folder: Path) -> Iterator[list[Pointer]]:
    """From a second before each prompt to close the fist until two seconds after it."""
    arrays = dict(np.load(folder / "cued.npz"))
    prompted, recording = (
        arrays["cue"] == "close_fist",
        np.searchsorted(arrays["offsets"], range(len(arrays["cue"])), "right"),
    )
    for at in np.flatnonzero(prompted[1:] & ~prompted[:-1]) + 1:
        near = (recording == recording[at]) & (np.abs(arrays["seconds"] - arrays["seconds"][at] - 0.5) < 1.5)
        yield _pointers(engine, arrays["landmarks"][near], 1000 * arrays["seconds"][near])


def _press(messages: list[Pointer]) -> Pointer | None:
    return next((message for message in messages if message.phase == "down"), None)


def main(folder: Path, part: str = "test") -> None:
    engine = Engine(device="cpu")
    pinches = list(_strokes(engine, folder, "two_pinch", part))
    moved = [100 * np.hypot(down.x - own[0].x, down.y - own[0].y) for own in pinches if (down := _press(own))]
    print(f"{len(moved)} of {len(pinches)} pinches pressed, {np.sort(moved).round(2)}% of the screen from their aim")
    for name, fists in (
        ("strokes", _strokes(engine, folder, "close_grab", part)),
        ("cued", _cued_fists(engine, folder)),
    ):
        pressed = [_press(own) is not None for own in fists if own]
        print(f"{sum(pressed)} of {len(pressed)} fists in {name}.npz pressed")


if __name__ == "__main__":
    typer.run(main)
