"""Runs a network as CUDA graphs. Its hundreds of small kernels would otherwise take longer to launch than to run."""

import threading
from collections.abc import Callable

import torch
from torch import Tensor

BATCH_SIZES = 1, 4, 16, 64


class CudaGraphRunner:
    """Captures a CUDA graph for each of `BATCH_SIZES`, and pads a batch to the next of those sizes.

    All the graphs are captured at construction, while no other thread uses the GPU.
    """

    def __init__(self, network: Callable[[Tensor], Tensor], image: Tensor) -> None:
        # A graph holds only the weights' addresses. Without this reference their memory would go to other tensors.
        self._network = network
        self._lock, self._stream = threading.Lock(), torch.cuda.Stream()
        self._recorded: dict[int, tuple[torch.cuda.CUDAGraph, Tensor, Tensor]] = {}
        torch.cuda.synchronize()  # The weights were uploaded on another stream.
        with torch.cuda.stream(self._stream):
            for size in BATCH_SIZES:
                images = image.expand(size, *image.shape).clone()
                for _ in range(3):  # These warm-up runs let cuDNN choose its kernels, which must not be captured.
                    network(images)
                graph = torch.cuda.CUDAGraph()
                with torch.cuda.graph(graph, stream=self._stream):
                    outputs = network(images)
                self._recorded[size] = graph, images, outputs

    def __call__(self, batch: Tensor) -> Tensor:
        """The outputs, on the host, for a batch in pinned memory."""
        graph, images, outputs = self._recorded[next(size for size in BATCH_SIZES if size >= len(batch))]
        done = torch.cuda.Event(blocking=True)  # Any other wait spins, and takes a core from decoding.
        with self._lock, torch.cuda.stream(self._stream):  # Work that is queued on one stream runs in order.
            images[: len(batch)].copy_(batch, non_blocking=True)
            graph.replay()
            results = outputs[: len(batch)].to("cpu", non_blocking=True)
            done.record()
        done.synchronize()
        return results
