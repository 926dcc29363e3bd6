"""Measures the pointer's jitter, lag and direction, on photographs of open hands that are moved along a known path.

The footage is composed: the hand is real, and the movement and the sensor noise are added. Every second photograph is
sent mirrored.
"""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import typer

from gesturewire import Engine, Pointer
from gesturewire.arrays import Floats, Pixels, Points
from gesturewire.models.hands.hand_features import hand_scale
from gesturewire_client.sources import encode_jpeg

_NOISE = 5.0  # The standard deviation, in grey levels, is about that of a webcam indoors.
_LONGER_SIDE = 640
_REST_S, _QUICK_S, _SLOW_S = (1.6, 3.5), (3.5, 6.0), (6.0, 8.5)


class Figures(NamedTuple):
    jitter: float
    """The root mean square distance from the mean at rest, in percent of the screen."""
    quick_lag_ms: float
    slow_lag_ms: float
    right_way_round: bool


def path(seconds: Floats) -> Points:
    """The hand's offset in the unmirrored picture, in palms. It rises, rests, and draws a quick and a slow circle."""
    radius = np.select([seconds < _QUICK_S[0], seconds < _SLOW_S[0]], [0, 0.5], 0.2)
    circle = 1j * radius * (np.exp(2j * np.pi * (seconds - _QUICK_S[0]) / 2.5) - 1)
    return np.asarray(circle + 0.5j * np.maximum(1 - seconds / 0.5, 0))


def _palm_pixels(engine: Engine, picture: Pixels) -> float | None:
    stream = engine.stream()
    hands = [hand for tick in range(6) for person in stream.push(picture, 67 * tick).people for hand in person.hands]
    return hand_scale(hands[-1].points) * len(picture) if hands else None


def _fit(messages: list[Pointer], span_s: tuple[float, float]) -> tuple[float, Floats]:
    """The delay at which the path best explains the pointer, and the gain along each axis."""
    seconds, x, y = np.array(
        [(m.time_ms / 1000, m.x, m.y) for m in messages if span_s[0] + 0.3 < m.time_ms / 1000 < span_s[1]]
    ).T
    fits = []
    for lag_ms in range(-50, 300):
        offsets = path(seconds - lag_ms / 1000)
        across, down = np.polyfit(offsets.real, x, 1, full=True), np.polyfit(offsets.imag, y, 1, full=True)
        fits.append((across[1].sum() + down[1].sum(), lag_ms, np.array([across[0][0], down[0][0]])))
    return min(fits, key=lambda fit: fit[0])[1:]


def measure(engine: Engine, picture: Pixels, mirrored: bool) -> Figures | None:
    """The figures for one RGB photograph, or None if the pointer did not stay for the whole path."""
    if not (palm := _palm_pixels(engine, picture)):
        return None
    stream, rng, messages = engine.stream(pointer=True, mirrored=mirrored), np.random.default_rng(0), list[Pointer]()
    seconds = np.arange(0, _SLOW_S[1], 1 / 15)
    for time_s, offset in zip(seconds, palm * path(seconds), strict=True):
        matrix = np.array([[1, 0, offset.real], [0, 1, offset.imag]])
        moved = cv2.warpAffine(picture, matrix, picture.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        noisy = (moved + _NOISE * rng.standard_normal((*moved.shape[:2], 1), np.float32)).clip(0, 255).astype(np.uint8)
        frame = np.ascontiguousarray(noisy[:, :: -1 if mirrored else 1, ::-1])
        messages += stream.push(encode_jpeg(frame), 1000 * time_s).pointers
    resting = [complex(m.x, m.y) for m in messages if _REST_S[0] < m.time_ms / 1000 < _REST_S[1]]
    if not resting or any(message.phase != "move" for message in messages):
        return None
    (quick_ms, gains), (slow_ms, _) = _fit(messages, _QUICK_S), _fit(messages, _SLOW_S)
    # The picture's right is the person's left.
    return Figures(100 * float(np.std(resting)), quick_ms, slow_ms, bool(gains[0] < 0 < gains[1]))


def main(photographs: list[Path]) -> None:
    engine, rows = Engine(device="cpu"), []
    for number, file in enumerate(photographs):
        picture = np.asarray(cv2.imread(str(file)))[..., ::-1]
        scale = min(_LONGER_SIDE / max(picture.shape), 1)
        picture = np.asarray(cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
        print(file.name, figures := measure(engine, picture, mirrored=bool(number % 2)))
        rows += [figures] if figures else []
    right = sum(row.right_way_round for row in rows)
    print(f"{len(rows)} of {len(photographs)} kept the pointer, and {right} moved it the right way round")
    for name, values in zip(Figures._fields[:3], np.array(rows).T, strict=False):
        print(f"{name}: median {np.median(values):.3g}, worst {values.max():.3g}")


if __name__ == "__main__":
    typer.run(main)
