"""Both of the papers' networks learn a small task with the default recipe, and then recognise it in streams."""

from dataclasses import replace

import numpy as np
import pytest

from gesturewire import Engine
from gesturewire.backends import Device
from gesturewire.datasets.clips import Split
from gesturewire.datasets.footage import clip_frames
from gesturewire.datasets.reading import held_out, read_clips
from gesturewire.evaluation.playback import play_directly
from gesturewire.evaluation.scoring import score
from gesturewire.models.papers import catalogue, rt3d, vtn
from gesturewire.models.spec import Architecture
from gesturewire.training import dispatch
from gesturewire.training.options import Options
from gesturewire_client.frames import encode_jpeg
from support import write_frames

SETTINGS = {
    Architecture.RT3D_8F: {"epochs": 12, "batch": 8, "rate": 3e-3},
    Architecture.MSMHA_VTN: {"epochs": 10, "batch": 8, "size": 32, "frames": 4, "fps": 6},
}


def crossing(label, rng):
    """A bar that crosses the picture. Both labels show the same pictures, so only their order tells them apart."""
    ground, bar = rng.integers(0, 60), rng.integers(190, 256)
    for left in np.linspace(0, 44, rng.integers(22, 27)).astype(int)[:: 1 if label == "right" else -1]:
        picture = np.full((64, 64, 3), ground, np.uint8)
        picture[:, left : left + 20] = bar
        yield encode_jpeg(picture)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root, rng = tmp_path_factory.mktemp("crossings"), np.random.default_rng(0)
    for split, count in {"train": 3, "validation": 1, "test": 3}.items():
        for label in ("left", "right"):
            for take in range(count):
                write_frames(root / split / label / str(take), list(crossing(label, rng)))
    return root


@pytest.mark.parametrize("arch", SETTINGS)
def test_the_network_learns_which_way_a_bar_moves_and_fires_once(data, tmp_path, monkeypatch, capsys, arch):
    # Narrow layers and a single stage keep this quick. Other tests check the published sizes.
    monkeypatch.setattr(rt3d, "_WIDTHS", (4, 4, 8, 8, 16))
    monkeypatch.setattr(catalogue, "EIGHT_FRAMES", replace(rt3d.EIGHT_FRAMES, linear=[16 * 9, 64]))
    monkeypatch.setattr(vtn, "_STAGES", 1)
    dispatch.train(tmp_path / "model", Options(arch, data, **SETTINGS[arch]), Device.CPU, None)
    printed = capsys.readouterr().out
    assert "Right as streams: 2/2" in printed
    assert "near chance" not in printed

    engine = Engine(tmp_path / "model", Device.CPU)
    clips = held_out(read_clips(data), Split.TEST)
    report = score([play_directly(engine, clip, clip_frames(clip)) for clip in clips])
    assert (report.gesture_clips.right, report.failures) == (6, [])
