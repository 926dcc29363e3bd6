"""A GPU is used only once it has given the CPU's results. `torch-cpu` stands in for one."""

import gc
import weakref
from unittest.mock import MagicMock

import pytest
import torch

from gesturewire.backends import Device, tflite_graph
from gesturewire.backends.cuda_graphs import CudaGraphRunner
from gesturewire.engine import device_choice
from gesturewire.engine.device_check import check_device
from gesturewire.engine.device_choice import choose_device
from gesturewire.errors import UserError
from gesturewire.models.folder import write_model
from gesturewire.models.loading import DEFAULT_MODEL_FOLDER
from gesturewire.models.papers.catalogue import published_spec
from gesturewire.models.spec import Architecture
from support import NEEDS_CUDA


def test_a_sound_device_passes():
    assert device_choice.find_device_problem(Device.TORCH_CPU, [DEFAULT_MODEL_FOLDER], None) is None


def test_a_device_that_computes_wrongly_fails(monkeypatch):
    monkeypatch.setattr(tflite_graph.functional, "prelu", lambda x, _: x.relu())
    with pytest.raises(UserError, match=r"palm_detection.* differ from the CPU's"):
        check_device(Device.TORCH_CPU, [DEFAULT_MODEL_FOLDER], None)


def test_a_recorded_networks_weights_live_as_long_as_its_graphs(monkeypatch):
    """Only lifetimes are checked, so CUDA's own calls are mocked."""
    monkeypatch.setattr(torch, "cuda", MagicMock())
    network = torch.nn.Linear(2, 2).requires_grad_(False)
    weights, runner = weakref.ref(network.weight), CudaGraphRunner(network, torch.zeros(2))
    del network
    gc.collect()
    assert weights() is not None
    del runner
    assert weights() is None


@NEEDS_CUDA
def test_cuda_is_chosen_when_it_is_asked_for_and_works():
    assert choose_device("cuda", ["hands"]) is Device.CUDA


def test_with_a_driver_that_torch_cannot_use_auto_logs_why_and_cuda_stops(monkeypatch, caplog, tmp_path):
    write_model(tmp_path, published_spec(Architecture("rt3d-8f"), "paper", ["none"], ["wave"]), {})
    monkeypatch.setattr(device_choice, "has_cuda_driver", lambda: True)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert choose_device("auto", [tmp_path]) is Device.CPU
    [logged] = caplog.messages
    with pytest.raises(UserError, match="cuda cannot be used") as stopped:
        choose_device("cuda", ["hands"])
    reason = logged.partition(": ")[2]
    assert "CUDA" in reason
    assert reason in str(stopped.value)
