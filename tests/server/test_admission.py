"""When a server takes another camera, when it sheds some, and how a balancer finds a replica with room."""

import threading
from contextlib import ExitStack, suppress

import pytest
from websockets.exceptions import ConnectionClosed

from gesturewire.runtime.admission import CameraUse, LoadShedder, has_room
from gesturewire.runtime.overload import Overload
from gesturewire.server.settings import Settings
from replicas import behind_nginx
from support import ManualClock, Wire, serving_in_process, swipe_frames, wait_until


@pytest.mark.parametrize(
    ("recent", "steady", "ages_s", "expected"),
    [
        (1.0, 1.0, [], True),
        (0.4, 0.4, [0.1], True),
        (0.8, 0.8, [60] * 10, True),
        (0.9, 0.6, [60] * 10, False),
        (0.6, 0.9, [60] * 10, False),
        (0.7, 0.5, [60] * 7 + [0.1] * 3, False),
    ],
    ids=[
        "the cameras have left",
        "one has reconnected",
        "room",
        "just got busy",
        "a lull",
        "a rush",
    ],
)
def test_room_for_another_camera(recent, steady, ages_s, expected):
    assert has_room(recent, steady, [CameraUse(age_s, 0) for age_s in ages_s]) is expected


def shed_over(seconds, wait_s, ages_s, load_each=0, late_share=0):
    """The cameras left after this long, where `wait_s` gives the wait for a turn from the time and their number."""
    shedder, left = LoadShedder(), len(ages_s)
    for tick in range(round(10 * seconds)):
        cameras = {number: CameraUse(age_s, 0) for number, age_s in enumerate(ages_s[:left])}
        left -= len(shedder.excess(load_each * left, late_share, wait_s(tick / 10, left), cameras, tick / 10))
    return left


def test_a_hundred_cameras_come_down_to_what_fits_within_six_seconds_and_no_further():
    left = [shed_over(seconds, lambda _, cameras: 0.005 * cameras, [60] * 100) for seconds in (6, 60)]
    assert 9 <= left[0] == left[1] < 12


def test_a_passing_stall_sheds_nobody_unless_newcomers_have_caused_it():
    def stall(seconds, _):
        return 0.3 if 1 < seconds < 2 else 0

    assert shed_over(5, stall, [60] * 10) == 10
    assert shed_over(5, stall, [60] * 8 + [1, 1]) == 9


@pytest.mark.parametrize(("late_share", "left"), [(0.2, [9, 8]), (0.02, [10, 10])])
def test_saturated_workers_shed_one_camera_at_a_time_and_only_if_frames_are_late(late_share, left):
    assert [shed_over(seconds, lambda *_: 0, [60] * 10, 0.1, late_share) for seconds in (4, 60)] == left


def test_one_camera_is_always_kept():
    assert shed_over(30, lambda *_: 5, [60] * 10) == 1


def first_answer_on(port, **options):
    with Wire(port) as wire:
        return wire.start(**options).get("code", "ready")


@pytest.mark.parametrize("overload", Overload)
def test_a_stalled_server_sheds_the_newest_and_refuses_newcomers_unless_told_to_queue(engine, monkeypatch, overload):
    def stall(batch):
        assert release.wait(60)
        return process(batch)

    def a_second_passes():
        """Return once the server has looked at the load since."""
        clock.advance(1)
        service.shared.own.load = -1
        wait_until(lambda: service.shared.own.load >= 0)

    release, process, clock, sheds = threading.Event(), engine.process, ManualClock(), overload is Overload.SHED
    with (
        serving_in_process(engine, Settings(), overload=overload, clock=clock) as (service, port),
        ExitStack() as stack,
    ):
        monkeypatch.setattr(engine, "process", stall)
        stack.callback(release.set)
        cameras = [stack.enter_context(Wire(port)) for _ in range(engine.backend.workers + 4)]
        assert all(camera.start()["type"] == "ready" for camera in cameras)
        for camera in cameras:
            camera.frame(swipe_frames("swipe_left")[0].image, 0)
            camera.socket.send("?")  # Its error shows that the frame before it has been read.
            camera.read()
        for _ in range(5):
            a_second_passes()
        release.set()
        assert all(camera.read_ack() for camera in cameras)
        assert first_answer_on(port) == ("server_full" if sheds else "ready")
        assert first_answer_on(port, mode="lossless") == "ready"
        for camera in cameras:
            with suppress(ConnectionClosed):
                camera.say("end")
        codes = [camera.read_until_closed() for camera in cameras]
        assert (codes, set(codes)) == (sorted(codes), {1000, 1013} if sheds else {1000})
        assert first_answer_on(port) == "ready"


def test_nginx_passes_over_a_full_replica_and_says_why_when_all_are(tmp_path):
    with behind_nginx(tmp_path, 2, "--max-sessions", 2) as (address, replicas), ExitStack() as stack:

        def first_answer(port):
            return stack.enter_context(Wire(port)).start().get("code", "ready")

        # These go around nginx, which therefore takes the full replica for an idle one.
        assert [first_answer(replicas[0].port) for _ in range(2)] == ["ready"] * 2
        assert [first_answer(int(address.rpartition(":")[2])) for _ in range(3)] == ["ready", "ready", "server_full"]
