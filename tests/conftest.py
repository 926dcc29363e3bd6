import pytest
from hypothesis import settings

from gesturewire.models.loading import load_model
from gesturewire.models.runtimes import Device, open_runtime
from gesturewire.recognition.recognizer import Recognizer
from support import Wire, serving

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def model():
    return load_model("hands", open_runtime(Device.CPU))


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
