"""MJPEG cameras with the loose framing of real ones."""

import io
import random
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from gesturewire_client import Modality, mjpeg
from gesturewire_client.mjpeg import read_mjpeg
from gesturewire_client.sources import SourceError, read_frames
from http_camera import http_server
from support import encoded

NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8))
THUMBNAIL = encoded(NOISE.resize((8, 8)))
JPEGS = [
    encoded(NOISE),
    encoded(NOISE, progressive=True),
    encoded(NOISE, restart_marker_blocks=1),
    encoded(NOISE, comment=THUMBNAIL),
]
PART = b"--edge\r\nContent-Type: image/jpeg\r\n\r\n"


def split(chunks):
    return [picture.encoded() for picture in read_mjpeg(chunks, "the camera", None, Modality.COLOUR)]


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (PART, PART),
        (PART.removeprefix(b"--edge\r\n"), PART),
        (PART[2:], PART[2:]),
        (PART.replace(b"jpeg", b"jpg"), PART.replace(b"jpeg", b"jpg")),
        (b"--other\nContent-Length: 1\n\n", b"\0\0\xff--other\nContent-Length: 1\n\n"),
    ],
    ids=["plain", "no first boundary", "no dashes", "image/jpg", "wrong boundary and length"],
)
def test_every_picture_comes_through_whatever_lies_between(first, later):
    body = first + (b"\r\n" + later).join(JPEGS)
    with http_server(lambda _: (200, {"Content-Type": "multipart/x-mixed-replace;boundary=edge"}, [body])) as url:
        assert [frame.image for frame in read_frames(url)] == JPEGS


@pytest.mark.parametrize("longest", [1, 3, 2000])
def test_it_does_not_matter_where_the_network_cuts_the_bytes(longest):
    body, sizes = io.BytesIO(PART + PART.join(JPEGS * 2)), random.Random(0)
    assert split(iter(lambda: body.read(sizes.randint(1, longest)), b"")) == JPEGS * 2


def test_a_picture_does_not_wait_for_the_next():
    chunks = iter([PART + JPEGS[0], PART])
    assert next(read_mjpeg(chunks, "the camera", None, Modality.COLOUR)).encoded() == JPEGS[0]
    assert list(chunks) == [PART]


def test_a_picture_without_its_end_does_not_spoil_the_next():
    cut, whole = split([PART + JPEGS[0][:-2] + PART + JPEGS[1]])
    assert (np.asarray(Image.open(io.BytesIO(cut))).shape, whole) == ((48, 64, 3), JPEGS[1])


def test_a_large_picture_is_scaled_down_for_sending():
    [sent] = split([encoded(Image.new("RGB", (3840, 2160)))])
    assert Image.open(io.BytesIO(sent)).size == (1920, 1080)


@pytest.mark.parametrize(("megabytes", "words"), [(1, "no JPEG pictures"), (40, "32 MiB")])
def test_a_stream_of_something_else_is_refused(megabytes, words):
    with pytest.raises(SourceError, match=words):
        split([bytes(2**20)] * megabytes)


def test_a_camera_that_goes_on_sending_only_boundaries_is_given_up(monkeypatch):
    monkeypatch.setattr(mjpeg, "time", SimpleNamespace(monotonic=count().__next__))
    with pytest.raises(SourceError, match="no pictures"):
        split([PART + JPEGS[0], *[PART] * 20])
