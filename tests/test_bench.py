"""The benchmark runs and reports each part. No test asserts a timing."""

import json

from gesturewire.sample.clips import GESTURES, film
from gesturewire.sample.video import save_video
from support import run_cli


def test_bench_reports_each_part(tmp_path):
    save_video(film(GESTURES["stop"]), tmp_path / "hands.mp4")
    save_video(film([(0, 320 + 2000j), (1, 320 + 2000j)]), tmp_path / "no hands.mp4")
    options = "--seconds", 0.2, "--max-streams", 2, "--device", "cpu", "--plot", tmp_path / "plot.png"
    run = run_cli("bench", "--data", tmp_path, "--json", *options)
    assert run.returncode == 0, run.stderr
    report = json.loads(run.stdout)
    assert [row["scene"] for row in report["cost"]] == ["hands", "person", "empty"]
    assert {"cpu_ms", "p95_ms", "lost", "held", "batch", "decode_ms", "inference_ms"} < set(report["streams"][0])
    assert [row["sessions"] for row in report["sessions"]] == [2]
    assert report["alone"][-1]["scene"] == "idle"
    assert report["batching"][0]["events"] == 1
    assert (tmp_path / "plot.png").stat().st_size
