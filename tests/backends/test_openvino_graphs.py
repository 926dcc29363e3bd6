"""The kernels that are chosen for the processor are really used, and change no result."""

import platform
import tempfile

import numpy as np
import pytest

from gesturewire.backends import openvino_graphs
from gesturewire.perception.hand_networks import LANDMARK_SPEC
from gesturewire.perception.tracker_weights import ensure_tracker_weights

PICTURE = np.random.default_rng(0).integers(0, 256, (1, LANDMARK_SPEC.size, LANDMARK_SPEC.size, 3), np.uint8)


@pytest.fixture
def compiled(monkeypatch):
    def compile_landmarks(jit):
        monkeypatch.setattr(openvino_graphs, "is_amd_before_zen_4", lambda core: jit)
        openvino_graphs._read.cache_clear()
        model = openvino_graphs.read_network(ensure_tracker_weights() / LANDMARK_SPEC.file, LANDMARK_SPEC.size, 0)
        return openvino_graphs.CORE.compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})

    yield compile_landmarks
    openvino_graphs._read.cache_clear()


def convolutions(network):
    nodes = (node.rt_info for node in network.get_runtime_model().get_ops())
    return {node["primitiveType"].astype(str) for node in nodes if node["layerType"].astype(str) == "Convolution"}


def test_the_jit_kernels_give_the_default_ones_results(compiled):
    for ours, default in zip(compiled(jit=True)(PICTURE).values(), compiled(jit=False)(PICTURE).values(), strict=True):
        np.testing.assert_allclose(ours, default, atol=1e-3)


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="these kernels are for x86")
def test_openvino_uses_the_jit_kernels_when_asked(compiled):
    assert all(name.startswith("jit_avx") for name in convolutions(compiled(jit=True)))


def test_without_a_temporary_folder_the_default_kernels_are_used(compiled, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    assert convolutions(compiled(jit=True)) == convolutions(compiled(jit=False))
