"""The scheduler's turns, charges and drops, and the load policy on top of it, with no thread or real clock."""

import heapq
from collections import Counter
from itertools import count

import pytest

from gesturewire import Result
from gesturewire.perception.budget import ECONOMY_RATE, FULL_RATE
from gesturewire.runtime.admission import CameraUse, LoadShedder, has_room
from gesturewire.runtime.load import LoadMeter
from gesturewire.runtime.overload import Overload
from gesturewire.runtime.scheduler import Job, Queue, Scheduler
from gesturewire.runtime.workers import Workers


class Driver:
    """Drives a scheduler. A job's name is its queue's letter and its number, and a capital letter means lossless."""

    def __init__(self, workers=1, max_batch=1, overload=Overload.SHED):
        self.scheduler, self.queues, self.counts = (
            Scheduler(Workers(workers, workers, max_batch), overload),
            {},
            Counter(),
        )

    def add(self, letters, now=0, looks_costly=False):
        for letter in letters:
            queue = self.queues.setdefault(letter, Queue(list, live=letter.islower()))
            self.counts[letter] += 1
            self.scheduler.add(queue, Job(f"{letter}{self.counts[letter]}", print, now, looks_costly), 4)
        return self

    def start(self, now=0):
        return self.scheduler.next_batch(now)

    def run(self, now=0, **costs_s):
        """The order of the batches. A job takes a millisecond, unless its letter is given another cost."""
        order = []
        while batch := self.start(now):
            order.append("+".join(job.work for job in batch.jobs))
            now += sum(costs_s.get(job.work[0], 0.001) for job in batch.jobs)
            self.scheduler.finish(batch, [None] * len(batch.jobs), now)
        return " ".join(order)

    def dropped(self):
        return [job.work for job in self.scheduler.take_dropped()]


def test_queues_take_turns_and_a_batch_has_one_job_of_each():
    assert Driver(max_batch=3).add("aaabbcd").run() == "a1+b1+c1 d1+a2+b2 a3"


def test_no_more_batches_run_than_there_are_workers_and_no_queue_runs_twice_at_once():
    driver = Driver(workers=2).add("aa")
    assert [bool(driver.start()) for _ in range(2)] == [True, False]
    driver.add("bc")
    assert [bool(driver.start()) for _ in range(2)] == [True, False]


def test_on_one_core_a_camera_runs_beside_a_file_and_nothing_else_shares_it():
    driver = Driver()
    driver.add("a").run()
    driver.add("XY")
    assert [bool(driver.start()) for _ in range(2)] == [True, False]
    driver.add("ab")
    assert [driver.start().jobs[0].work, driver.start()] == ["b1", None]
    cameras = Driver().add("ab")
    assert [bool(cameras.start()) for _ in range(2)] == [True, False]


def test_on_one_core_a_file_is_decoded_beside_its_inference_while_no_camera_streams():
    driver = Driver().add("XYZ")
    assert [bool(driver.start()) for _ in range(3)] == [True, True, False]


def test_turns_go_by_the_time_that_was_taken():
    assert Driver().add("aabbbb").run(a=0.0025) == "a1 b1 b2 b3 a2 b4"


def test_a_file_gets_an_eighth_of_a_cameras_time():
    assert Driver().add("XXaaaa").run(a=0.003) == "a1 X1 a2 a3 X2 a4"


@pytest.mark.parametrize(("now", "second_file_starts"), [(0.5, False), (2, True)])
def test_files_leave_a_worker_free_only_while_a_camera_is_streaming(now, second_file_starts):
    driver = Driver(workers=2)
    driver.add("a").run()
    driver.add("XY", now)
    assert driver.start(now)
    assert bool(driver.start(now)) is second_file_starts


def test_a_live_queue_loses_its_oldest_frames_past_the_limit_and_then_waits_like_a_file():
    driver = Driver()
    assert driver.add("aaaaaabbb").run() == "b1 a3 b2 b3 a4 a5 a6"
    assert driver.dropped() == ["a1", "a2"]


@pytest.mark.parametrize(("overload", "dropped"), [(Overload.SHED, ["a1", "a2"]), (Overload.QUEUE, [])])
def test_shedding_drops_stale_frames_except_the_newest_and_a_files(overload, dropped):
    driver = Driver(overload=overload).add("aaaXX")
    assert sorted(driver.run(now=0.3).split() + dropped) == ["X1", "X2", "a1", "a2", "a3"]
    assert driver.dropped() == dropped


def test_a_new_queues_frame_that_looks_costly_goes_last_and_has_a_batch_to_itself():
    assert Driver(max_batch=4).add("ab", looks_costly=True).add("cd").run() == "c1+d1 a1 b1"


