"""CPU time for each frame, and landmark agreement, beside MediaPipe Hands on the same 640x480 JPEG frames."""

import io
import json
import subprocess
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import typer
from PIL import Image, ImageOps

from gesturewire.evaluation.labels import Clip, read_clips
from gesturewire.evaluation.landmarks import load_hands
from gesturewire.models.hands.features import hand_scale
from gesturewire.recognition.recognizer import Frame, Recognizer, Result
from gesturewire.recognition.session import Session
from gesturewire_client import Start
from gesturewire_client.sources import read_frames

_WIDTH, _HEIGHT = 640, 480
_MOST_FRAMES = 200


@dataclass
class Tally:
    frames: int = 0
    our_seconds: float = 0
    peer_seconds: float = 0
    ours_only: int = 0
    peer_only: int = 0
    errors: list[float] = field(default_factory=list)
    """For frames in which both see a hand: the mean distance between their landmarks, in palm lengths."""

    def __str__(self) -> str:
        ours, peer = (1000 * seconds / self.frames for seconds in (self.our_seconds, self.peer_seconds))
        same = [error for error in self.errors if error < 1] or [np.nan]
        return (
            f"{self.frames:5} frames: ours {ours:5.2f} ms, MediaPipe {peer:5.2f} ms ({peer / ours:.2f}x)."
            f" A hand seen by both in {len(self.errors)}, by us alone in {self.ours_only}, by MediaPipe alone in"
            f" {self.peer_only}; the same hand in {np.isfinite(same).sum()}, landmarks apart by a median"
            f" {np.median(same):.3f} and p95 {np.percentile(same, 95):.3f} palms"
        )


def admitted_frames(session: Session, clip: Clip) -> list[Frame]:
    frames = []
    for frame in read_frames(clip.path, clip.fps):
        if moment := session.clock.admit(frame.time_ms):
            file = io.BytesIO()
            ImageOps.pad(Image.open(io.BytesIO(frame.image)), (_WIDTH, _HEIGHT)).save(file, "JPEG", quality=85)
            frames.append(Frame(file.getvalue(), moment))
        if len(frames) == _MOST_FRAMES:
            break
    return frames


def compare(recognizer: Recognizer, clip: Clip, peer_python: Path, tallies: list[Tally]) -> None:
    session = Session(recognizer.model, Start())
    frames = admitted_frames(session, clip)
    with tempfile.TemporaryDirectory() as folder:
        for index, frame in enumerate(frames):
            Path(folder, f"{index:05}.jpg").write_bytes(frame.image)
        command = [peer_python, Path(__file__).with_name("peer.py"), Path(folder)]
        peer = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    began = time.process_time()
    results = [recognizer.step([(session, frame)])[0] for frame in frames]
    our_seconds = time.process_time() - began

    for tally in tallies:
        tally.frames += len(frames)
        tally.our_seconds += our_seconds
        tally.peer_seconds += peer["cpu_seconds"]
        for result, points in zip(results, peer["landmarks"], strict=True):
            assert isinstance(result, Result)
            if points and result.landmarks is not None:
                theirs = np.array(points) @ [_WIDTH, 1j * _HEIGHT]
                ours = result.landmarks.real * _WIDTH + 1j * result.landmarks.imag * _HEIGHT
                tally.errors.append(np.abs(ours - theirs).mean() / hand_scale(theirs))
            else:
                tally.peer_only += bool(points)
                tally.ours_only += result.landmarks is not None


def main(clips: Path, peer_python: Path) -> None:
    """Clips are grouped by the first word of their names."""
    recognizer = Recognizer(load_hands("hands"))
    groups: dict[str, Tally] = defaultdict(Tally)
    total, listed = Tally(), read_clips(clips, recognizer.model.spec.gesture_labels)
    compare(recognizer, listed[0], peer_python, tallies=[])  # to warm up
    for clip in listed:
        compare(recognizer, clip, peer_python, [total, groups[clip.path.stem.split("_")[0]]])
    for name, tally in [*groups.items(), ("all", total)]:
        print(f"{name:9}{tally}")


if __name__ == "__main__":
    typer.run(main)
