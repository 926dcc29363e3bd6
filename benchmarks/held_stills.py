"""Shows the model each HaGRID still image for two seconds, and reports what fires and how soon."""

from pathlib import Path

import typer

from gesturewire import Engine
from gesturewire.datasets.clips import Clip, Span
from gesturewire.evaluation.playback import play_directly
from gesturewire.evaluation.printing import print_report
from gesturewire.evaluation.scoring import score
from gesturewire_client.sources import SourceFrame

_LABELS = {"like": "thumb_up", "dislike": "thumb_down", "stop": "stop", "no_gesture": None}


def main(images: Path, model: str = "hands") -> None:
    engine, playbacks = Engine(model, "cpu"), []
    for folder, label in _LABELS.items():
        for path in sorted((images / folder).iterdir()):
            # The pose has formed by the first frame, so that is where its delay is counted from.
            clip = Clip(path, [Span(label, end_ms=0)] if label else [])
            frames = (SourceFrame(path.read_bytes(), index * 1000 / 15) for index in range(30))
            playbacks.append(play_directly(engine, clip, frames))
    print_report(score(playbacks))


if __name__ == "__main__":
    typer.run(main)
