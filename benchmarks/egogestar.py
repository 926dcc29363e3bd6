"""Lays out EgoGestAR's test videos for `train` and `evaluate`, as links in a folder for each split and label."""

import random
from collections import defaultdict
from pathlib import Path

import typer


def main(videos: Path, out: Path, train: int = 17, stroke: list[str] | None = None, seed: int = 0) -> None:
    """TRAIN clips of each stroke, drawn at random, are to train on. The videos do not say who is in them."""
    strokes = defaultdict(list)
    for path in sorted(videos.glob("testvideo_*.mp4")):
        strokes[path.stem.split("_")[1]].append(path.resolve())
    for name in stroke or strokes.keys() - {"unclassified"}:
        random.Random(f"{name}{seed}").shuffle(strokes[name])
        for number, path in enumerate(strokes[name]):
            link = out / ("train" if number < train else "test") / name / path.name
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path)


if __name__ == "__main__":
    typer.run(main)
