"""The `sample` command."""

from pathlib import Path
from typing import Annotated

import typer

from gesturewire.backends import Device
from gesturewire.cli.options import DeviceOption, WeightsDirOption
from gesturewire.errors import UserError


def sample(
    save: Annotated[Path | None, typer.Option(help="Write the clip to this new MP4 file instead.")] = None,
    device: DeviceOption = Device.AUTO,
    weights_dir: WeightsDirOption = None,
) -> None:
    """Draw a hand that makes three gestures, and recognise them. It needs no camera and no server."""
    from gesturewire.engine.engine import Engine
    from gesturewire.sample.clips import FPS, GESTURES, film
    from gesturewire.sample.video import save_video

    frames = (frame for path in GESTURES.values() for frame in film(path))
    if save:
        if save.exists():
            raise UserError(f"{save} already exists: name a new file.")
        save_video(frames, save)
        print(f"Wrote {save}. Play it with: gesturewire stream {save} --local")
        return
    print("A drawn hand swipes left, swipes right, and then holds still. The default model sees:", flush=True)
    stream = Engine(device=device, weights_dir=weights_dir).stream()
    for number, frame in enumerate(frames):
        for gesture in stream.push(frame, 1000 * number / FPS).gestures:
            print(f"{gesture.time_ms / 1000:7.2f} s  {gesture.label}  confidence {gesture.confidence:.2f}", flush=True)
