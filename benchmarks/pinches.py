"""Plays recorded landmarks of real pinches and real fists to the pointer: what presses, and how far a pinch moves it.

The strokes are trimmed, so each one's first and last hands are held for a second. They are taken to be at 30 fps.
The cued fists and the even-numbered strokes guided the settings, and the odd-numbered strokes guided nothing.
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


def _strokes(folder: Path, label: str, part: str) -> Iterator[tuple[Floats, Floats]]:
    arrays = dict(np.load(folder / "strokes.npz"))
    for index in np.flatnonzero(arrays["labels"] == label)[part == "test" :: 2]:
        stroke = arrays["landmarks"][arrays["offsets"][index] : arrays["offsets"][index + 1]]
        held = np.pad(stroke, ((_FPS, _FPS), (0, 0), (0, 0)), "edge")
        yield held, np.arange(len(held)) * 1000 / _FPS


def _cued_fists(folder: Path) -> Iterator[tuple[Floats, Floats]]:
    """From a second before each prompt to close the fist until two seconds after it."""
    arrays = dict(np.load(folder / "cued.npz"))
    prompted, recording = (
        arrays["cue"] == "close_fist",
        np.searchsorted(arrays["offsets"], range(len(arrays["cue"])), "right"),
    )
    for at in np.flatnonzero(prompted[1:] & ~prompted[:-1]) + 1:
        near = (recording == recording[at]) & (np.abs(arrays["seconds"] - arrays["seconds"][at] - 0.5) < 1.5)
        yield arrays["landmarks"][near], 1000 * arrays["seconds"][near]


def _press(messages: list[Pointer]) -> Pointer | None:
    return next((message for message in messages if message.phase == "down"), None)


def _jolt(engine: Engine, landmarks: Floats, times_ms: Floats) -> float | None:
    """The percent of the screen that the pointer moves, from when the fingers were nine tenths open to `down`."""
    messages = _pointers(engine, landmarks, times_ms)
    if not (down := _press(messages)):
        return None
    gaps = np.linalg.norm((landmarks[:, 4, :2] - landmarks[:, 8, :2]) * [ASPECT, 1], axis=1)[times_ms < down.time_ms]
    open_ms = times_ms[np.flatnonzero(gaps > 0.9 * np.nanmax(gaps))[-1]]
    aim = [message for message in messages if message.time_ms <= open_ms][-1]
    return 100 * float(np.hypot(down.x - aim.x, down.y - aim.y))


def main(folder: Path, part: str = "test") -> None:
    engine = Engine(device="cpu")
    jolts = [_jolt(engine, *stroke) for stroke in _strokes(folder, "two_pinch", part)]
    moved = sorted(round(jolt, 2) for jolt in jolts if jolt is not None)
    print(f"{len(moved)} of {len(jolts)} pinches pressed, and moved the pointer by {moved}% of the screen")
    for name, fists in (("strokes", _strokes(folder, "close_grab", part)), ("cued", _cued_fists(folder))):
        played = [messages for fist in fists if (messages := _pointers(engine, *fist))]
        pressed = sum(_press(messages) is not None for messages in played)
        clicked = sum(any(m.phase == "up" and not m.cancelled for m in messages) for messages in played)
        print(f"{pressed} of {len(played)} fists in {name}.npz pressed, and {clicked} of those were not cancelled")


if __name__ == "__main__":
    typer.run(main)
