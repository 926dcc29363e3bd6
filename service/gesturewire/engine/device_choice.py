"""Chooses the device for some models. A GPU is used only once it has given the CPU's results for them."""

import logging
import subprocess
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from gesturewire.backends import Device, has_cuda_driver
from gesturewire.errors import UserError
from gesturewire.models.folder import read_spec
from gesturewire.models.loading import find_model_folder
from gesturewire.models.spec import Architecture

_CHECK_TIMEOUT_S = 120

log = logging.getLogger(__name__)


def choose_device(device: str, models: Sequence[str | Path], weights_dir: Path | None = None) -> Device:
    """The device to run on. Where a GPU fails its check, `auto` logs why and takes the CPU, and `cuda` raises."""
    if device not in list(Device):
        raise UserError(f"There is no device {device!r}: choose auto, cpu or cuda.")
    if device not in (Device.AUTO, Device.CUDA):
        return Device(device)
    folders = [find_model_folder(model) for model in models]
    only_hands = all(read_spec(folder).architecture == Architecture.HANDS for folder in folders)
    if device == Device.AUTO and (only_hands or not has_cuda_driver()):
        return Device.CPU
    if not (problem := find_device_problem(Device.CUDA, folders, weights_dir)):
        return Device.CUDA
    if device == Device.CUDA:
        raise UserError(f"--device cuda cannot be used: {problem} Use --device cpu until that is put right.")
    log.warning("The GPU cannot be used, so the CPU is: %s", problem)
    return Device.CPU


def find_device_problem(device: Device, folders: Sequence[Path], weights_dir: Path | None) -> str | None:
    """Why the models cannot run on the device, or None if they can.

    The check has a process of its own, so a driver that crashes or hangs leaves this one sound, and without torch.
    """
    if not all(find_spec(package) for package in ("torch", "tflite")):
        return "It needs the gpu extra: run pip install '.[gpu]' in the checkout."
    if device is Device.CUDA and not has_cuda_driver():
        return "There is no NVIDIA driver, and so no CUDA device."
    command = [sys.executable, "-P", "-m", "gesturewire.engine.device_check", device, weights_dir or "", *folders]
    try:
        check = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_CHECK_TIMEOUT_S,
        )
    except subprocess.TimeoutExpired:
        return f"Its check did not finish in {_CHECK_TIMEOUT_S} s."
    return (check.stdout.strip() or f"Its check crashed with status {check.returncode}.") if check.returncode else None
