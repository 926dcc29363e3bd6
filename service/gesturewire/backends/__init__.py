"""The backends that run networks, OpenVINO on the CPU and batched torch on CUDA, and the choice between them."""

import ctypes
import sys
from collections.abc import Callable, Sequence
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol

from gesturewire.arrays import Floats
from gesturewire.cores import usable_cores
from gesturewire.errors import UserError
from gesturewire.regions import View

ImageNetwork = Callable[[Sequence[View]], list[Floats]]
"""A thread-safe function that crops and brightens each view, and returns the network's outputs, batch first."""


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"
    TORCH_CPU = "torch-cpu"  # This runs the CUDA code path on the CPU, to test it without a GPU.

    @property
    def torch_name(self) -> str:
        return "cuda" if self is Device.CUDA else "cpu"


class Backend(Protocol):
    """Loads and runs the hand tracker's networks on one device."""

    device: Device
    workers: int
    """How many batches are worth running at once."""
    max_batch: int

    def load_tflite(self, path: Path, size: int, extend_edges: bool, black: float = 0) -> ImageNetwork:
        """Load a network for square RGB crops. Past a frame's edge they are black, unless `extend_edges`.

        The network is given white as 1, and black as `black`.
        """


def resolve_device(device: Device) -> Device:
    """Turn `auto` into `cuda` if a GPU can be used, and otherwise into `cpu`."""
    if device is not Device.AUTO:
        return device
    return Device.CUDA if _gpu_extra_is_installed() and cuda_is_usable() else Device.CPU


def open_backend(device: str, cores: int | None = None) -> Backend:
    """Create a device's backend. `cores` is this process's share of the CPU, and defaults to every usable core."""
    if device not in list(Device):
        raise UserError(f"There is no device {device!r}: choose auto, cpu or cuda.")
    device = resolve_device(Device(device))
    if device is Device.CPU:
        from gesturewire.backends.openvino_backend import OpenVinoBackend

        return OpenVinoBackend(cores or usable_cores())
    if not _gpu_extra_is_installed():
        raise UserError(f"--device {device} needs the gpu extra: run pip install '.[gpu]' in the checkout.")
    require_usable(device)
    from gesturewire.backends.torch_backend import TorchBackend

    return TorchBackend(device, half=device is Device.CUDA)


def require_usable(device: Device) -> None:
    if device is Device.CUDA and not cuda_is_usable():
        raise UserError("--device cuda was given, but torch sees no CUDA device. Check the driver or use --device cpu.")


def _gpu_extra_is_installed() -> bool:
    return all(find_spec(package) for package in ("torch", "tflite"))


def cuda_is_usable() -> bool:
    """Whether torch sees a GPU. The driver is looked for first, since importing torch takes seconds and 200 MB."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()
