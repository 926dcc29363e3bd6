"""Runs the face and hand networks' TFLite files as batched torch.

Tensors keep TFLite's NHWC order. Permuting one to NCHW gives torch's channels-last layout without a copy.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import tflite
import torch
from torch import Tensor
from torch.nn import functional

from gesturewire.arrays import Floats, Integers

Operation = Callable[..., Tensor]

_DTYPES = {tflite.TensorType.FLOAT32: "<f4", tflite.TensorType.FLOAT16: "<f2", tflite.TensorType.INT32: "<i4"}
_INDEX_VECTORS = {
    tflite.SparseIndexVector.Int32Vector: tflite.Int32Vector,
    tflite.SparseIndexVector.Uint16Vector: tflite.Uint16Vector,
    tflite.SparseIndexVector.Uint8Vector: tflite.Uint8Vector,
}
_ACTIVATIONS: dict[int, Operation] = {
    tflite.ActivationFunctionType.NONE: lambda x: x,
    tflite.ActivationFunctionType.RELU: functional.relu,
    tflite.ActivationFunctionType.RELU6: functional.relu6,
}


class TfliteGraph:
    def __init__(self, flatbuffer: bytes, device: torch.device) -> None:
        model = tflite.Model.GetRootAs(flatbuffer)
        graph = model.Subgraphs(0)
        self._input: int = graph.Inputs(0)
        self._outputs: list[int] = graph.OutputsAsNumpy().tolist()
        self._constants = _read_constants(model, device)
        self._steps: list[tuple[Operation, list[int], int]] = []
        for operator in map(graph.Operators, range(graph.OperatorsLength())):
            name = tflite.opcode2name(model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode())
            inputs, output = operator.InputsAsNumpy().tolist(), operator.Outputs(0)
            if name in ("DEQUANTIZE", "DENSIFY"):  # The constants were read as dense floats already.
                self._constants[output] = self._constants.pop(inputs[0])
            else:
                self._steps.append((_operation(name, operator), inputs, output))
        self._last_use = {index: output for _, inputs, output in self._steps for index in inputs}

    def __call__(self, images: Tensor) -> list[Tensor]:
        values = {**self._constants, self._input: images}
        for operation, inputs, output in self._steps:
            values[output] = operation(*(values[index] for index in inputs))
            for index in inputs:
                if self._last_use[index] == output:
                    del values[index]  # Otherwise a batch would hold every layer's activations at once.
        return [values[index] for index in self._outputs]


def _read_constants(model: Any, device: torch.device) -> dict[int, Any]:
    """Weights become tensors; integers are shapes and paddings, and stay on the host as lists."""
    graph = model.Subgraphs(0)
    constants: dict[int, Any] = {}
    for index in range(graph.TensorsLength()):
        tensor = graph.Tensors(index)
        buffer = model.Buffers(tensor.Buffer())
        if buffer.DataLength():
            values, shape = np.frombuffer(buffer.DataAsNumpy(), _DTYPES[tensor.Type()]), tensor.ShapeAsNumpy()
            array = _densified(values, shape, tensor.Sparsity()) if tensor.Sparsity() else values.reshape(shape)
            constants[index] = array.tolist() if array.dtype.kind == "i" else torch.tensor(array, device=device).float()
    return constants


def _densified(values: Floats, shape: Integers, sparsity: Any) -> Floats:
    """A weight whose last dimension is stored as compressed sparse rows (CSR), with its zeros put back."""

    def integers(kind: int, table: Any) -> Integers:
        vector = _INDEX_VECTORS[kind]()
        vector.Init(table.Bytes, table.Pos)
        return np.asarray(vector.ValuesAsNumpy(), int)

    last = sparsity.DimMetadata(sparsity.DimMetadataLength() - 1)
    row_lengths = np.diff(integers(last.ArraySegmentsType(), last.ArraySegments()))
    dense = np.zeros((len(row_lengths), shape[-1]), values.dtype)
    dense[np.repeat(np.arange(len(dense)), row_lengths), integers(last.ArrayIndicesType(), last.ArrayIndices())] = (
        values
    )
    return dense.reshape(shape)


def _operation(name: str, operator: Any) -> Operation:
    def options(kind: Any) -> Any:
        table, parsed = operator.BuiltinOptions(), kind()
        parsed.Init(table.Bytes, table.Pos)
        return parsed

    def activated(kind: Any, operation: Operation) -> Operation:
        activation = _ACTIVATIONS[options(kind).FusedActivationFunction()]
        return lambda *inputs: activation(operation(*inputs))

    match name:
        case "CONV_2D" | "DEPTHWISE_CONV_2D":
            kind = tflite.Conv2DOptions if name == "CONV_2D" else tflite.DepthwiseConv2DOptions
            return activated(kind, _convolution(options(kind), depthwise=name != "CONV_2D"))
        case "MAX_POOL_2D":
            pool = options(tflite.Pool2DOptions)
            size, stride = pool.FilterHeight(), pool.StrideH()
            return lambda x: _nhwc(functional.max_pool2d(_nchw(x), size, stride))
        case "ADD":
            return activated(tflite.AddOptions, torch.add)
        case "FULLY_CONNECTED":
            return activated(tflite.FullyConnectedOptions, functional.linear)
        case "CONCATENATION":
            axis = options(tflite.ConcatenationOptions).Axis()
            return lambda *parts: torch.cat(parts, axis)
        case "PRELU":
            return lambda x, slopes: _nhwc(functional.prelu(_nchw(x), slopes.flatten()))
        case "PAD":
            return lambda x, pads: functional.pad(x, [amount for pair in reversed(pads) for amount in pair])
        # These two ignore the sizes in the file, so that the input can have any size.
        case "RESIZE_BILINEAR":
            return lambda x, _: _nhwc(functional.interpolate(_nchw(x), scale_factor=2, mode="bilinear"))
        case "RESHAPE":
            return lambda x, shape: x.reshape(len(x), -1, shape[-1])
        case "DEPTH_TO_SPACE":
            block = options(tflite.DepthToSpaceOptions).BlockSize()
            return lambda x: x.unflatten(3, (block, block, -1)).transpose(2, 3).flatten(3, 4).flatten(1, 2)
        case "MEAN":
            return torch.mean
        case "LOGISTIC":
            return torch.sigmoid
    raise NotImplementedError(f"TFLite operator {name}")


def _convolution(options: Any, depthwise: bool) -> Operation:
    stride, keeps_size = options.StrideH(), options.Padding() == tflite.Padding.SAME

    def convolve(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        weight = weight.permute(3, 0, 1, 2) if depthwise else _nchw(weight)
        # Images here are square. TFLite puts the odd row and column of padding at the end.
        padding = max(weight.shape[-1] - (x.shape[1] % stride or stride), 0) if keeps_size else 0
        x = functional.pad(_nchw(x), (0, 1, 0, 1)) if padding % 2 else _nchw(x)
        return _nhwc(functional.conv2d(x, weight, bias, stride, padding // 2, groups=len(weight) if depthwise else 1))

    return convolve


def _nchw(x: Tensor) -> Tensor:
    return x.permute(0, 3, 1, 2)


def _nhwc(x: Tensor) -> Tensor:
    return x.permute(0, 2, 3, 1)
