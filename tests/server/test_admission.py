"""When a server takes another camera, when it sheds some, and how a balancer finds a replica with room."""

from contextlib import ExitStack

import pytest

from gesturewire.server.admission import LoadShedder, has_room
from replicas import behind_nginx
from support import Wire


@pytest.mark.parametrize(
    ("recent", "steady", "ages_s", "expected"),
    [
        (1.0, 1.0, [], True),
        (0.4, 0.4, [0.1], True),
        (0.6, 0.6, [60] * 10, True),
        (0.8, 0.6, [60] * 10, False),
        (0.6, 0.8, [60] * 10, False),
        (0.6, 0.5, [60] * 7 + [0.1] * 3, False),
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
    assert has_room(recent, steady, ages_s) is expected


def shed_over(seconds, wait_s, ages_s, load_each=0):
    """The cameras left after this long, where `wait_s` gives the wait for a turn from the time and their number."""
    shedder, left = LoadShedder(), len(ages_s)
    for tick in range(round(10 * seconds)):
        left -= shedder.excess(load_each * left, wait_s(tick / 10, left), ages_s[:left], tick / 10)
    return left


def test_a_hundred_cameras_come_down_to_what_fits_within_six_seconds_and_no_further():
    left = [shed_over(seconds, lambda _, cameras: 0.005 * cameras, [60] * 100) for seconds in (6, 60)]
    assert 9 <= left[0] == left[1] < 12


def test_a_passing_stall_sheds_nobody_unless_newcomers_have_caused_it():
    def stall(seconds, _):
        return 0.3 if 1 < seconds < 2 else 0

    assert shed_over(5, stall, [60] * 10) == 10
    assert shed_over(5, stall, [60] * 8 + [1, 1]) == 4


def test_saturated_workers_shed_one_camera_at_a_time_even_if_turns_come_in_time():
    assert [shed_over(seconds, lambda *_: 0, [60] * 10, load_each=0.1) for seconds in (4, 60)] == [9, 8]


def test_one_camera_is_always_kept():
    assert shed_over(30, lambda *_: 5, [60] * 10) == 1


def test_nginx_passes_over_a_full_replica_and_says_why_when_all_are(tmp_path):
    with behind_nginx(tmp_path, 2, "--max-sessions", 2) as (address, replicas), ExitStack() as stack:

        def first_answer(port):
            return stack.enter_context(Wire(port)).start().get("code", "ready")

        # These go around nginx, which therefore takes the full replica for an idle one.
        assert [first_answer(replicas[0].port) for _ in range(2)] == ["ready"] * 2
        assert [first_answer(int(address.rpartition(":")[2])) for _ in range(3)] == ["ready", "ready", "server_full"]
