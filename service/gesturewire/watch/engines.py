"""The engines that a camera file needs: one for each model, loaded on first use, on one backend."""

from pathlib import Path

from gesturewire.backends import Device
from gesturewire.engine.engine import Engine
from gesturewire.engine.tracking import Tracking
from gesturewire.server.settings import FRAME_SIZE_LIMIT


class Engines(dict[str, Engine]):
    def __init__(self, device: Device, tracking: Tracking, weights_dir: Path | None) -> None:
        self._device, self._tracking, self._weights_dir = device, tracking, weights_dir

    def __missing__(self, model: str) -> Engine:
        backend = next((engine.backend for engine in self.values()), self._device)
        self[model] = Engine(
            model, backend, weights_dir=self._weights_dir, tracking=self._tracking, size_limit=FRAME_SIZE_LIMIT
        )
        return self[model]