def test_one_stall_makes_no_camera_costly_and_two_slow_frames_do():
    driver = Driver()
    driver.add("a").run(a=1)
    assert not driver.queues["a"].is_costly()
    driver.add("a", now=1).run(now=1, a=1)
    assert driver.queues["a"].is_costly()
    assert driver.queues["a"].cost_s == 1, "a newcomer must not look cheaper than an older camera that is like it"


def test_time_spent_waiting_for_the_gil_or_a_core_makes_no_camera_costly():
    driver = Driver()
    for second in range(8):
        driver.scheduler.finish(driver.add("a", second).start(second), [None], second + 0.5, cpu_s=0.005)
    assert driver.queues["a"].cost_s == pytest.approx(0.005)


@pytest.mark.parametrize(("task", "turn"), [("T", "T2"), ("U", "U1")])
def test_after_a_turn_that_held_the_gil_the_next_waits_while_a_camera_runs(task, turn):
    driver = Driver(workers=2)
    driver.queues = {letter: Queue(list, holds_gil=True) for letter in "TU"}
    driver.add("T").run()
    camera = driver.add("a" + task).start()
    assert driver.start() is None
    driver.scheduler.finish(camera, [None], 0.001)
    assert driver.run() == turn


def test_a_shared_batch_is_charged_by_decoding_and_by_people():
    driver = Driver(max_batch=3).add("abc")
    outcomes = [Result(0, decode_ms=20), Result(0, people=[None] * 16), ValueError()]
    driver.scheduler.finish(driver.start(), outcomes, 0.2)
    assert [queue.charged_s for queue in driver.queues.values()] == pytest.approx([0.03, 0.16, 0.01])


def test_a_queue_that_is_cancelled_gives_back_its_jobs_and_holds_up_no_other():
    driver = Driver().add("aabbc")
    running = driver.start()
    assert [job.work for letter in "ab" for job in driver.scheduler.cancel(driver.queues[letter])] == ["a2", "b1", "b2"]
    driver.scheduler.finish(running, [None], 0)
    assert driver.run() == "c1"


class Simulation:
    """Half a minute of a server. Each camera sends 15 frames a second, and skips those for which it has no room.

    A task always has a step waiting. The arguments are the seconds that each one's jobs take.
    """

    def __init__(self, workers, cameras_s, tasks_s=()):
        self.scheduler, self.shedder = Scheduler(Workers(workers, workers, 4), Overload.SHED), LoadShedder()
        self.cameras = {Queue(list, live=True): cost_s for cost_s in cameras_s}
        self.tasks = {Queue(list, holds_gil=True): cost_s for cost_s in tasks_s}
        self.done, self.shed, self.refusals, self.token_rate = Counter(), [], 0, FULL_RATE
        self.events, self.order = [], count()
        for number, camera in enumerate(self.cameras):
            for tick in range(450):
                self.at((tick + number / len(self.cameras)) / 15, self.send_frame, camera)
        for task in self.tasks:
            self.at(0, self.send_step, task)
        for tick in range(1, 300):
            self.at(tick / 10, self.regulate)
        while self.events:
            self.now, _, action, arguments = heapq.heappop(self.events)
            action(*arguments)
            while batch := self.scheduler.next_batch(self.now):
                self.at(self.now + sum(job.work for job in batch.jobs), self.finish, batch)
        self.kept = [self.done[camera] / 450 for camera in self.cameras]

    def at(self, time_s, action, *arguments):
        heapq.heappush(self.events, (time_s, next(self.order), action, arguments))

    def send_frame(self, camera):
        if camera not in self.shed and len(camera.jobs) + camera.running < 4:
            self.scheduler.add(camera, Job(self.cameras[camera], print, self.now), 4)

    def send_step(self, task):
        self.scheduler.add(task, Job(self.tasks[task], print, self.now))

    def finish(self, batch):
        self.scheduler.finish(batch, [None] * len(batch.jobs), self.now)  # The engine says nothing of who was slow.
        self.done.update(batch.queues)
        if batch.queues[0] in self.tasks and self.now < 30:
            self.send_step(batch.queues[0])

    def regulate(self):
        now, meter = self.now, self.scheduler.meter
        cameras = {camera: CameraUse(now, camera.cost_s) for camera in self.cameras if camera not in self.shed}
        strain = meter.cameras.at(now), meter.late_share(now), self.scheduler.turn_wait(now)
        for camera in self.shedder.excess(*strain, cameras, now):
            self.shed.append(camera)
            self.scheduler.cancel(camera)
        if now > 3:
            self.refusals += not has_room(meter.foreground.at(now), meter.steady_foreground.at(now), cameras.values())
            self.token_rate = min(self.token_rate, meter.token_rate(False, now))

    def shed_numbers(self):
        return [list(self.cameras).index(camera) for camera in self.shed]


