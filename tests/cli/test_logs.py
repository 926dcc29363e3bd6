"""The log of `serve` and `watch` never makes them wait, and loses nothing while there is a reader."""

import re
import subprocess
import sys

import pytest

from receivers import full_pipe
from support import Wire, serving

SCRIPT = """
import logging, sys, warnings
from gesturewire.logs import start_logging
start_logging()
for number in range(int(sys.argv[1])):
    logging.warning("line %d %s", number, "x" * 1000)
warnings.warn("A library's warning takes the same way.")
print("logged", flush=True)
sys.stdin.read()
"""


@pytest.fixture
def logged_unread():
    """Starts a process that logs so many lines, and returns it once it has, with none of them read."""
    processes = []

    def start(lines):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        processes.append(subprocess.Popen([sys.executable, "-c", SCRIPT, str(lines)], text=True, **pipes))
        assert processes[-1].stdout.readline() == "logged\n"
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()


def numbers(log):
    return [int(number) for number in re.findall(r"WARNING line (\d+) x{1000}$", log, re.MULTILINE)]


def test_lines_that_wait_for_a_full_pipe_are_all_written_at_exit(logged_unread):
    _, log = logged_unread(500).communicate()
    assert numbers(log) == list(range(500))
    assert "takes the same way" in log


def test_only_the_newest_lines_are_kept_and_the_rest_are_counted(logged_unread):
    _, log = logged_unread(10_000).communicate()
    dropped = sum(map(int, re.findall(r"Dropped (\d+) log lines", log)))
    assert dropped > 8000
    assert len(numbers(log)) + dropped == 10_000
    assert numbers(log)[-1] == 9999


def test_a_reader_who_never_reads_does_not_prevent_an_exit(logged_unread):
    (process := logged_unread(500)).stdin.close()
    assert process.wait(120) == 0


def test_serve_answers_and_stops_while_its_log_is_a_full_pipe():
    with full_pipe() as pipe, serving("--device", "cpu", stderr=pipe) as server, Wire(server.port) as wire:
        assert wire.start()["type"] == "ready"
        assert wire.finish() == []
        assert server.get("/healthz", timeout=60).status_code == 200
