"""The GPU runtime: whole batches through torch."""

from pathlib import Path

import torch

from gesturewire.arrays import Floats, Pixels
from gesturewire.models.runtimes import Device, ImageNetwork
from gesturewire.models.runtimes.tflite_graph import TfliteGraph


class TorchRuntime:
    workers = 1
    max_batch = 64

    def __init__(self, device: Device) -> None:
        self.device = device
        self._target = torch.device("cuda" if device is Device.CUDA else "cpu")
        # TF32 convolutions keep 10 bits of mantissa, too few to match the CPU's landmarks.
        torch.backends.cudnn.allow_tf32 = False

    def load_tflite(self, path: Path) -> ImageNetwork:
        graph = TfliteGraph(path.read_bytes(), self._target)

        @torch.inference_mode()
        def run(images: Pixels) -> list[Floats]:
            return [self.download(output) for output in graph(torch.from_numpy(images).to(self._target) / 255)]

        return run

    def upload(self, array: Floats) -> torch.Tensor:
        return torch.tensor(array, device=self._target)

    def download(self, array: torch.Tensor) -> Floats:
        return array.cpu().numpy()
