"""Batching, a neighbour's fault and the choice of runtime change no result."""

import numpy as np
import pytest
import torch
from PIL import ImageFilter

from gesturewire.backends import Device, open_backend, torch_backend
from gesturewire.backends.device_crops import crop_on_device
from gesturewire.backends.torch_backend import TorchBackend
from gesturewire.engine.engine import Frame, Recognizer
from gesturewire.engine.stream import GestureStream
from gesturewire.models.hands import model as member
from gesturewire.models.loading import load_model
from gesturewire.perception.decoding import BadFrame, decode_frame
from gesturewire.regions import Region, brightened
from gesturewire_client import Start
from gesturewire_client.sources import SourceFrame
from support import NEEDS_CUDA, SWIPES, fired, recognise, repainted, swipe_frames

TORCH_DEVICES = [Device.TORCH_CPU, pytest.param(Device.CUDA, marks=NEEDS_CUDA)]


def exact_backend(device):
    return open_backend(device) if device is Device.CPU else TorchBackend(device, half=False)


def events(results):
    return [(event.label, event.time_ms) for result in results for event in result.events]


def probabilities(results):
    return np.array([result.probabilities for result in results])


@pytest.mark.parametrize("device", [Device.CPU, *TORCH_DEVICES])
def test_batched_equals_solo_while_sessions_join_leave_and_fail(device):
    recognizer = Recognizer(load_model("hands", exact_backend(device)))
    left, right = (swipe_frames(label)[20:64:2] for label in SWIPES)
    damaged = [SourceFrame(frame.image[:900], frame.time_ms) for frame in left]
    # The step at which each joins, its frames, and its options.
    plans = [(0, left, {}), (5, right, {}), (3, left[:8], {"mirrored": True}), (2, damaged, {})]
    sessions = [GestureStream(recognizer.model, Start(**options)) for *_, options in plans]
    gathered = {session: [] for session in sessions}
    for step in range(30):
        batch = [
            (session, Frame(frames[step - joins].image, session.clock.admit(frames[step - joins].time_ms)))
            for session, (joins, frames, _) in zip(sessions, plans, strict=True)
            if 0 <= step - joins < len(frames)
        ]
        for (session, _), result in zip(batch, recognizer.step(batch), strict=True):
            gathered[session].append(result)

    *healthy, failing = gathered.values()
    assert [type(result) for result in failing] == [BadFrame] * len(damaged)
    assert [fired(results) for results in healthy] == [["swipe_left"], ["swipe_right"], []]
    for results, (_, frames, options) in zip(healthy, plans, strict=False):
        solo = recognise(recognizer, frames, **options)
        np.testing.assert_allclose(probabilities(results), probabilities(solo), atol=1e-3)


def test_a_fault_in_one_session_touches_no_other_in_its_batch(recognizer, monkeypatch):
    def observe_then_fail(networks, inputs):
        observed = real_observe(networks, inputs)  # so every carry in the batch has moved on by the time it fails
        if any(len(frame.pixels) == 640 for frame in inputs):
            raise ZeroDivisionError
        return observed

    frames, real_observe = swipe_frames("swipe_left")[20:64:2], member.observe
    solo = recognise(recognizer, frames)
    monkeypatch.setattr(member, "observe", observe_then_fail)
    sessions = [GestureStream(recognizer.model, Start(rotation=rotation)) for rotation in (90, 0)]
    steps = [[(s, Frame(frame.image, s.clock.admit(frame.time_ms))) for s in sessions] for frame in frames]
    failing, healthy = zip(*map(recognizer.step, steps), strict=True)
    assert {type(outcome) for outcome in failing} == {ZeroDivisionError}
    np.testing.assert_array_equal(probabilities(healthy), probabilities(solo))


def test_a_gesture_after_a_minute_of_stillness_is_caught_as_soon(recognizer):
    frames = swipe_frames("swipe_left")[::2]
    room = repainted(frames[0].image, lambda image: image.filter(ImageFilter.GaussianBlur(40)))

    def after(seconds):
        still = [SourceFrame(room, -tick * 1000 / 15) for tick in range(15 * seconds, 0, -1)]
        return recognise(recognizer, still + frames)

    long, short = after(60), after(4)
    assert [result.inference_ms == 0 for result in long[899:901]] == [True, False], "it rests, and wakes at once"
    assert events(long) == events(short)
    assert fired(long) == ["swipe_left"]


@pytest.mark.parametrize("extend_edges", [False, True])
@pytest.mark.parametrize("device", TORCH_DEVICES)
def test_crops_on_the_device_equal_those_on_the_cpu(device, extend_edges):
    frame = decode_frame(swipe_frames("swipe_left")[30].image, 640)
    views = [(frame, Region(600 + 50j, 300 + 90j)), (frame[::2, ::3] // 3, Region(200 + 200j, -40 + 150j))]
    crops = crop_on_device(views, 128, extend_edges, torch.device("cuda" if device is Device.CUDA else "cpu"))
    expected = [brightened(region.crop(pixels, 128, extend_edges)) for pixels, region in views]
    assert np.abs(crops.cpu().numpy() - expected).mean() < 0.05


@pytest.mark.parametrize("device", TORCH_DEVICES)
@pytest.mark.parametrize("label", SWIPES)
def test_on_the_same_crops_torch_gives_the_compiled_runtimes_results(recognizer, monkeypatch, device, label):
    def crop_on_cpu(views, size, extend_edges, target):
        crops = [brightened(region.crop(frame, size, extend_edges)) for frame, region in views]
        return torch.tensor(np.array(crops), device=target).float()

    monkeypatch.setattr(torch_backend, "crop_on_device", crop_on_cpu)
    compiled = recognise(recognizer, swipe_frames(label))
    results = recognise(Recognizer(load_model("hands", exact_backend(device))), swipe_frames(label))
    assert events(results) == events(compiled)
    np.testing.assert_allclose(probabilities(results), probabilities(compiled), atol=1e-3)
    for ours, theirs in zip(results, compiled, strict=True):
        assert (ours.landmarks is None) == (theirs.landmarks is None)
        assert ours.landmarks is None or np.abs(ours.landmarks - theirs.landmarks).max() < 0.01 / 640


@pytest.mark.parametrize("device", TORCH_DEVICES)
@pytest.mark.parametrize("label", SWIPES)
def test_with_its_own_crops_and_precision_torch_fires_the_same_gesture(recognizer, device, label):
    """A crop's rounding can move a measurement to the next frame, and so the event by a tick or two."""
    [(_, time_ms)] = events(recognise(recognizer, swipe_frames(label)))
    results = recognise(Recognizer(load_model("hands", open_backend(device))), swipe_frames(label))
    assert events(results) == [(label, pytest.approx(time_ms, abs=140))]
