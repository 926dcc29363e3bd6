"""Reads a TFLite network as an OpenVINO model, and rewrites it for the input size and the processor."""

import sys
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from tempfile import gettempdir
from xml.etree import ElementTree

import numpy as np

from gesturewire.shutdown import staging_folder

# Importing OpenVINO reports usage to Intel unless its telemetry package is missing. None makes that import fail.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
import openvino.passes  # noqa: E402

# One `Core` lasts as long as the process. Freeing the last one unmaps the signal stack, and Ctrl-C then segfaults.
CORE = openvino.Core()
_JIT_KERNELS = "cpu:jit_avx2_dw,cpu:jit_avx2_1x1,cpu:jit_avx2"


def read_network(path: Path, size: int, black: float) -> "openvino.Model":
    """The network for square uint8 images of this size. `black` is the value that it expects for a zero pixel."""
    steps = openvino.preprocess.PrePostProcessor(_resized(_read(path).clone(), size))
    steps.input().tensor().set_element_type(openvino.Type.u8)
    scale = 255 / (1 - black)
    steps.input().preprocess().convert_element_type(openvino.Type.f32).mean(-scale * black).scale(scale)
    return steps.build()


def prefers_jit_kernels() -> bool:
    """True on AMD processors before Zen 4, where OpenVINO's older convolutions are quicker than its default ones."""
    name, abilities = (CORE.get_property("CPU", key) for key in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES"))
    return "AMD" in name and "BF16" not in abilities


@lru_cache(maxsize=1)  # The palm detector's two sizes are loaded in turn, and so share their weights.
def _read(path: Path) -> "openvino.Model":
    model = _in_float32(CORE.read_model(path))
    if prefers_jit_kernels():
        with suppress(OSError, RuntimeError):  # Without room for a temporary file, the default kernels serve.
            return _with_jit_kernels(model)
    return model


def _with_jit_kernels(model: "openvino.Model") -> "openvino.Model":
    """Ask for the kernels in the model's XML form, since the Python API cannot set that attribute."""
    with staging_folder(Path(gettempdir())) as folder:
        openvino.serialize(model, file := folder / "model.xml")
        graph, weights = ElementTree.fromstring(file.read_bytes()), file.with_suffix(".bin").read_bytes()
    for convolution in graph.iterfind(".//data[@dilations]"):
        convolution.set("PrimitivesPriority", _JIT_KERNELS)
    return CORE.read_model(ElementTree.tostring(graph), weights)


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
