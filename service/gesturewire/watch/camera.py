"""One named camera: its feed, whether it is online, and the outputs that its events go to."""

import asyncio
import json
import logging
import time
from collections.abc import Sequence

from gesturewire.throttle import WarningThrottle
from gesturewire.watch.config import CameraConfig
from gesturewire.watch.feed import Feed
from gesturewire.watch.link import Link
from gesturewire.watch.metrics import CameraMetrics
from gesturewire.watch.outbox import DEADLINE_S, CameraEvent, Outbox, Output
from gesturewire_client.protocol import Attention, Control, FrameStatus, Gesture, SessionWarning

_OFFLINE_AFTER_S = 5.0  # A camera that reconnects sooner does not flap.
_WARN_EVERY_S = 3600.0

log = logging.getLogger(__name__)


class Camera:
    def __init__(self, name: str, config: CameraConfig, outputs: Sequence[Output], metrics: CameraMetrics) -> None:
        self.name, self.config, self._metrics = name, config, metrics
        self.feed, self.recognition = Feed(name, config, metrics), Link(name, "server" if config.url else "engine")
        self._outputs, self._outboxes = outputs, [Outbox(output, metrics) for output in outputs]
        self.online = self._logged_online = False
        self._going_offline: asyncio.TimerHandle | None = None
        self._throttle = WarningThrottle(_WARN_EVERY_S)

    @property
    def problems(self) -> dict[str, str]:
        """What is wrong now, by the part that it is wrong with."""
        links = self.feed.link, self.recognition, *(output.link for output in self._outputs)
        return {link.part: link.problem for link in links if link.problem}

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self.feed.run())
            for outbox in self._outboxes:
                tasks.create_task(outbox.output.run())
                tasks.create_task(outbox.run())

    async def drain(self) -> None:
        """Wait until each output has taken or dropped every event so far."""
        for outbox in self._outboxes:
            await outbox.drain()

    def describe(self, labels: Sequence[str]) -> None:
        for label in labels:
            self._metrics.events(label)
        for output in self._outputs:
            output.describe(labels)

    def count_frame(self, status: FrameStatus, captured_at: float) -> None:
        """Note what became of a frame. The camera is online for as long as frames are processed."""
        self._metrics.frames[status].inc()
        if status != "processed":
            return
        self._metrics.delay.observe(time.monotonic() - captured_at)
        self.recognition.work()
        self._set_online(True)
        if self._going_offline:
            self._going_offline.cancel()
        self._going_offline = asyncio.get_running_loop().call_later(_OFFLINE_AFTER_S, self._set_online, False)

    def publish(self, message: Gesture | Control, captured_at: float) -> None:
        if isinstance(message, Gesture):
            message.delay.capture_to_receipt_ms = round(1000 * (time.monotonic() - captured_at), 2)
            self._metrics.events(message.label).inc()
        elif isinstance(message, Attention):
            log.info("Awake" if message.awake else "Asleep", extra={"camera": self.name, "person": message.person})
        content = message.model_dump(mode="json", exclude_none=True) | {"camera": self.name}
        event = CameraEvent(message.type, json.dumps(content, separators=(",", ":")).encode(), captured_at + DEADLINE_S)
        for outbox in self._outboxes:
            outbox.put(event)

    def warn(self, warning: SessionWarning) -> None:
        """Log a warning. A session repeats one every ten seconds, which would fill a log over months."""
        if self._throttle.due([warning]):
            log.warning("%s", warning.message, extra={"camera": self.name})

    def _set_online(self, online: bool) -> None:
        # A camera that keeps hanging up has had its warning, and is logged as online only once it is steady.
        if online != self._logged_online and not (online and self.feed.link.problem):
            self._logged_online = online
            log.info("Online" if online else "Offline", extra={"camera": self.name})
        if online != self.online:
            self.online = online
            self._metrics.online.set(online)
            for output in self._outputs:
                output.set_online(online)
