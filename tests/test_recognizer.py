"""Caching, batching and the choice of runtime change no result."""

import numpy as np
import pytest
import torch

from gesturewire.frames import BadFrame, decode_frame
from gesturewire.models.base import EncoderInput
from gesturewire.models.folder import read_model_folder
from gesturewire.models.hands import head
from gesturewire.models.hands.vocabulary import MIRRORED_COLUMNS
from gesturewire.models.loading import DEFAULT_MODEL_FOLDER, load_model
from gesturewire.models.runtimes import Device, open_runtime
from gesturewire.recognition.clock import FrameClock
from gesturewire.recognition.recognizer import Frame, Recognizer
from gesturewire.recognition.session import Session
from gesturewire_client import Start
from gesturewire_client.sources import SourceFrame
from support import SWIPES, fired, recognise, swipe_frames

NEEDS_CUDA = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
TORCH_DEVICES = [Device.TORCH_CPU, pytest.param(Device.CUDA, marks=NEEDS_CUDA)]


def probabilities(results):
    return np.array([result.probabilities for result in results])


@pytest.mark.parametrize("fps", [15, 10])
def test_the_cached_stream_equals_recomputing_the_whole_window(model, recognizer, fps):
    images = [frame.image for label in SWIPES for frame in swipe_frames(label)][:: 30 // fps]
    frames = [SourceFrame(image, index * 1000 / fps) for index, image in enumerate(images)]
    streamed = probabilities(recognise(recognizer, frames))

    # No session and no ring: every frame is observed, then all windows are computed at once as in training.
    carry, clock = model.new_carry(), FrameClock(15)
    ticks = np.array([clock.admit(frame.time_ms).tick for frame in frames])
    elapsed = [1000 / 15] + [1000 / fps] * (len(frames) - 1)
    seen = [
        model.observe([EncoderInput(decode_frame(i, 640), ms, carry)]) for i, ms in zip(images, elapsed, strict=True)
    ]
    embedded = model.embed(*map(np.concatenate, zip(*seen, strict=True))).repeat(np.diff(ticks, prepend=-1), axis=0)
    padded = np.pad(embedded.swapaxes(0, 1), ((0, 0), (head.WINDOW_FRAMES - 1, 0), (0, 0)))
    plain, mirrored = head.sequence_logits(read_model_folder(DEFAULT_MODEL_FOLDER)[1], padded)[:, ticks]
    logits = (plain + mirrored[:, MIRRORED_COLUMNS]) / 2

    assert ticks[-1] > head.WINDOW_FRAMES, "the ring must wrap"
    np.testing.assert_allclose(streamed, torch.from_numpy(logits).softmax(1), atol=1e-4)


@pytest.mark.parametrize("device", [Device.CPU, *TORCH_DEVICES])
def test_batched_equals_solo_while_sessions_join_leave_and_fail(device):
    recognizer = Recognizer(load_model("hands", open_runtime(device)))
    left, right = (swipe_frames(label)[20:64:2] for label in SWIPES)
    damaged = [SourceFrame(frame.image[:900], frame.time_ms) for frame in left]
    # The step at which each joins, its frames, and its options.
    plans = [(0, left, {}), (5, right, {}), (3, left[:8], {"mirrored": True}), (2, damaged, {})]
    sessions = [Session(recognizer.model, Start(**options)) for *_, options in plans]
    batched = {session: [] for session in sessions}
    for step in range(30):
        batch = [
            (session, Frame(frames[step - joins].image, session.clock.admit(frames[step - joins].time_ms)))
            for session, (joins, frames, _) in zip(sessions, plans, strict=True)
            if 0 <= step - joins < len(frames)
        ]
        for (session, _), result in zip(batch, recognizer.step(batch), strict=True):
            batched[session].append(result)

    *healthy, failing = batched.values()
    assert [type(result) for result in failing] == [BadFrame] * len(damaged)
    assert [fired(results) for results in healthy] == [["swipe_left"], ["swipe_right"], []]
    for results, (_, frames, options) in zip(healthy, plans, strict=False):
        solo = recognise(recognizer, frames, **options)
        np.testing.assert_allclose(probabilities(results), probabilities(solo), atol=1e-3)


@pytest.mark.parametrize("device", TORCH_DEVICES)
@pytest.mark.parametrize("label", SWIPES)
def test_torch_gives_the_compiled_runtimes_results(recognizer, device, label):
    compiled = recognise(recognizer, swipe_frames(label))
    batched = recognise(Recognizer(load_model("hands", open_runtime(device))), swipe_frames(label))

    def events(results):
        return [(event.label, event.time_ms) for result in results for event in result.events]

    assert events(batched) == events(compiled)
    np.testing.assert_allclose(probabilities(batched), probabilities(compiled), atol=1e-3)
    for ours, theirs in zip(batched, compiled, strict=True):
        assert (ours.landmarks is None) == (theirs.landmarks is None)
        assert ours.landmarks is None or np.abs(ours.landmarks - theirs.landmarks).max() < 0.01 / 640
