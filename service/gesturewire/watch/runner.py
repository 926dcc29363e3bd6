"""Puts a camera file's cameras, engines and outputs together, and runs them."""

import asyncio
import logging
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor

from gesturewire.engine.engine import Engine
from gesturewire.labels import find_label
from gesturewire.models.folder import read_spec
from gesturewire.models.loading import find_model_folder
from gesturewire.runtime.overload import Overload
from gesturewire.runtime.runtime import Runtime
from gesturewire.watch.camera import Camera
from gesturewire.watch.config import Config
from gesturewire.watch.in_process import InProcessRecogniser
from gesturewire.watch.metrics import CameraMetrics, WatchMetrics
from gesturewire.watch.mqtt import MqttOutput
from gesturewire.watch.outbox import Output
from gesturewire.watch.remote import RemoteRecogniser
from gesturewire.watch.stdout import StandardOutput
from gesturewire.watch.webhook import Webhook
from gesturewire_client.tls import trusting

_LAST_RESULTS_S = 2.0

log = logging.getLogger(__name__)


def say_how_to_wake(config: Config) -> None:
    for name, camera in config.cameras.items():
        if camera.wake is None:
            log.info("%s needs no wake gesture, so anyone's gestures are reported at once", name)
            continue
        spec = read_spec(find_model_folder("default" if camera.url else camera.model))
        wake = find_label(camera.wake, spec.gesture_labels) or camera.wake
        how = "".join(f" {gesture.description}" for gesture in spec.gestures if gesture.label == wake)
        log.info("Wake %s with `%s`.%s Then gesture within %g s.", name, wake, how, camera.awake_ms / 1000)


class Watcher:
    """Everything that one camera file runs. `engines` has one for each model that a camera without a `url` names."""

    def __init__(self, config: Config, engines: Mapping[str, Engine], overload: Overload = Overload.SHED) -> None:
        self._config, self._engines, self.metrics = config, engines, WatchMetrics()
        self._runtime = Runtime(list(engines.values()), self.metrics.registry, overload)
        self.metrics.load.set_function(self._runtime.load)
        self.health = self._runtime.health
        self.cameras = [
            Camera(name, camera, self._outputs(name), CameraMetrics(self.metrics, name))
            for name, camera in config.cameras.items()
        ]

    def _outputs(self, name: str) -> list[Output]:
        mqtt, wakes = self._config.mqtt, self._config.cameras[name].wake is not None
        webhooks = [Webhook(name, number, webhook) for number, webhook in enumerate(self._config.webhooks, 1)]
        return [StandardOutput(name), *([MqttOutput(name, mqtt, wakes)] if mqtt else []), *webhooks]

    async def run(self) -> None:
        """Run until cancelled, and then deliver the last events."""
        # Names are looked up in this pool, where a slow lookup must not make another wait for a thread.
        lookups = 4 * len(self.cameras) * (len(self._config.webhooks) + 1)
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(lookups, "lookup"))
        recognisers = [asyncio.create_task(self._recogniser(camera).run()) for camera in self.cameras]
        cameras = [asyncio.create_task(camera.run()) for camera in self.cameras]
        tasks = [*recognisers, *cameras, asyncio.create_task(self._runtime.run())]
        try:
            # These are in no task group, which would cancel the outputs together with the recognisers that feed them.
            ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION)
            await ended.pop()
        finally:
            log.info("Stopping")
            if await _cancel(recognisers, _LAST_RESULTS_S):
                log.warning("The last frames were not recognised in time, so a gesture in them is lost")
            for camera in self.cameras:
                await camera.drain()
            await _cancel(tasks, _LAST_RESULTS_S)
            self._runtime.close()

    def _recogniser(self, camera: Camera) -> InProcessRecogniser | RemoteRecogniser:
        if camera.config.url:
            return RemoteRecogniser(camera, camera.config.url, trusting(self._config.ca_file))
        return InProcessRecogniser(camera, self._engines[camera.config.model], self._runtime)


async def _cancel(tasks: Collection[asyncio.Task[None]], timeout_s: float) -> set[asyncio.Task[None]]:
    """Cancel the tasks and wait for them to end. Return those that did not end in time."""
    for task in tasks:
        task.cancel()
    _, unfinished = await asyncio.wait(tasks, timeout=timeout_s)
    return unfinished
