import os

import pytest
from hypothesis import settings

from gesturewire import Engine
from gesturewire.threads import disable_library_threads
from support import NO_FOOTAGE, Wire, serving

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")

# These modules need no real time. They run beside the others, at a low priority so that clips which play in real time
# keep up. The longest come first, so that the workers finish together.
BACKGROUND = (
    *("architectures", "install", "fusion", "training", "behaviour", "teaching", "serving", "engine", "people"),
    *("evaluation", "paper", "kernels", "datasets", "damaged_video", "deployment", "command_errors", "views"),
    *("access", "budget", "model", "scheduler", "decoding", "local_ca", "camera_file", "poses", "pointer"),
    *("motion", "admission", "device_choice", "bench", "openvino", "dispatcher"),
)
CORES = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []


def background_rank(item):
    """A background module's place in the queue, from 1, or 0 for a live one."""
    return next((rank for rank, name in enumerate(BACKGROUND, 1) if item.path.stem.startswith(f"test_{name}")), 0)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker runs all the live tests first. Each background module goes to whichever worker is free."""
    items.sort(key=background_rank)
    for item in items:
        item.add_marker(pytest.mark.xdist_group(item.path.stem if background_rank(item) else "live"))


def pytest_runtest_setup(item):
    if background_rank(item) and (worker := os.environ.get("PYTEST_XDIST_WORKER")) and CORES:
        os.setpriority(os.PRIO_PROCESS, 0, max(os.getpriority(os.PRIO_PROCESS, 0), 10))
        # Threads that wait for each other would crawl at this priority. On one core an engine also loads sooner.
        os.sched_setaffinity(0, [CORES[int(worker.removeprefix("gw")) % len(CORES)]])


def pytest_unconfigure(config):
    """The run's last line says how to get the tests that were skipped for want of something."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    reasons = " ".join(str(report.longrepr) for report in reporter.stats.get("skipped", [])) if reporter else ""
    steps = {
        NO_FOOTAGE: "set GESTUREWIRE_TEST_DATA to a folder of real footage (see docs/testing.md)",
        "chromium is not": "install chromium",
        "nginx is not": "install nginx",
        "mosquitto is not": "install mosquitto",
        "no CUDA device": "use a machine with an NVIDIA GPU",
    }
    if wanted := [step for reason, step in steps.items() if reason in reasons]:
        reporter.write_line(f"To run the skipped tests: {'; '.join(wanted)}.")


@pytest.fixture(scope="session")
def engine():
    disable_library_threads()
    return Engine(device="cpu")


@pytest.fixture(scope="session")
def server():
    with serving("--device", "cpu") as running:
        yield running


@pytest.fixture
def wire(server):
    with Wire(server.port) as connection:
        yield connection
