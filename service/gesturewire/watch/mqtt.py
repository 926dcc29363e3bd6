"""Publishes one camera's events, availability and discovery messages.

Each camera has its own connection, because a connection has only one last will.
"""

import asyncio
import secrets
from collections.abc import Collection, Sequence
from typing import get_args

from paho.mqtt.client import MQTTMessage

from gesturewire.watch.broker import Broker
from gesturewire.watch.config import EventType, MqttConfig
from gesturewire.watch.home_assistant import birth_topic, discovery_messages
from gesturewire.watch.outbox import CHECK, CameraEvent, Output, Undelivered


class MqttOutput(Output):
    def __init__(self, camera: str, config: MqttConfig, wakes: bool) -> None:
        super().__init__(camera, "mqtt", get_args(EventType))
        self._config, self._wakes, self._topics = config, wakes, f"{config.topic_prefix}/{camera}"
        self._labels: Sequence[str] | None = None
        self._online = False
        heard = [f"{self._topics}/{kind}" for kind in self.types] + ([birth_topic(config)] if config.discovery else [])
        # With a fixed id the broker ends a dead connection first. Its will would otherwise come after our `online`.
        client_id = self._topics.replace("/", "-")
        self._broker = Broker(config, client_id, heard, will=(f"{self._topics}/available", "offline"))

    async def run(self) -> None:
        await self._broker.run(self._on_change, self._on_message)

    async def send(self, event: CameraEvent) -> None:
        await self._broker.deliver(f"{self._topics}/{event.type}", event.json)

    def describe(self, labels: Sequence[str]) -> None:
        self._labels = labels
        self._announce()

    def set_online(self, online: bool) -> None:
        self._online = online
        self._broker.retain(f"{self._topics}/available", "online" if online else "offline")

    def _on_change(self) -> None:
        if not self._broker.connected:
            self.link.fail(self._broker.problem)
            return
        self.link.work()
        self._announce()

    def _on_message(self, message: MQTTMessage) -> None:
        if message.payload == b"online":
            self._announce()

    def _announce(self) -> None:
        if self._config.discovery and self._labels is not None:
            for topic, payload in discovery_messages(self._config, self.camera, self._labels, self._wakes).items():
                self._broker.retain(topic, payload)
        self.set_online(self._online)


async def check_broker(config: MqttConfig, cameras: Collection[str]) -> str:
    """Send a test message beside each camera's topics, and say what was found or raise `Undelivered`.

    It has its own client id and no will, so that it does not disturb a `watch` that is running.
    """
    topics = [f"{config.topic_prefix}/{camera}/{CHECK.type}" for camera in cameras]
    discovery_topic = f"{config.discovery_prefix}/event/gesturewire/{CHECK.type}"
    heard = [*topics, discovery_topic] if config.discovery else topics
    broker, changed = Broker(config, f"gesturewire-{secrets.token_hex(4)}", heard), asyncio.Event()
    running = asyncio.create_task(broker.run(changed.set, lambda _: None))
    try:
        await changed.wait()
        for topic in topics:
            await broker.deliver(topic, CHECK.json)
        found = f"connected to {broker.address}, and heard a test message come back"
        try:
            if config.discovery:
                await broker.deliver(discovery_topic, CHECK.json)
        except Undelivered:  # Discovery needs no right to read, so this proves no fault.
            return f"{found}, but not under {config.discovery_prefix}/event, where discovery must be able to write"
        return found
    finally:
        running.cancel()
