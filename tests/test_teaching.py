"""Teaching `hands` a word of sign language from a real clip."""

import io

import numpy as np
import pytest
from PIL import Image

from gesturewire import Engine
from gesturewire.backends import Device
from gesturewire.errors import UserError
from gesturewire.models.spec import Architecture
from gesturewire.training import dispatch
from gesturewire.training.hands import teaching
from gesturewire.training.options import Options
from gesturewire_client.sources import SourceFrame, read_frames
from support import SWIPES, data_path, encoded, fired, recognise, swipe_frames, write_frames


def teach(root):
    dispatch.train(root / "model", Options(Architecture.HANDS, root / "data", clips=100), Device.CPU, None)


def test_a_taught_gesture_fires_beside_the_built_in_ones(engine, tmp_path, monkeypatch):
    monkeypatch.setattr(teaching, "_REHEARSALS", 100)
    clip = data_path("clips/sign_thanks.mkv")
    (tmp_path / "data/thanks").mkdir(parents=True)
    (tmp_path / "data/thanks/1.mkv").symlink_to(clip)
    teach(tmp_path)
    taught = Engine(str(tmp_path / "model"), engine.backend)
    assert taught.spec.gesture_labels == [*engine.spec.gesture_labels, "thanks"]

    moved = [
        SourceFrame(encoded(Image.open(io.BytesIO(frame.image)).rotate(4, translate=(40, 10))), 1.15 * frame.time_ms)
        for frame in read_frames(clip)
    ]
    results = recognise(taught, moved)
    assert fired(results) == ["thanks"]
    np.testing.assert_allclose([sum(result.scores.values()) for result in results], 1, atol=1e-5)
    assert [fired(recognise(taught, swipe_frames(label))) for label in SWIPES] == [[label] for label in SWIPES]


def test_a_recording_without_a_hand_is_named(tmp_path):
    write_frames(tmp_path / "data/nod/wall", [frame.image for frame in swipe_frames("swipe_left")[:15]])
    with pytest.raises(UserError, match="wall: no hand was found"):
        teach(tmp_path)
