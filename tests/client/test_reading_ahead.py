import subprocess
import sys
import threading
from itertools import count

import pytest

from gesturewire_client.reading_ahead import read_ahead_in_thread


@pytest.mark.parametrize("length", range(10))
def test_every_frame_comes_in_order_and_then_the_error(length):
    def damaged():
        yield from range(length)
        raise ValueError("damaged")

    assert list(read_ahead_in_thread(iter(range(length)))) == list(range(length))
    read = []
    with pytest.raises(ValueError, match="damaged"):
        read.extend(read_ahead_in_thread(damaged()))
    assert read == list(range(length))


def test_it_reads_only_a_few_ahead_and_leaves_no_thread_when_closed():
    endless = count()
    frames = read_ahead_in_thread(endless)
    assert next(frames) == 0
    frames.close()
    assert 1 < next(endless) <= 8
    assert "reading" not in [thread.name for thread in threading.enumerate()]


def test_a_program_can_end_part_way_through():
    script = """
from itertools import count
from gesturewire_client.reading_ahead import read_ahead_in_thread
frames = read_ahead_in_thread(count())
print(next(frames))
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert (ended.stdout, ended.stderr) == ("0\n", "")
