"""Video files and folders as people have them."""

import io

import numpy as np
import pytest
from PIL import Image

from gesturewire_client.sources import SourceError, is_live, read_frames
from support import encoded, write_video

PICTURE = np.zeros((64, 96, 3), np.uint8)
PICTURE[:32, :32] = 255


def first_picture(path):
    return np.asarray(Image.open(io.BytesIO(next(read_frames(path)).image)), float)


@pytest.mark.parametrize("hflip", [False, True])
@pytest.mark.parametrize("quarter_turns", range(4))
def test_the_rotation_tag_is_honoured(tmp_path, quarter_turns, hflip):
    # A player turns the stored picture counterclockwise by the tag, and then flips it.
    stored = np.rot90(PICTURE[:, ::-1] if hflip else PICTURE, -quarter_turns)
    path = write_video(tmp_path / "phone.mp4", [stored] * 2, [0, 33], 90 * quarter_turns, hflip)
    assert np.abs(first_picture(path) - PICTURE).mean() < 3


def test_wide_pixels_are_made_square(tmp_path):
    assert (
        first_picture(write_video(tmp_path / "dv.mp4", [PICTURE[:, ::2]], [0], pixel_aspect=2)).shape == PICTURE.shape
    )


@pytest.mark.parametrize("name", ["variable.mp4", "a: b #1 é.mkv"])
def test_variable_timing_is_honoured_unless_fps_is_given(tmp_path, name):
    path = write_video(tmp_path / name, [PICTURE] * 5, [500, 533, 700, 720, 1000])
    assert [frame.time_ms for frame in read_frames(path)] == pytest.approx([0, 33, 200, 220, 500], abs=1)
    assert [frame.time_ms for frame in read_frames(path, fps=10)] == pytest.approx([0, 100, 200, 300, 400])


def test_a_folder_is_read_in_counting_order_without_stray_files(tmp_path):
    for name in ("frame10.jpg", "Frame2.JPG", "frame1.png", ".DS_Store", "._frame1.jpg", "Thumbs.db"):
        (tmp_path / name).write_bytes(name.encode())
    frames = [(frame.image, frame.time_ms) for frame in read_frames(tmp_path, fps=10)]
    assert frames == [(b"frame1.png", 0), (b"Frame2.JPG", 100), (b"frame10.jpg", 200)]


def test_a_large_video_is_scaled_down(tmp_path):
    (tmp_path / "still.png").write_bytes(encoded(Image.new("RGB", (1080, 1920)), "PNG"))
    assert first_picture(tmp_path / "still.png").shape == (640, 360, 3)


@pytest.mark.parametrize(
    ("name", "cause"), [("absent.mp4", "does not exist"), ("junk.mp4", "as video"), ("", "no JPEG")]
)
def test_an_unreadable_source_is_named(tmp_path, name, cause):
    (tmp_path / "junk.mp4").write_bytes(b"not a video")
    with pytest.raises(SourceError, match=cause):
        list(read_frames(tmp_path / name))


def test_cameras_are_live_and_files_are_not_wherever_they_are():
    assert all(map(is_live, ["0", "rtsp://127.0.0.1/live.mp4", "http://127.0.0.1/video.mjpg"]))
    assert not any(map(is_live, ["0.mp4", "http://127.0.0.1/talk.MP4?key=1", "file:///talk.mkv"]))


def test_a_missing_camera_is_named():
    with pytest.raises(SourceError, match="Camera 63"):
        list(read_frames("63"))
