from gesturewire.cores import usable_cores


def test_a_containers_quota_caps_the_cores(tmp_path):
    quota = tmp_path / "cpu.max"
    unlimited = usable_cores(quota)
    for text, cores in [("max 100000\n", unlimited), ("50000 100000\n", 1), ("99900000 100000\n", unlimited)]:
        quota.write_text(text)
        assert usable_cores(quota) == cores
