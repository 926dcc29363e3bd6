"""Measures `wake: "stop"`: what gets through in footage with no commands, and whether a swipe after a stop does."""

from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

import typer

from gesturewire import Engine, Result
from gesturewire.datasets.clips import Clip
from gesturewire.datasets.footage import clip_frames
from gesturewire.datasets.reading import read_clips
from perceived import perceived

app = typer.Typer()

_REACTION_MS = 300.0


@app.command()
def silence(folder: Path, model: str = "hands", cache: Path | None = None) -> None:
    """Count the wakes and the gestures in clips that have no commands."""
    engine, wakes, gestures, minutes = Engine(model, "cpu"), 0, 0, 0.0
    for clip in read_clips(folder, engine.spec):
        stream, frames = engine.stream(wake="stop"), perceived(engine, clip, cache)
        results = [stream.push(seen, time_ms) for time_ms, seen in frames]
        woke, fired = sum(message.awake for result in results for message in result.attention), _fired(results)
        wakes, gestures, minutes = wakes + woke, gestures + len(fired), minutes + frames[-1][0] / 60_000
        if woke:
            print(f"{clip.path.name}: woke {woke} times, and gave {fired}")
    print(f"{gestures} gestures and {wakes} wakes in {minutes:.1f} minutes")


@app.command()
def pairs(folder: Path, model: str = "hands") -> None:
    """Play each swipe clip after a stop clip, as one stream. The stop clips take turns, and all must be of one size.

    The two are joined by a cut, and are mostly of different people. In `straight on`, the cut goes from the held palm,
    just after waking, to the first frame of the swipe's clip that has a hand.
    """
    engine = Engine(model, "cpu")
    clips = [clip for clip in read_clips(folder, engine.spec) if clip.spans and clip.path.is_dir()]
    stops = [clip for clip in clips if clip.spans[0].label == "stop"]
    swipes = [clip for clip in clips if clip.spans[0].label.startswith("swipe")]
    for name, straight_on in (("whole clips", False), ("straight on", True)):
        right = 0
        for stop, swipe in zip(cycle(stops), swipes, strict=False):
            results = _play_pair(engine, stop, swipe, straight_on)
            right += (fired := _fired(results)) == [swipe.spans[0].label]
            if fired != [swipe.spans[0].label]:
                woke = any(result.attention for result in results)
                print(f"  {stop.path.name} then {swipe.path.name}: {fired if woke else 'never woke'}")
        print(f"{name}: the swipe and nothing else in {right} of {len(swipes)} pairs ({right / len(swipes):.0%})")


def _play_pair(engine: Engine, stop: Clip, swipe: Clip, straight_on: bool) -> list[Result]:
    stream, results, woke_ms = engine.stream(wake="stop"), list[Result](), float("inf")
    for frame in clip_frames(stop):
        if straight_on and frame.time_ms > woke_ms + _REACTION_MS:
            break
        results.append(stream.push(frame.image, frame.time_ms))
        woke_ms = min(woke_ms, frame.time_ms) if results[-1].attention else woke_ms
    frames, alone = list(clip_frames(swipe)), engine.stream()
    while straight_on and len(frames) > 1 and alone.push(frames[0].image, frames[0].time_ms).landmarks is None:
        frames.pop(0)
    offset_ms = results[-1].time_ms + results[1].time_ms - frames[0].time_ms
    return results + [stream.push(frame.image, frame.time_ms + offset_ms) for frame in frames]


def _fired(results: Sequence[Result]) -> list[str]:
    return [event.label for result in results for event in result.gestures]


if __name__ == "__main__":
    app()
