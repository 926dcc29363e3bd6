"""Ctrl-C and SIGTERM end a command quietly, with its children. Each job here would run for minutes otherwise."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from support import GESTUREWIRE, require, swipe_frames, wait_until

TIMEOUT_S = 120


class Job:
    """A command in its own process group, as a shell starts it, with its output redirected to a log."""

    def __init__(self, process, log):
        self.process, self.log = process, log

    def processes(self):
        """The command lines of its group's processes that are still running."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, ProcessLookupError):
                if os.getpgid(process.pid) == self.process.pid and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(" ".join(process.cmdline()))
        return found

    def wait_for_log(self, text):
        wait_until(lambda: text in self.log.read_text() or self.process.poll() is not None, timeout=200)
        assert text in self.log.read_text()

    def assert_stops_on(self, number):
        """Send a signal and check that the job ends. Ctrl-C goes to the whole group, as it does from a terminal."""
        before = len(self.log.read_text())
        (os.killpg if number == signal.SIGINT else os.kill)(self.process.pid, number)
        assert self.process.wait(TIMEOUT_S) == (-number if number == signal.SIGKILL else 128 + number)
        wait_until(lambda: not self.processes(), TIMEOUT_S)
        assert [line for line in self.log.read_text()[before:].splitlines() if " INFO " not in line] == []


@contextmanager
def started(folder, *arguments, command=GESTUREWIRE, **options):
    with (log := folder / "log").open("w") as file:
        process = subprocess.Popen(
            [*command, *map(str, arguments)],
            stdout=file,
            stderr=file,
            start_new_session=True,
            # The tests may run as a background job, which ignores SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **options,
        )
    try:
        yield Job(process, log)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def test_ctrl_c_stops_evaluate_in_the_middle_of_a_long_clip(tmp_path):
    (clip := tmp_path / "data/none/long").mkdir(parents=True)
    (picture := tmp_path / "picture.jpg").write_bytes(swipe_frames("swipe_left")[30].image)
    for number in range(20_000):
        os.link(picture, clip / f"{number}.jpg")
    with started(tmp_path, "evaluate", "--data", tmp_path / "data", "--device", "cpu") as job:
        job.wait_for_log("Playing: 0 of 1 done")
        job.assert_stops_on(signal.SIGINT)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_train_logs_its_progress_and_stops_with_its_workers(tmp_path, number):
    with started(tmp_path, "train", "--out", tmp_path / "model", "--device", "cpu") as job:
        job.wait_for_log("Simulating: ")
        assert any("spawn_main" in line for line in job.processes())
        job.assert_stops_on(number)


def test_ctrl_c_after_an_engine_is_freed_does_not_segfault():
    script = "import gc, os, signal; from gesturewire import Engine; Engine(device='cpu'); gc.collect()\n"
    script += "signal.signal(signal.SIGINT, lambda *_: os._exit(7)); os.kill(os.getpid(), signal.SIGINT)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 7


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_bench_stops_with_its_server_and_does_not_segfault(tmp_path, number):
    with started(tmp_path, "bench", "--part", "alone", "--seconds", 100, "--device", "cpu") as job:
        wait_until(lambda: any("gesturewire serve" in line for line in job.processes()), timeout=200)
        wait_until(lambda: any(child.net_connections() for child in psutil.Process(job.process.pid).children()))
        job.assert_stops_on(number)


@contextmanager
def downloading(folder, *arguments, **options):
    """Yield a job whose pip is waiting for an index that never answers."""
    with socket.create_server(("127.0.0.1", 0)) as silent_index:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PIP_")}
        address = f"http://127.0.0.1:{silent_index.getsockname()[1]}"
        environment |= {"PIP_CONFIG_FILE": os.devnull, "PIP_INDEX_URL": address, "no_proxy": "127.0.0.1"}
        environment |= {"PIP_TIMEOUT": "600"}
        with started(folder, *arguments, env=environment, **options) as job:
            silent_index.settimeout(TIMEOUT_S)
            with silent_index.accept()[0]:
                yield job


def test_sigterm_stops_a_download_and_leaves_no_files(tmp_path):
    with downloading(tmp_path, "weights", tmp_path / "weights", stdin=subprocess.PIPE) as job:
        assert standard_inputs(job) == [os.devnull]
        job.assert_stops_on(signal.SIGTERM)
    assert not list((tmp_path / "weights").iterdir())


def test_the_compiling_child_of_a_first_start_holds_no_pipe_and_ends_with_its_parent(tmp_path):
    """On Windows, Python hangs as it starts if its standard input is a pipe that another thread is reading."""
    script = """
import pathlib, runpy, sys
from gesturewire.engine.precompiling import compile_in_child
from gesturewire.kernels import kernel
compile_in_child(pathlib.Path(sys.argv[1]))
source = pathlib.Path(sys.argv[1], "source.py")
source.write_text("def double(x): return 2 * x")
kernel(runpy.run_path(str(source), run_name="__main__")["double"])(4)
"""
    with downloading(tmp_path, "-c", script, tmp_path, command=[sys.executable], stdin=subprocess.PIPE) as job:
        assert standard_inputs(job) == [os.devnull, os.devnull]
        job.process.kill()
        wait_until(lambda: not any("precompiling" in line for line in job.processes()), TIMEOUT_S)


def standard_inputs(job):
    """What each of the job's descendants has as its standard input."""
    require(sys.platform == "linux", "needs /proc")
    children = psutil.Process(job.process.pid).children(recursive=True)
    return [str(Path(f"/proc/{child.pid}/fd/0").readlink()) for child in children]


SCRIPTS = {
    # The benchmark spends its time like this. numba calls Python to return each array, and fails if that raises.
    "in a kernel": """
import numba, numpy
from gesturewire.shutdown import exit_on_signals
split = numba.njit(lambda values: (values + 1, values * values))
values = split(numpy.ones(1_000_000))[0]
exit_on_signals()
print("ready", flush=True)
while True:
    split(values)
""",
    "in one long native call": """
import hashlib
from gesturewire.shutdown import exit_on_signals
exit_on_signals()
print("ready", flush=True)
hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)
""",
}


@pytest.mark.parametrize("where", SCRIPTS)
def test_ctrl_c_is_safe_and_prompt_outside_python(tmp_path, where):
    with started(tmp_path, "-c", SCRIPTS[where], command=[sys.executable]) as job:
        job.wait_for_log("ready\n")
        job.assert_stops_on(signal.SIGINT)


def test_workers_exit_when_their_parent_is_killed(tmp_path):
    script = """
import time
from gesturewire.process_pool import ProcessPool
pool = ProcessPool(1)
pool.submit(print, "ready", flush=True)
pool.submit(time.sleep, 600).result()
"""
    with started(tmp_path, "-c", script, command=[sys.executable]) as job:
        job.wait_for_log("ready\n")
        job.assert_stops_on(signal.SIGKILL)
