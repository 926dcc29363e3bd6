"""The scheduler's turns, priority and drops, tested with no socket, thread or real clock."""

import numpy as np
import pytest
from PIL import Image

from gesturewire import Result
from gesturewire.runtime.scheduler import Scheduler
from support import encoded

CHEAP, COSTLY = np.zeros((4, 4, 3), np.uint8), encoded(Image.new("1", (3000, 3000)), "PNG")


class Driver:
    """Drives a scheduler. A frame's tag is its stream's letter and its number, and a capital letter means lossless."""

    def __init__(self, engine, workers=1, max_batch=1):
        self.engine, self.scheduler, self.streams, self.counts = engine, Scheduler(workers, max_batch), {}, {}

    def add(self, letters, now=0, content=CHEAP):
        for letter in letters:
            mode = "lossless" if letter.isupper() else "live"
            stream = self.streams.setdefault(letter, self.engine.stream(mode=mode))
            number = self.counts[letter] = self.counts.get(letter, 0) + 1
            self.scheduler.add(stream.admit(content, 100 * number), f"{letter}{number}", 4, now)
        return self

    def start(self, now=0):
        return self.scheduler.next_batch(now)

    def run(self, now=0, decode_ms=1):
        order = []
        while batch := self.start(now):
            order.append("+".join(job.tag for job in batch.jobs))
            self.scheduler.finish(batch, [Result(0, decode_ms=decode_ms)] * len(batch.jobs), now)
        return " ".join(order)


def test_streams_take_turns_and_a_batch_has_one_frame_of_each(engine):
    assert Driver(engine, max_batch=3).add("aaabbcd").run() == "a1+b1+c1 d1+a2+b2 a3"


def test_no_more_batches_run_than_there_are_workers_and_no_stream_runs_twice_at_once(engine):
    driver = Driver(engine, workers=2).add("aa")
    assert [bool(driver.start()) for _ in range(2)] == [True, False]
    driver.add("bc")
    assert [bool(driver.start()) for _ in range(2)] == [True, False]


def test_cameras_go_first_and_files_get_one_turn_in_eight(engine):
    order = Driver(engine).add("XYZabcdefghij").run()
    assert order.replace("1", "").replace(" ", "") == "XabcdefgYhijZ"


@pytest.mark.parametrize(("now", "second_file_starts"), [(0.5, False), (2, True)])
def test_files_leave_a_worker_free_only_while_a_camera_is_streaming(engine, now, second_file_starts):
    driver = Driver(engine, workers=2)
    driver.add("a").run()
    driver.add("XY", now)
    assert driver.start(now)
    assert bool(driver.start(now)) is second_file_starts


def test_a_live_stream_loses_its_oldest_frames_past_the_limit_and_then_waits_like_a_file(engine):
    driver = Driver(engine)
    driver.add("c").run()
    assert driver.add("aaaaaab").run() == "b1 a3 a4 a5 a6"
    assert driver.scheduler.take_dropped() == ["a1", "a2"]


def test_stale_frames_are_dropped_except_the_newest_and_a_files(engine):
    driver = Driver(engine).add("aaaXX")
    assert sorted(driver.run(now=0.3).split()) == ["X1", "X2", "a3"]
    assert driver.scheduler.take_dropped() == ["a1", "a2"]


def test_a_new_streams_costly_frame_has_low_priority_and_a_batch_to_itself(engine):
    driver = Driver(engine, max_batch=4)
    driver.add("c").run()
    assert driver.add("ab", content=COSTLY).add("cd").run() == "c2+d1 a1 b1"


def test_a_stream_that_was_slow_to_decode_has_low_priority(engine):
    driver = Driver(engine)
    driver.add("a").run(decode_ms=200)
    assert driver.add("ab").run() == "b1 a2"


def test_a_stream_that_leaves_frees_its_frames_and_holds_up_no_other(engine):
    driver = Driver(engine).add("aabbc")
    running = driver.start()
    for letter in "ab":
        driver.scheduler.remove(driver.streams[letter])
    driver.scheduler.finish(running, [Result(0)], 0)
    assert driver.run() == "c1"
