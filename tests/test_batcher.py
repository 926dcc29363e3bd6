import asyncio
import threading

import pytest

from gesturewire.server.batcher import Batcher
from gesturewire.server.metrics import Metrics
from gesturewire.server.shared_state import SharedWorkerState


class GatedRecognizer:
    """Echoes frames, once its gate is open."""

    def __init__(self):
        self.gate, self.batches = threading.Event(), []

    def step(self, batch):
        assert threading.current_thread() is not threading.main_thread()
        self.gate.wait(30)
        self.batches.append([frame for _, frame in batch])
        if "poison" in self.batches[-1]:
            raise ZeroDivisionError
        return self.batches[-1]


def run(frames, lossless=(), cancelled=(), max_batch=3):
    async def main():
        batcher, tasks = Batcher(1, max_batch, Metrics(SharedWorkerState(), 1)), {}
        for frame in frames:
            tasks[frame] = asyncio.create_task(batcher.submit(recognizer, None, frame, low_priority=frame in lossless))
        await asyncio.sleep(0)
        for frame in cancelled:
            tasks[frame].cancel()
        recognizer.gate.set()
        return await asyncio.gather(*tasks.values(), return_exceptions=True)

    recognizer = GatedRecognizer()
    return asyncio.run(main()), recognizer.batches


def test_an_idle_batcher_starts_at_once_and_then_batches_the_oldest_waiting():
    assert run("abcde") == (list("abcde"), [["a"], ["b", "c", "d"], ["e"]])


def test_live_frames_go_first_and_lossless_ones_get_a_turn_in_eight():
    _, batches = run("aXYZbcdefghijk", lossless="XYZ", max_batch=1)
    assert "".join(frame for [frame] in batches) == "abcdefghXijkYZ"


def test_beside_a_camera_lossless_frames_leave_a_worker_free():
    async def main():
        batcher, camera, files = Batcher(2, 1, Metrics(SharedWorkerState(), 1)), GatedRecognizer(), GatedRecognizer()
        camera.gate.set()
        await batcher.submit(camera, None, "a")
        waiting = [asyncio.create_task(batcher.submit(files, None, frame, low_priority=True)) for frame in "XY"]
        await asyncio.sleep(0)
        await batcher.submit(camera, None, "b")
        assert not files.batches
        files.gate.set()
        assert await asyncio.gather(*waiting) == ["X", "Y"]

    asyncio.run(main())


def test_a_failure_reaches_its_batch_and_the_next_batch_runs():
    (first, second, third, last), _ = run(["a", "poison", "b", "c"], max_batch=2)
    assert (first, type(second), type(third), last) == ("a", RuntimeError, RuntimeError, "c")


@pytest.mark.parametrize(("gone", "batches"), [("a", [["a"], ["b", "c"]]), ("b", [["a"], ["c"]])])
def test_a_session_that_leaves_holds_up_no_other(gone, batches):
    outcomes, ran = run("abc", cancelled=gone)
    assert (outcomes[-1], ran) == ("c", batches)
