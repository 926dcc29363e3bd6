from dataclasses import asdict

import numpy as np

from gesturewire.models.hands.features import MIRROR, FeatureStream
from gesturewire.training.corpus import make_example
from gesturewire.training.fitting import Fitter
from gesturewire.training.marks import UNSURE, frame_targets, stroke_mark
from support import data_path, run_cli, serving


def test_examples_depend_only_on_their_seed_and_number():
    landmarks = data_path("landmarks")
    examples = [make_example(number, 7, landmarks) for number in range(20)]
    np.testing.assert_equal(asdict(make_example(5, 7, landmarks)), asdict(examples[5]))
    assert len({example.maps.tobytes() for example in examples}) > 15
    assert all(np.isfinite(example.features).all() for example in examples)


def test_mirroring_features_equals_the_features_of_a_mirrored_frame():
    rng, plain, flipped = np.random.default_rng(0), FeatureStream(), FeatureStream()
    for _ in range(3):
        points, maps = rng.random(21) + 1j * rng.random(21), rng.random((3, 24, 24), np.float32) ** 8
        features = plain.update(points, 0.8, maps, 1.5, 70)
        mirrored = flipped.update(1.5 - points.conjugate(), -0.8, maps[..., ::-1], 1.5, 70)
        np.testing.assert_allclose(features * MIRROR, mirrored, atol=1e-4)


def test_a_stroke_is_a_target_from_before_its_end():
    targets = frame_targets([stroke_mark("swipe_left", 1, 1)], np.array([0.5, 1.2, 1.6, 1.8, 2.2, 2.4, 3]))
    assert targets.tolist() == [0, 0, UNSURE, 1, 1, UNSURE, 0]


def test_fitting_learns_its_examples():
    losses = list(Fitter(0).fit([make_example(number, 3, None) for number in range(12)], epochs=60, peak_rate=4e-3))
    assert losses[-1] < losses[0] / 4


def test_the_same_command_gives_the_same_weights_and_they_serve(tmp_path):
    for name in ("mine", "again"):
        run = run_cli(
            "train", "--arch", "hands", "--clips", 24, "--finishing-clips", 8, "--epochs", 2, "--out", tmp_path / name
        )
        assert run.returncode == 0, run.stderr
    assert len({(tmp_path / name / "weights.safetensors").read_bytes() for name in ("mine", "again")}) == 1
    with serving("--model", tmp_path / "mine", "--model", "hands") as server:
        listing = server.get("/v1/models").json()
    assert (listing["default"], [model["name"] for model in listing["models"]]) == ("mine", ["mine", "hands"])
    assert "already exists" in run_cli("train", "--out", tmp_path / "mine").stderr
