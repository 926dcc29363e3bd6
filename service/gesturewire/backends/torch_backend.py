"""The GPU backend, which runs the hand tracker's networks on whole batches with torch."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from gesturewire.arrays import Floats
from gesturewire.backends import Device, ImageNetwork
from gesturewire.backends.cuda_graphs import BATCH_SIZES, CudaGraphRunner
from gesturewire.backends.device_crops import crop_on_device
from gesturewire.backends.tflite_graph import TfliteGraph
from gesturewire.regions import View


class TorchBackend:
    workers = 2  # One worker decodes its batch while the other waits for the device.
    max_batch = BATCH_SIZES[-1]

    def __init__(self, device: Device, half: bool) -> None:
        """With `half`, the tracker's networks run in float16, the type in which their weights are stored."""
        self.device = device
        self._target = torch.device(device.torch_name)
        self._dtype = torch.float16 if half else torch.float32
        torch.backends.cudnn.allow_tf32 = False  # TF32 would make float32 less precise than it is on the CPU.
        torch.set_num_threads(1)

    @torch.no_grad()
    def load_tflite(self, path: Path, size: int, extend_edges: bool, black: float = 0) -> ImageNetwork:
        graph = TfliteGraph(path.read_bytes(), self._target, self._dtype)
        blank = torch.zeros((size, size, 3), device=self._target)
        shapes = [tuple(output.shape[1:]) for output in graph(blank[None].to(self._dtype))]
        ends = np.cumsum([np.prod(shape) for shape in shapes])

        def joined(crops: Tensor) -> Tensor:
            images = (black + crops * ((1 - black) / 255)).to(self._dtype)
            return torch.cat([output.flatten(1) for output in graph(images)], 1).float()

        network: Callable[[Tensor], Tensor] = CudaGraphRunner(joined, blank) if self.device is Device.CUDA else joined

        @torch.no_grad()
        def run(views: Sequence[View]) -> list[Floats]:
            # A batch of streams can hold more people than the largest recorded batch, so it is run in parts.
            parts = (views[start : start + self.max_batch] for start in range(0, len(views), self.max_batch))
            results = [network(crop_on_device(part, size, extend_edges, self._target)) for part in parts]
            # The outputs come back as one array, so a batch of any size waits for the device only once.
            outputs = torch.cat(results).cpu().numpy()
            return [part.reshape(-1, *shape) for part, shape in zip(np.hsplit(outputs, ends[:-1]), shapes, strict=True)]

        return run
