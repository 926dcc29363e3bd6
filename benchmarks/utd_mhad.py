"""Lays out UTD-MHAD's depth sequences for `train` and `evaluate`: odd subjects to train on, and even ones to test."""

import csv
from pathlib import Path

import numpy as np
import typer
from scipy.io import loadmat

from gesturewire_client.sources import encode_depth

_FPS = 15
_MARGIN = 100
# These are the crop's margins around the top of the head, in standing heights.
_ABOVE, _BELOW, _BESIDE = 0.25, 0.85, 0.42


def main(depth: Path, out: Path) -> None:
    """Writes frame folders and a labels.csv. Each sequence is cropped to where its person is in the first frame."""
    out.mkdir(parents=True)
    with (out / "labels.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["depth", "label", "split", "fps"])
        for path in sorted(depth.glob("*_depth.mat")):
            action, subject, *_ = path.stem.split("_")
            frames = np.pad(loadmat(path)["d_depth"].transpose(2, 0, 1), ((0, 0), *[(_MARGIN, _MARGIN)] * 2))
            rows, columns = np.nonzero(frames[0])
            head, feet, middle = *np.percentile(rows, [0.2, 99.8]), np.median(columns)
            height = max(feet - head, 160)  # The minimum leaves room for a seated person to stand up.
            top, bottom = (round(feet - height + share * height) for share in (-_ABOVE, _BELOW))
            left, right = (round(middle + share * height) for share in (-_BESIDE, _BESIDE))
            (out / path.stem).mkdir()
            for number, frame in enumerate(frames[:, top:bottom, left:right]):
                (out / path.stem / f"{number}.png").write_bytes(encode_depth(frame))
            table.writerow([path.stem, action, "train" if int(subject[1:]) % 2 else "test", _FPS])


if __name__ == "__main__":
    typer.run(main)
