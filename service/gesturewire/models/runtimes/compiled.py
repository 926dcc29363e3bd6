"""The CPU runtime: OpenVINO for the image networks, numpy for the small head."""

import queue
import sys
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from gesturewire.arrays import Floats, Pixels
from gesturewire.cores import usable_cores
from gesturewire.models.runtimes import Device, ImageNetwork

# Importing OpenVINO reports usage to Intel unless its telemetry package is missing. None makes it so.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
import openvino  # noqa: E402

_MAX_WORKERS = 8  # a third of a frame's time is in Python, so more threads would only wait for each other
_SETTINGS = {
    "NUM_STREAMS": 1,
    "INFERENCE_NUM_THREADS": 1,
    "ENABLE_CPU_PINNING": False,
    "INFERENCE_PRECISION_HINT": "f32",  # or some processors get bf16, and results depend on the machine
}


class OpenVinoRuntime:
    device = Device.CPU
    max_batch = 4  # a batch saves little on a CPU, and its first frame waits for its last

    def __init__(self) -> None:
        self.workers = min(usable_cores(), _MAX_WORKERS)
        # Frames run side by side, a core each. Library thread pools would only spin against that.
        cv2.setNumThreads(1)
        threadpool_limits(1, user_api="blas")

    def load_tflite(self, path: Path) -> ImageNetwork:
        return _CompiledNetwork(path, self.workers)

    def upload(self, array: Floats) -> Floats:
        return array

    def download(self, array: Floats) -> Floats:
        return array


class _CompiledNetwork:
    def __init__(self, path: Path, copies: int) -> None:
        core = openvino.Core()
        steps = openvino.preprocess.PrePostProcessor(core.read_model(path))
        steps.input().tensor().set_element_type(openvino.Type.u8)
        steps.input().preprocess().convert_element_type(openvino.Type.f32).scale(255.0)
        model = steps.build()
        # A copy for each worker, run on the caller's own thread. One shared copy either serialises its callers or
        # hands each image to a thread of its own, which cost a tenth more.
        self._idle: queue.LifoQueue[openvino.InferRequest] = queue.LifoQueue()
        for _ in range(copies):
            self._idle.put(core.compile_model(model, "CPU", _SETTINGS).create_infer_request())

    def __call__(self, images: Pixels) -> list[Floats]:
        request = self._idle.get()
        try:
            # One at a time: on a CPU a batch is no cheaper for each image.
            results = [request.infer(image[None], share_inputs=True).to_tuple() for image in images]
        finally:
            self._idle.put(request)
        return [np.concatenate(output) for output in zip(*results, strict=True)]
