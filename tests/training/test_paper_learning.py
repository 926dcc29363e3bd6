"""Both of the papers' networks learn a small task with the default recipe, and then recognise it in streams."""

import numpy as np
import pytest

from gesturewire import Engine
from gesturewire.backends import Device
from gesturewire.datasets.clips import Split
from gesturewire.datasets.footage import clip_frames
from gesturewire.datasets.reading import held_out, read_clips
from gesturewire.evaluation.playback import play_directly
from gesturewire.evaluation.scoring import score
from gesturewire.models.papers import vtn
from gesturewire.models.spec import Architecture
from gesturewire.training import dispatch
from gesturewire.training.options import Options
from gesturewire_client.frames import encode_jpeg
from support import write_frames

SETTINGS = {
    Architecture.RT3D_8F: {"epochs": 6, "batch": 6, "rate": 5e-3, "width": 0.06},
    Architecture.MSMHA_VTN: {
        "epochs": 20,
        "batch": 12,
        "rate": 1e-3,
        "size": 32,
        "frames": 4,
        "fps": 6,
        "freeze": True,
    },
}


def turning(label, rng):
    """Stripes that turn a quarter. Both labels show the same pictures, so only their order tells them apart."""
    dark, bright, count = rng.integers(20, 40), rng.integers(210, 230), rng.integers(22, 27)
    level = np.where(np.indices((64, 64, 3))[0] // 8 % 2, bright, dark).astype(np.uint8)
    first, second = [encode_jpeg(level), encode_jpeg(level.transpose(1, 0, 2).copy())][:: 1 if label == "rise" else -1]
    return [first] * (count // 2) + [second] * (count - count // 2)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root, rng = tmp_path_factory.mktemp("stripes"), np.random.default_rng(0)
    for split, count in {"train": 3, "validation": 1, "test": 3}.items():
        for label in ("rise", "fall"):
            for take in range(count):
                write_frames(root / split / label / str(take), turning(label, rng))
    return root


@pytest.mark.parametrize("arch", SETTINGS)
def test_the_network_learns_which_way_stripes_turn_and_fires_once(data, tmp_path, monkeypatch, capsys, arch):
    # A single stage keeps this quick. Other tests check the published sizes.
    monkeypatch.setattr(vtn, "_STAGES", 1)
    dispatch.train(tmp_path / "model", Options(arch, data, **SETTINGS[arch]), Device.CPU, None)
    printed = capsys.readouterr().out
    assert "Top-1: 2/2" in printed
    assert "near chance" not in printed

    engine = Engine(tmp_path / "model", Device.CPU)
    clips = held_out(read_clips(data), Split.TEST)
    report = score([play_directly(engine, clip, clip_frames(clip)) for clip in clips])
    assert report.gesture_clips.right >= 5, "a network that is blind to order gets three of the six"
