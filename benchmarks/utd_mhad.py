"""Lays out UTD-MHAD's depth sequences, with odd subjects to train on and even ones to test, and compares models."""

import csv
from pathlib import Path

import numpy as np
import torch
import typer
from scipy.io import loadmat

from gesturewire.arrays import Floats
from gesturewire.datasets.clips import Clip, Split
from gesturewire.datasets.reading import held_out, read_clips
from gesturewire.models.folder import read_spec, read_weights
from gesturewire.models.papers.model import load_network
from gesturewire.training.distributed import DistributedContext
from gesturewire.training.papers.preparing import Sampling, encode_once, prepare_pictures
from gesturewire.training.papers.windows import labelled_samples
from gesturewire_client.sources import encode_depth

_FPS = 15
_MARGIN = 100
# These are the crop's margins around the top of the head, in standing heights.
_ABOVE, _BELOW, _BESIDE = 0.25, 0.85, 0.42

app = typer.Typer()


@app.command()
def lay_out(depth: Path, out: Path) -> None:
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


@app.command()
def compare(data: Path, cache: Path, models: list[Path]) -> None:
    """Top-1, 3 and 5 of each model and of their sum. Unlike `evaluate`, it shares a frozen encoder's work via CACHE."""
    clips = held_out(read_clips(data), Split.TEST)
    actions = read_spec(models[0]).gesture_labels
    scores = {model.name: _probabilities(model, clips, cache)[:, -len(actions) :] for model in models}
    truth = np.array([actions.index(clip.spans[0].label) for clip in clips])
    for name, table in (scores | {"fused": np.sum(list(scores.values()), axis=0)}).items():
        places = (table >= table[np.arange(len(truth)), truth, None]).sum(axis=1)
        print(name, *(f"top-{k} {(places <= k).sum()}/{len(truth)} ({(places <= k).mean():.1%})" for k in (1, 3, 5)))


@torch.inference_mode()
def _probabilities(model: Path, clips: list[Clip], cache: Path) -> Floats:
    spec, context = read_spec(model), DistributedContext(torch.device("cpu"))
    assert spec.input
    network, sampling = load_network(spec, read_weights(model, spec)).eval(), Sampling(spec.input, spec.fps, 1)
    files = encode_once(network, prepare_pictures(clips, sampling, cache, context), context)
    samples = [sample for pair in zip(clips, files, strict=True) for sample in labelled_samples(*pair, spec, sampling)]
    windows = torch.tensor(np.stack([sample.read(spec.window_frames, 1, None) for sample in samples]))
    return network.logits(windows.float()).softmax(1).numpy()


if __name__ == "__main__":
    app()
