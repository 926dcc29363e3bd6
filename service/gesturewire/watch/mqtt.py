"""Publishes one camera's events, availability and discovery messages.

Each camera has its own connection, because a connection has only one last will.
"""

from collections.abc import Sequence
from typing import get_args

from paho.mqtt.client import MQTTMessage

from gesturewire.watch.broker import Broker
from gesturewire.watch.config import EventType, MqttConfig
from gesturewire.watch.home_assistant import birth_topic, discovery_messages
from gesturewire.watch.outbox import CameraEvent, Output


class MqttOutput(Output):
    def __init__(self, camera: str, config: MqttConfig, wakes: bool) -> None:
        super().__init__(camera, "mqtt", get_args(EventType))
        self._config, self._wakes, self._topics = config, wakes, f"{config.topic_prefix}/{camera}"
        self._labels: Sequence[str] | None = None
        self._online = False
        # With a fixed id the broker ends a dead connection first. Its will would otherwise come after our `online`.
        self._broker = Broker(config, client_id=self._topics.replace("/", "-"))
        self._broker.client.will_set(f"{self._topics}/available", "offline", qos=1, retain=True)

    async def run(self) -> None:
        await self._broker.run(self._on_change, self._on_message)

    async def send(self, event: CameraEvent) -> None:
        # A frozen broker's system still accepts a message, and the broker passes it on whenever it thaws.
        await self._broker.ping()
        self._broker.client.publish(f"{self._topics}/{event.type}", event.json)
        await self._broker.ping()

    def describe(self, labels: Sequence[str]) -> None:
        self._labels = labels
        self._announce()

    def set_online(self, online: bool) -> None:
        self._online = online
        self._retain(f"{self._topics}/available", "online" if online else "offline")

    def _on_change(self) -> None:
        if not self._broker.connected:
            self.link.fail(self._broker.problem)
            return
        self.link.work()
        if self._config.discovery:
            self._broker.client.subscribe(birth_topic(self._config))
        self._announce()

    def _on_message(self, message: MQTTMessage) -> None:
        if message.payload == b"online":
            self._announce()

    def _announce(self) -> None:
        if self._config.discovery and self._labels is not None:
            for topic, payload in discovery_messages(self._config, self.camera, self._labels, self._wakes).items():
                self._retain(topic, payload)
        self.set_online(self._online)

    def _retain(self, topic: str, payload: str) -> None:
        if self._broker.connected:
            self._broker.client.publish(topic, payload, retain=True)
