import os
import re

import pytest
from hypothesis import settings

from gesturewire.backends import Device, open_backend
from gesturewire.engine.engine import Recognizer
from gesturewire.models.loading import load_model
from support import Wire, serving

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")

# These only compute. They run beside the others at a low priority, so that clips which play in real time keep up.
PATIENT = re.compile("test_(budget|architectures|behaviour|datasets|fusion|kernels|paper|engine|teach|train)")


def is_patient(item):
    return PATIENT.match(item.path.stem)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        item.add_marker(pytest.mark.xdist_group("patient" if is_patient(item) else "live"))


def pytest_runtest_setup(item):
    if is_patient(item) and "PYTEST_XDIST_WORKER" in os.environ and hasattr(os, "sched_setaffinity"):
        os.setpriority(os.PRIO_PROCESS, 0, max(os.getpriority(os.PRIO_PROCESS, 0), 10))
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])  # threads that wait for each other would crawl


@pytest.fixture(scope="session")
def model():
    return load_model("hands", open_backend(Device.CPU))


@pytest.fixture(scope="session")
def recognizer(model):
    return Recognizer(model)


@pytest.fixture(scope="session")
def server():
    with serving("--device", "cpu") as running:
        yield running


@pytest.fixture
def wire(server):
    with Wire(server.port) as connection:
        yield connection
