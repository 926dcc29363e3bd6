"""Damaged and cut-off videos are read as far as they decode, and are reported. Intact ones are never reported."""

import numpy as np
import pytest

from gesturewire.datasets.clips import Clip
from gesturewire.datasets.footage import clip_frames
from gesturewire_client import Modality
from gesturewire_client.sources import encode_depth, open_source
from support import run_cli, write_frames
from videos import CODECS, FAST_START, FRAGMENTED, STEADY_MS, cut, overwrite, packet_position, write_clip

MP4_FAMILY = ("mp4", "mov", "3gp")
VARIABLE_MS = [0, 40, 80, 1000, 1040, 2400, 2440, 2480, 4000]


def read(path, **options):
    """Return the frames' times and the reports of damage."""
    reports = []
    return [frame.time_ms for frame in open_source(path, on_damage=reports.append, **options).frames], reports


@pytest.mark.parametrize("suffix", CODECS)
def test_a_whole_file_gives_no_false_alarm(tmp_path, suffix):
    short_ms, without_duration = (
        STEADY_MS[:20],
        {"piped": True, "options": FRAGMENTED if suffix in MP4_FAMILY else None},
    )
    for writing in [
        {"times_ms": short_ms, "audio_s": 3},
        {"times_ms": VARIABLE_MS},
        {"times_ms": VARIABLE_MS, "last_ms": 3000},
        {"times_ms": range(5000, 5800, 40)},
        {"times_ms": [0, 40]},
        {"times_ms": short_ms, **without_duration},
        {"times_ms": short_ms, "audio_s": 3, **without_duration},
    ]:
        times, reports = read(write_clip(tmp_path / f"whole.{suffix}", **writing))
        assert (len(times), reports) == (len(writing["times_ms"]), []), writing


def test_a_webm_with_transparency_gives_no_false_alarm(tmp_path):
    times, reports = read(write_clip(tmp_path / "alpha.webm", STEADY_MS[:5], codec="libvpx-vp9", pix_fmt="yuva420p"))
    assert (len(times), reports) == (5, [])


@pytest.mark.parametrize("suffix", CODECS)
def test_a_cut_off_file_gives_its_frames_and_is_reported(tmp_path, suffix):
    path = write_clip(tmp_path / f"cut.{suffix}", options=FAST_START if suffix in MP4_FAMILY else None)
    whole = path.read_bytes()
    # An MPEG program stream states no length, so a cut shows only where it breaks a frame.
    for share, words in [(0.7, "is damaged")] if suffix == "mpg" else [(0.97, "is "), (0.7, "is cut off")]:
        path.write_bytes(whole)
        times, reports = read(cut(path, share))
        assert len(times) > 25
        assert f"{path} {words}" in reports[-1]


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_a_cut_between_two_frames_is_reported(tmp_path, suffix):
    path = write_clip(tmp_path / f"cut.{suffix}", options=FAST_START if suffix == "mp4" else None)
    path.write_bytes(path.read_bytes()[: packet_position(path, 50)])
    times, reports = read(path)
    assert (len(times), reports) == (50, [f"{path} is cut off after 2.0 s."])


@pytest.mark.parametrize("suffix", ["mp4", "mov", "3gp", "mkv", "webm", "flv", "ts", "mpg"])
def test_reading_goes_on_past_damage_and_reports_it_once(tmp_path, suffix):
    path = write_clip(tmp_path / f"damaged.{suffix}")
    times, [report] = read(overwrite(path, path.stat().st_size // 3, 3000))
    assert f"{path} is damaged near" in report
    assert len(times) > 40
    assert max(times) > 2800


def test_a_damaged_depth_image_is_skipped_and_the_rest_keep_their_times(tmp_path):
    whole = encode_depth(np.ones((8, 8)))
    times, [report] = read(write_frames(tmp_path, [whole, whole[:30], whole]), fps=10, modality=Modality.DEPTH)
    assert times == [0, 200]
    assert "frame1.png is damaged" in report


def test_a_damaged_depth_array_is_skipped_with_a_warning(tmp_path, caplog):
    for index in range(3):
        np.savez_compressed(tmp_path / f"{index}.npz", np.ones((8, 8)))
    cut(tmp_path / "1.npz", 0.5)
    assert len(list(clip_frames(Clip(tmp_path), [Modality.DEPTH]))) == 2
    assert "1.npz is damaged" in caplog.text


def test_evaluate_warns_of_a_cut_off_clip_and_goes_on(tmp_path):
    (tmp_path / "wave").mkdir()
    cut(write_clip(tmp_path / "wave/cut.mkv"), 0.3)
    run = run_cli("evaluate", "--data", tmp_path, "--device", "cpu")
    assert run.returncode == 0
    assert "cut.mkv is cut off" in run.stderr
