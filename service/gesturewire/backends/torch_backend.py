"""The GPU backend, which runs the face and hand networks on whole batches with torch.

Frames stay on the host, and only crops go up: a crop is a sixth of a 640x480 frame, and most frames need one or none.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from gesturewire.arrays import Floats
from gesturewire.backends import Device, ImageNetwork, NetworkSpec
from gesturewire.backends.cuda_graphs import BATCH_SIZES, CudaGraphRunner
from gesturewire.backends.tflite_graph import TfliteGraph
from gesturewire.regions import Crop, brightened


class TorchBackend:
    workers = 2  # One worker decodes its batch while the other waits for the device.
    max_batch = BATCH_SIZES[-1]
    full_batch_s = 0.045

    def __init__(self, device: Device) -> None:
        self.device = device
        self._target = torch.device(device.torch_name)
        torch.backends.cudnn.allow_tf32 = False  # TF32 would make float32 less precise than it is on the CPU.
        torch.set_num_threads(1)

    @torch.no_grad()
    def load_tflite(self, folder: Path, spec: NetworkSpec) -> ImageNetwork:
        size, black = spec.size, spec.black
        graph, on_gpu = TfliteGraph((folder / spec.file).read_bytes(), self._target), self.device is Device.CUDA
        blank = torch.zeros((size, size, 3), dtype=torch.uint8, device=self._target)
        shapes = [tuple(output.shape[1:]) for output in graph(blank[None].float())]
        ends = np.cumsum([np.prod(shape) for shape in shapes])

        def joined(images: Tensor) -> Tensor:
            """The outputs side by side, so that they come back in one copy."""
            return torch.cat([output.flatten(1) for output in graph(black + images * ((1 - black) / 255))], 1)

        network: Callable[[Tensor], Tensor] = CudaGraphRunner(joined, blank) if on_gpu else joined

        def run_batch(crops: Sequence[Crop]) -> Floats:
            images = torch.empty((len(crops), size, size, 3), dtype=torch.uint8, pin_memory=on_gpu)
            for image, (frame, region) in zip(images.numpy(), crops, strict=True):
                image[:] = brightened(region.crop(frame, size, spec.extend_edges))
            return network(images).numpy()

        def run(crops: Sequence[Crop]) -> list[Floats]:
            # A batch of streams can hold more people than the largest recorded batch, so it is run in parts.
            parts = (crops[start : start + self.max_batch] for start in range(0, len(crops), self.max_batch))
            outputs = np.vstack([run_batch(part) for part in parts])
            return [part.reshape(-1, *shape) for part, shape in zip(np.hsplit(outputs, ends[:-1]), shapes, strict=True)]

        return run
