"""Training `hands`: its examples, their mirroring and targets, and reproducibility."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from functools import partial

import numpy as np
import torch

from gesturewire.backends import Device
from gesturewire.models.hands.features import MIRROR, FeatureState
from gesturewire.models.spec import Architecture
from gesturewire.perception.config import MotionConfig
from gesturewire.perception.motion import ViewMotion
from gesturewire.perception.observation import Box, Person, TrackedHand
from gesturewire.training import dispatch
from gesturewire.training.annotations import IGNORE_INDEX, frame_targets, stroke_annotation
from gesturewire.training.distributed import DistributedContext
from gesturewire.training.hands import corpus
from gesturewire.training.hands.augmenting import jitter
from gesturewire.training.hands.corpus import Corpus
from gesturewire.training.hands.fitting import HeadTask, random_weights
from gesturewire.training.hands.recipe import TRACKER
from gesturewire.training.loop import Schedule, fit
from gesturewire.training.options import Options
from support import data_path


def test_examples_depend_only_on_their_seed_and_number():
    landmarks = data_path("landmarks")
    examples = [Corpus(TRACKER, 7, landmarks).example(number) for number in range(20)]
    np.testing.assert_equal(asdict(Corpus(TRACKER, 7, landmarks).example(5)), asdict(examples[5]))
    assert len({example.maps.tobytes() for example in examples}) > 15
    assert all(np.isfinite(example.features).all() for example in examples)


def test_the_simulator_runs_the_tracker_that_it_is_given():
    blind = TRACKER.model_copy(update={"motion": MotionConfig(noise_floor=10)})
    assert Corpus(TRACKER, 7).example(0).maps.any()
    assert not Corpus(blind, 7).example(0).maps.any()


def test_mirroring_features_equals_the_features_of_a_mirrored_frame():
    rng, plain, flipped = np.random.default_rng(0), FeatureState(), FeatureState()
    for _ in range(3):
        hands = tuple(TrackedHand(rng.random(21) + 1j * rng.random(21), 0.8, n, leads=not n) for n in (0, 1))
        flow = (rng.normal(size=(12, 12)) + 1j * rng.normal(size=(12, 12))) * (rng.random((12, 12)) < 0.2) / 20
        motion = ViewMotion(rng.random((3, 24, 24), np.float32) ** 8, flow, 0.01 - 0.02j, 0.03)
        person = Person(0, Box(0, 0, 1.5, 1), hands, Box(1.1, 0.1, 1.4, 0.4), motion, head_turn=0.2, head_roll=0.3)
        in_mirror = replace(
            person,
            hands=tuple(replace(hand, points=1.5 - hand.points.conjugate(), handedness=-0.8) for hand in hands),
            face=Box(0.1, 0.1, 0.4, 0.4),
            motion=ViewMotion(motion.maps[..., ::-1].copy(), -flow[:, ::-1].conjugate(), -0.01 - 0.02j, 0.03),
            head_roll=-0.3,
        )
        (plain, features), (flipped, mirrored) = plain.describe(person, 70), flipped.describe(in_mirror, 70)
        np.testing.assert_allclose(features * MIRROR, mirrored, atol=1e-4)


def test_a_stroke_is_a_target_from_before_its_end():
    targets = frame_targets([stroke_annotation("swipe_left", 1, 1)], np.array([0.5, 1.2, 1.6, 1.8, 2.2, 2.4, 3]))
    assert targets.tolist() == [0, 0, IGNORE_INDEX, 1, 1, IGNORE_INDEX, 0]


def test_fitting_learns_its_examples():
    sources, cpu = [partial(jitter, Corpus(TRACKER, 3).example(number)) for number in range(8)], torch.device("cpu")
    curves = fit(HeadTask(random_weights(13, 0), sources, 4e-3, cpu), Schedule(30, 8, 0), DistributedContext(cpu))
    assert curves[-1]["loss"] < curves[0]["loss"] / 4


def test_the_same_options_give_the_same_weights(tmp_path, monkeypatch):
    # Starting the ten pools would take most of this test's time. test_architectures.py trains with a real one.
    monkeypatch.setattr(corpus, "ProcessPool", lambda *_: ThreadPoolExecutor(1))
    options = Options(Architecture.HANDS, data_path("landmarks"), epochs=2, clips=12, finishing_clips=2)
    for name in ("mine", "again"):
        dispatch.train(tmp_path / name, options, Device.CPU, None)
    assert len({(tmp_path / name / "weights.safetensors").read_bytes() for name in ("mine", "again")}) == 1
