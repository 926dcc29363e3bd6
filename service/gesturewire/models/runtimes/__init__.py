"""Where networks run: OpenVINO on the CPU, batched torch on CUDA."""

from collections.abc import Callable
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol

from gesturewire.arrays import Floats, Pixels
from gesturewire.errors import UserError

ImageNetwork = Callable[[Pixels], list[Floats]]
"""Maps a batch of images to the network's outputs, batch first. Safe to call from several threads."""


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"
    TORCH_CPU = "torch-cpu"  # the CUDA code path, for checking it without a GPU


class Runtime(Protocol):
    device: Device
    workers: int
    """How many batches are worth running at once."""
    max_batch: int

    def load_tflite(self, path: Path) -> ImageNetwork:
        """Load a network whose input is RGB scaled to 0..1."""

    def upload(self, array: Floats) -> Any:
        """Turn a numpy array into this runtime's own kind."""

    def download(self, array: Any) -> Floats: ...


def open_runtime(device: Device) -> Runtime:
    if device is Device.AUTO:
        device = Device.CUDA if _cuda_is_usable() else Device.CPU
    if device is Device.CPU:
        from gesturewire.models.runtimes.compiled import OpenVinoRuntime

        return OpenVinoRuntime()
    if not _gpu_extra_is_installed():
        raise UserError(f"--device {device} needs the gpu extra: run pip install '.[gpu]' in the checkout.")
    if device is Device.CUDA and not _cuda_is_usable():
        raise UserError("--device cuda was given, but torch sees no CUDA device. Check the driver or use --device cpu.")
    from gesturewire.models.runtimes.batched import TorchRuntime

    return TorchRuntime(device)


def _gpu_extra_is_installed() -> bool:
    return all(find_spec(package) for package in ("torch", "tflite"))


def _cuda_is_usable() -> bool:
    if not _gpu_extra_is_installed():
        return False
    import torch

    return torch.cuda.is_available()
