"""A still scene's frames are answered on the event loop, with the results and in the order that a worker gives."""

import asyncio
import math
import threading

import pytest
from prometheus_client import CollectorRegistry

from gesturewire.runtime import dispatcher
from gesturewire.server.metrics import batch_size_histogram
from gesturewire_client.sources import SourceFrame
from support import empty_room, fired, recognise, swipe_frames

STILL_FRAMES = 80


@pytest.fixture(scope="module")
def frames():
    """An empty room, a swipe, and the room again."""
    swipe = [frame.image for frame in swipe_frames("swipe_left")[::2]]
    room = empty_room(swipe[0])
    pictures = [room] * STILL_FRAMES + swipe + [room] * 5
    return [SourceFrame(image, tick * 1000 / 15) for tick, image in enumerate(pictures)]


def dispatched(engine, frames, in_step):
    """The results in the order of their answers, and the number of batches.

    The first `in_step` frames go one at a time. The workers then stall until all the rest have been submitted.
    """

    def process(batch):
        assert free.wait(30)
        return engine.process(batch)

    async def run():
        stream, answers, results = engine.stream(mode="lossless"), asyncio.Queue(), []
        stream.process = process
        for tick, frame in enumerate(frames):
            free.set() if tick < in_step else free.clear()
            workers.submit(stream.admit(frame.image, frame.time_ms), answers.put_nowait, len(frames))
            if tick < in_step:
                results.append(await answers.get())
        free.set()
        return results + [await answers.get() for _ in frames[in_step:]]

    free = threading.Event()
    workers = dispatcher.Dispatcher(2, 4, 0, batch_size_histogram(registry := CollectorRegistry()))
    try:
        return asyncio.run(run()), registry.get_sample_value("gesturewire_batch_size_count")
    finally:
        workers.close()


def described(results):
    return [(result.time_ms, result.scores, result.gestures) for result in results]


@pytest.mark.parametrize("loop_share", [0, math.inf])
def test_still_frames_need_no_worker_while_the_loop_has_time_for_them(engine, frames, monkeypatch, loop_share):
    monkeypatch.setattr(dispatcher, "_LOOP_SHARE", loop_share)
    expected, (results, batches) = recognise(engine, frames), dispatched(engine, frames, len(frames))
    still = sum(result.inference_ms == 0 for result in expected)
    assert still > 10
    assert batches == len(frames) - (still if loop_share else 0)
    assert described(results) == described(expected)
    assert fired(results) == ["swipe_left"]


def test_a_still_frame_does_not_overtake_frames_that_are_queued(engine, frames, monkeypatch):
    monkeypatch.setattr(dispatcher, "_LOOP_SHARE", math.inf)
    results, _ = dispatched(engine, frames, STILL_FRAMES)
    assert described(results) == described(recognise(engine, frames))
