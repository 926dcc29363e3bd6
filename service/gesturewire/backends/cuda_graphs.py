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
        self._lock = threading.Lock()
        self._recorded: dict[int, tuple[torch.cuda.CUDAGraph, Tensor, Tensor]] = {}
        for size in BATCH_SIZES:
            images, side_stream = image.expand(size, *image.shape).clone(), torch.cuda.Stream()
            side_stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side_stream):
                for _ in range(3):  # These warm-up runs let cuDNN choose its kernels, which must not be captured.
                    network(images)
            torch.cuda.current_stream().wait_stream(side_stream)
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph):
                outputs = network(images)
            self._recorded[size] = graph, images, outputs

    def __call__(self, batch: Tensor) -> Tensor:
        graph, images, outputs = self._recorded[next(size for size in BATCH_SIZES if size >= len(batch))]
        with self._lock:  # Threads share one CUDA stream, so work that is queued in order runs in order.
            images[: len(batch)] = batch
            graph.replay()
            return outputs[: len(batch)].clone()
