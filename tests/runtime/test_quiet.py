"""When a session says that it is quiet, and what it makes of the frames that its client then leaves out."""

import asyncio
from contextlib import closing
from itertools import islice

import numpy as np
import pytest

from gesturewire.runtime.admission import CameraUse, LoadShedder, has_room
from gesturewire.runtime.dispatcher import Dispatcher
from gesturewire.runtime.overload import Overload
from gesturewire.runtime.session import Session
from gesturewire.sample.clips import GESTURES, LOWERED_HAND, film, paint
from gesturewire_client.protocol import FrameHeader, Start
from support import empty_room, swipe_frames

FPS = 15


def play(engine, images, **options):
    """The reply to each image, by its tick. An image of None is left out."""

    async def run():
        replies = {}
        for tick, image in enumerate(images):
            if image is not None:
                header = FrameHeader(tick, tick * 1000 / FPS + 1, after_stillness=images[tick - 1] is None)
                session.submit(image, header)
                replies[tick] = await session.next_reply()
        return replies

    with closing(Dispatcher(None, Overload.QUEUE)) as dispatcher:
        session = Session(engine, Start(**options), dispatcher)
        return asyncio.run(run())


def said(replies, kind):
    return {tick: message for tick, reply in replies.items() for message in reply.messages if message.type == kind}


def swipe_after(still_s, every_frame_s):
    """An empty room that is sent once a second after a while, and a swipe that is under way in the next frame."""
    swipe = [frame.image for frame in swipe_frames("swipe_left")[::2]]
    room, ticks = empty_room(swipe[0]), range(still_s * FPS - 1)
    return [room if tick < every_frame_s * FPS or tick % FPS == 0 else None for tick in ticks] + swipe[14:]


def test_a_swipe_soon_after_the_stream_has_gone_quiet_is_recognised(engine):
    replies = play(engine, swipe_after(3, every_frame_s=2))
    assert [bool(replies[tick].ack.quiet) for tick in (0, 2 * FPS, 3 * FPS + 5)] == [False, True, False]
    assert [gesture.label for gesture in said(replies, "gesture").values()] == ["swipe_left"]


def test_a_gap_of_stillness_scores_as_the_frames_that_it_stands_for(engine):
    every, quiet = (play(engine, swipe_after(7, every_frame_s), scores=True) for every_frame_s in (7, 5))
    assert len(quiet) < len(every) - FPS
    for tick, reply in quiet.items():
        assert reply.ack.scores == pytest.approx(every[tick].ack.scores, abs=1e-3)


@pytest.mark.parametrize("options", [{"poses": True}, {"pointer": True}, {"repeat_ms": {"stop": 2000}}], ids=str)
def test_a_hand_that_is_held_up_keeps_the_full_rate(engine, options):
    raised = list(islice(film(GESTURES["stop"]), 0, 56, 2))
    replies = play(engine, raised + raised[-1:] * 3 * FPS, **options)
    assert not any(reply.ack.quiet for reply in replies.values())


def test_someone_who_is_awake_keeps_the_full_rate_until_they_fall_asleep(engine):
    stop = list(islice(film(GESTURES["stop"]), 0, None, 2))
    replies = play(engine, stop + stop[:1] * 6 * FPS, wake="stop", awake_ms=7000)
    _, asleep = said(replies, "attention")
    assert asleep > len(stop) + 2.5 * FPS
    assert min(tick for tick, reply in replies.items() if reply.ack.quiet) == asleep


def test_a_distant_face_keeps_the_full_rate_until_it_is_as_still_as_a_picture(engine):
    near = paint(LOWERED_HAND, nose=320 + 170j)
    far = np.pad(near[::3, ::3], [(160, 160), (213, 213), (0, 0)], mode="edge")
    for picture, from_s in (near, 1), (far, 20):
        replies = play(engine, [picture] * (from_s + 1) * FPS)
        assert min(tick for tick, reply in replies.items() if reply.ack.quiet) / FPS == pytest.approx(from_s, abs=0.6)


def test_a_file_is_never_quiet(engine):
    replies = play(engine, [swipe_frames("swipe_left")[0].image] * 2 * FPS, mode="lossless")
    assert not any(reply.ack.quiet for reply in replies.values())


def test_idle_cameras_neither_fill_a_server_nor_hide_a_rush():
    idle = [CameraUse(60, 0, is_thinned=True)] * 300
    assert has_room(0.5, 0.5, idle)
    assert not has_room(0.7, 0.5, idle + [CameraUse(0.1, 0)] * 10)


def test_the_cameras_that_cause_an_overload_are_shed_before_idle_ones_that_are_newer():
    shedder, cameras = LoadShedder(), {number: CameraUse(60, 0, is_thinned=number >= 30) for number in range(300)}
    shed = [number for now in (0, 2.5) for number in shedder.excess(1, 1, 0.1, cameras, now)]
    assert shed == list(range(29, 25, -1))