@pytest.mark.parametrize(("workers", "step_s"), [(1, 0.01), (2, 0.01), (2, 1)])
def test_beside_four_tasks_cameras_keep_every_frame_and_the_tasks_share_the_rest(workers, step_s):
    run = Simulation(workers, [0.005] * 5 * workers, [step_s] * 4)
    assert (min(run.kept), run.shed, run.refusals, run.token_rate) == (1, [], 0, FULL_RATE)
    assert all(run.done[task] * step_s > 4 for task in run.tasks)


def test_tasks_get_equal_time_and_not_equal_turns():
    run = Simulation(2, [], [0.01, 0.5] * 2)
    assert [run.done[task] * step_s for task, step_s in run.tasks.items()] == pytest.approx([15] * 4, abs=0.6)


@pytest.mark.parametrize("costly_s", [0.1, 0.3])
def test_a_costly_camera_suffers_alone_and_gets_nobody_refused(costly_s):
    run = Simulation(2, [costly_s] + [0.005] * 8)
    assert min(run.kept[1:]) >= 0.98 > 0.7 > run.kept[0]
    assert (run.shed, run.refusals, run.token_rate) == ([], 0, FULL_RATE)


@pytest.mark.parametrize(("workers", "others"), [(1, 2), (2, 14)])
def test_a_costly_camera_is_shed_first_although_it_is_the_oldest(workers, others):
    run = Simulation(workers, [0.15] + [0.005] * others)
    assert run.shed_numbers() == [0]
    assert min(run.kept[1:]) >= 0.98


@pytest.mark.parametrize(("cost_s", "cameras"), [(0.005, 40), (0.1, 6)], ids=["too many", "a slow model"])
def test_among_equals_the_newest_are_shed(cost_s, cameras):
    shed = Simulation(2, [cost_s] * cameras).shed_numbers()
    assert shed == list(range(cameras))[::-1][: len(shed)]
    assert 0.5 < (cameras - len(shed)) * 15 * cost_s / 2 < 2


def test_cameras_may_use_all_of_the_workers_time_and_no_more():
    """Two workers have time for 26.7 of these cameras."""
    assert Simulation(2, [0.005] * 26).shed == []
    assert 24 <= 29 - len(Simulation(2, [0.005] * 29).shed) <= 26


@pytest.mark.parametrize(
    ("age_s", "wait_s", "expected"),
    [(60, 0.5, [0, 6, 12, 24, 24]), (1, 0.26, [0, 6, 12, 24, 24]), (1, 0.5, [0, 20, 20, 24, 24])],
    ids=["settled", "a small rush", "a large rush"],
)
def test_a_long_wait_sheds_few_cameras_at_first_unless_far_too_many_have_just_come(age_s, wait_s, expected):
    shedder, cameras = LoadShedder(), dict.fromkeys(range(40), CameraUse(age_s, 0.003))
    for start in (0, 60):
        shed = [len(shedder.excess(1, 1, wait_s, cameras, start + seconds)) for seconds in (0, 2, 3, 4, 5)]
        assert shed == expected
        assert not shedder.excess(0.5, 0, 0, cameras, start + 6)


def test_beside_a_gpu_more_batches_than_cores_are_under_way_and_their_waits_are_not_load():
    driver = Driver()
    driver.scheduler = Scheduler(Workers(cores=1, threads=3), Overload.SHED)
    *batches, none = [driver.add(letter).start() for letter in "abcd"]
    for batch in batches:
        driver.scheduler.finish(batch, [None], 0.03, cpu_s=0.002, loop_s=0.001)
    assert (none, driver.scheduler.meter.cameras.at(0.03)) == (None, pytest.approx(0.009))


def test_tracking_follows_the_load_of_ordinary_cameras_and_a_costly_ones_follows_its_own_too():
    def rates_after(seconds, busy, foreground=True):
        for _ in range(100 * seconds):
            meter.add_batch(0.02 * busy, 1, foreground, now := next(ticks) / 100)
        return meter.token_rate(False, now), meter.token_rate(True, now)

    meter, ticks = LoadMeter(workers=2, full_batch_s=0), count()
    assert rates_after(5, busy=0.3) == (FULL_RATE, FULL_RATE)
    assert FULL_RATE > rates_after(5, busy=0.6)[0] > ECONOMY_RATE
    assert rates_after(1, busy=1) == (ECONOMY_RATE, ECONOMY_RATE)
    assert rates_after(2, busy=0.1) == (FULL_RATE, FULL_RATE)
    assert rates_after(5, busy=1, foreground=False) == (FULL_RATE, ECONOMY_RATE)
