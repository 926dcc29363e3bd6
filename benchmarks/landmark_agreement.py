"""Compares the tracker's landmarks with those of MediaPipe Hands, on the benchmark's `hands` scene."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import typer

from gesturewire import Engine
from gesturewire.bench.parts import Scene
from gesturewire.bench.scenes import build_scenes, landmarks_in
from gesturewire.models.hands.hand_features import hand_scale

_WIDTH, _HEIGHT = 640, 480


def main(clips: Path, peer_python: Path) -> None:
    engine = Engine(device="cpu")
    frames = build_scenes(clips, engine)[Scene.HANDS]
    with tempfile.TemporaryDirectory() as folder:
        for index, frame in enumerate(frames):
            Path(folder, f"{index:05}.jpg").write_bytes(frame)
        command = [peer_python, Path(__file__).with_name("mediapipe_landmarks.py"), Path(folder)]
        peer = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    errors, ours_only, peer_only = [], 0, 0
    for ours, points in zip(landmarks_in(engine, frames), peer, strict=True):
        if points and ours is not None:
            theirs = np.array(points) @ [_WIDTH, 1j * _HEIGHT]
            errors.append(np.abs(ours @ [_WIDTH, 1j * _HEIGHT] - theirs).mean() / hand_scale(theirs))
        else:
            ours_only, peer_only = ours_only + (ours is not None), peer_only + bool(points)
    same = [error for error in errors if error < 1]
    print(
        f"Of {len(frames)} frames, both see a hand in {len(errors)}, we alone in {ours_only}, MediaPipe in {peer_only}."
    )
    print(f"Same hand in {len(same)}: apart by median {np.median(same):.3f}, p95 {np.percentile(same, 95):.3f} palms.")


if __name__ == "__main__":
    typer.run(main)
