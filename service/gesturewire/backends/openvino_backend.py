"""The CPU backend, which runs the hand tracker's networks with OpenVINO."""

import math
import queue
import sys
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from gesturewire.arrays import Floats
from gesturewire.backends import Device, ImageNetwork, NetworkSpec
from gesturewire.regions import View, brightened

# Importing OpenVINO reports usage to Intel unless its telemetry package is missing. None makes that import fail.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
import openvino.passes  # noqa: E402

# One `Core` lasts as long as the process. Freeing the last one unmaps the signal stack, and Ctrl-C then segfaults.
_CORE = openvino.Core()
_SETTINGS = {
    "NUM_STREAMS": 1,
    "INFERENCE_NUM_THREADS": 1,
    "ENABLE_CPU_PINNING": False,
    "INFERENCE_PRECISION_HINT": "f32",  # Some processors default to bf16, so results would depend on the machine.
}


class OpenVinoBackend:
    device = Device.CPU
    max_batch = 4  # A batch saves little on a CPU, and its first frame waits for its last.
    full_batch_s = 0.0

    def __init__(self, workers: int) -> None:
        self.workers = workers

    def load_tflite(self, folder: Path, spec: NetworkSpec) -> ImageNetwork:
        # A compiled copy holds about 10 MB.
        return _CompiledNetwork(folder, spec, math.ceil(self.workers / 2) if spec.occasional else self.workers)


class _CompiledNetwork:
    def __init__(self, folder: Path, spec: NetworkSpec, copies: int) -> None:
        self._size, self._extend_edges = spec.size, spec.extend_edges
        steps = openvino.preprocess.PrePostProcessor(_resized(_read(folder / spec.file).clone(), spec.size))
        steps.input().tensor().set_element_type(openvino.Type.u8)
        scale = 255 / (1 - spec.black)
        steps.input().preprocess().convert_element_type(openvino.Type.f32).mean(-scale * spec.black).scale(scale)
        model = steps.build()
        # A copy runs on its caller's thread. One copy with several streams hands each image to a thread of its own,
        # which costs a tenth more.
        self._idle: queue.LifoQueue[openvino.InferRequest] = queue.LifoQueue()
        for _ in range(copies):
            self._idle.put(_CORE.compile_model(model, "CPU", _SETTINGS).create_infer_request())

    def __call__(self, views: Sequence[View]) -> list[Floats]:
        crops = (brightened(region.crop(frame, self._size, self._extend_edges)) for frame, region in views)
        request = self._idle.get()
        try:
            # Crops run one at a time, because on a CPU a batch is no cheaper for each image.
            results = [request.infer(crop[None], share_inputs=True).to_tuple() for crop in crops]
        finally:
            self._idle.put(request)
        return [np.concatenate(output) for output in zip(*results, strict=True)]


@lru_cache(maxsize=1)  # The palm detector's two sizes are loaded in turn, and so share their weights.
def _read(path: Path) -> "openvino.Model":
    return _in_float32(_CORE.read_model(path))


def _in_float32(model: "openvino.Model") -> "openvino.Model":
    """Widen the file's float16 weights. The compiler would do that more slowly, and again for each copy."""
    for node in (node for node in model.get_ops() if node.get_type_name() == "Convert"):
        if (weights := node.input_value(0).get_node()).get_type_name() == "Constant":
            node.output(0).replace(openvino.op.Constant(weights.data.astype(np.float32)).output(0))
    folding = openvino.passes.Manager()
    folding.register_pass(openvino.passes.ConstantFolding())
    folding.run_passes(model)
    return model


def _resized(model: "openvino.Model", size: int) -> "openvino.Model":
    """Change the model's input size, and the upsampling sizes and output shapes that its file also fixes."""
    trained_size = model.input().shape[1]
    for node in model.get_ops():
        if node.get_type_name() == "Interpolate":
            shape = node.input_value(1).get_node().data * size // trained_size
        elif node.get_type_name() == "Reshape" and len(node.output(0).shape) == 3:
            shape = np.array([1, -1, node.output(0).shape[2]])
        else:
            continue
        node.input(1).replace_source_output(openvino.op.Constant(shape).output(0))
    model.get_parameters()[0].set_partial_shape(openvino.PartialShape([1, size, size, 3]))
    model.validate_nodes_and_infer_types()
    return model
