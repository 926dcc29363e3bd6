"""The number of usable cores under cgroup CPU quotas."""

import pytest

from gesturewire.cores import usable_cores

V1 = "4:memory:/other\n3:cpu,cpuacct:/docker/abc\n0::/\n"


def v1_files(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": f"{quota}\n", f"{folder}/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/\n", {"cpu.max": "max 100000\n"}, 8),
        ("0::/\n", {"cpu.max": "50000 100000\n"}, 1),
        ("0::/\n", {"cpu.max": "99900000 100000\n"}, 8),
        ("0::/slice/service\n", {"slice/cpu.max": "200000 100000\n", "slice/service/cpu.max": "max 100000\n"}, 2),
        (V1, v1_files("cpu", -1), 8),
        (V1, v1_files("cpu", 250_000), 3),
        (V1, v1_files("cpu,cpuacct", -1) | v1_files("cpu,cpuacct/docker/abc", 200_000), 2),
        (V1, v1_files("cpu/other", 100_000), 8),
        (None, {}, 8),
    ],
)
def test_a_cgroups_quota_caps_the_cores(tmp_path, monkeypatch, membership, files, cores):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(8), raising=False)
    for name, text in ({f"sys/fs/cgroup/{k}": v for k, v in files.items()} | {"proc/self/cgroup": membership}).items():
        if text:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
    assert usable_cores(tmp_path) == cores
