"""Compares the CPU time of a frame in `Engine` with MediaPipe Hands', on whole clips as a camera would send them.

The two take turns, a clip at a time, so that both meet the same changes in the machine's speed.
"""

import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import typer

from gesturewire import Engine
from gesturewire.backends import Device, open_backend
from gesturewire.bench.scenes import FPS, camera_frames
from gesturewire.datasets.reading import read_clips
from gesturewire.threads import disable_library_threads


def our_seconds(engine: Engine, frames: Sequence[bytes]) -> float:
    stream, began = engine.stream(), time.process_time()
    for tick, frame in enumerate(frames):
        stream.push(frame, 1000 * tick / FPS)
    return time.process_time() - began


def peer_seconds(peer: subprocess.Popen[str], frames: Sequence[bytes]) -> float:
    assert peer.stdin and peer.stdout
    with tempfile.TemporaryDirectory() as folder:
        for index, frame in enumerate(frames):
            Path(folder, f"{index:05}.jpg").write_bytes(frame)
        print(folder, file=peer.stdin, flush=True)
        return float(peer.stdout.readline())


def main(peer_python: Path, folders: list[Path], clips: int = 20) -> None:
    """Each folder gives about `clips` clips, evenly spaced."""
    disable_library_threads()
    engine = Engine(device=open_backend(Device.CPU, cores=1))
    command = [peer_python, Path(__file__).with_name("mediapipe_cost.py")]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True) as peer:
        for folder in folders:
            found, count, ours, theirs = read_clips(folder), 0, 0.0, 0.0
            for clip in found[:: max(len(found) // clips, 1)]:
                frames = camera_frames(clip.path, clip.fps, most=None)
                count += len(frames)
                ours += our_seconds(engine, frames)
                theirs += peer_seconds(peer, frames)
            costs = f"{1000 * ours / count:.2f} ms against {1000 * theirs / count:.2f}"
            print(f"{folder.name}: {count} frames, {costs}, {theirs / ours:.1f}x", flush=True)


if __name__ == "__main__":
    typer.run(main)
