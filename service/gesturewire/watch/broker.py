"""A connection to an MQTT broker that renews itself, and that confirms what it publishes."""

import asyncio
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from gesturewire.watch.config import MqttConfig
from gesturewire.watch.network import SOCKET_OPTIONS, describe_failure
from gesturewire.watch.outbox import Undelivered

_KEEP_ALIVE_S, _LONGEST_RETRY_S = 15, 5
_ECHO_WAIT_S = 1.0


class Broker:
    """Publish only at QoS 0, which is at most once. The library would send any other again after a reconnection.

    It subscribes to `topics` on each connection. `will` is a topic, and what it retains once the connection has ended.
    """

    def __init__(
        self, config: MqttConfig, client_id: str, topics: Collection[str], will: tuple[str, str] | None = None
    ) -> None:
        self._config, self._port = config, config.port or (8883 if config.tls else 1883)
        self._client_id, self._topics, self._will = client_id, topics, will
        self.address = f"the broker at {config.host}:{self._port}"
        self.connected, self.problem = False, f"There is no connection to {self.address} yet."
        self._pings: dict[int | None, asyncio.Future[bool]] = {}
        self._echoes: dict[tuple[str, bytes], asyncio.Event] = {}
        self._silent_topics: set[str] = set()
        self._login: ReasonCode | None = None
        """The broker's answer to the present connection. Only the library's thread uses it."""
        self._client = Client(CallbackAPIVersion.VERSION2, client_id)
        self._client.username_pw_set(config.username, config.password)
        self._client.reconnect_delay_set(1, _LONGEST_RETRY_S)
        if will:
            self._client.will_set(*will, qos=1, retain=True)
        if context := config.tls_context():
            self._client.tls_set_context(context)

    async def run(self, on_change: Callable[[], None], on_message: Callable[[MQTTMessage], None]) -> None:
        """Stay connected until cancelled. `on_change` is called after each connection and each failure."""
        loop, client = asyncio.get_running_loop(), self._client

        def on_loop(callback: Callable[..., None], *arguments: Any) -> None:
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(callback, *arguments)

        def change(problem: str | None) -> None:
            self.connected, self.problem = problem is None, problem or self.problem
            for ping in list(self._pings):
                self._answer(ping, False)
            if self.connected:
                for topic in self._topics:
                    client.subscribe(topic)
            on_change()

        def receive(message: MQTTMessage) -> None:
            self._silent_topics.discard(message.topic)
            if echo := self._echoes.get((message.topic, bytes(message.payload))):
                echo.set()
            on_message(message)

        client.on_socket_open = lambda _, __, socket: self._opened(socket)
        client.on_connect = lambda _, __, ___, reason, ____: on_loop(change, self._answered(reason))
        client.on_connect_fail = lambda *_: on_loop(change, self._unreachable())
        client.on_disconnect = lambda *_: on_loop(change, self._refusal() or self._lost())
        client.on_message = lambda _, __, message: on_loop(receive, message)
        client.on_unsubscribe = lambda _, __, number, *___: on_loop(self._answer, number, True)
        client.connect_async(self._config.host, self._port, _KEEP_ALIVE_S)
        client.loop_start()
        try:
            await asyncio.Future()
        finally:
            if self._will:
                self.retain(*self._will)  # The broker discards the will of a client that says goodbye.
            self.connected, client.on_disconnect = False, None
            client.disconnect()

    def retain(self, topic: str, payload: str) -> None:
        if self.connected:
            self._client.publish(topic, payload, retain=True)

    async def deliver(self, topic: str, payload: bytes) -> None:
        """Publish on one of `topics` and hear the message come back, or raise `Undelivered`.

        That is the only proof in MQTT 3.1.1, where a broker acknowledges a message that its ACL denies.
        """
        # A frozen broker's system still accepts a message, and the broker passes it on whenever it thaws.
        await self._ping()
        echo = self._echoes[topic, payload] = asyncio.Event()
        try:
            self._client.publish(topic, payload)
            # If the ACL denies only reading, waiting for each echo would hold up events that do arrive.
            if topic not in self._silent_topics:
                with suppress(TimeoutError):
                    await asyncio.wait_for(echo.wait(), _ECHO_WAIT_S)
            if not echo.is_set():
                await self._ping()  # This tells a broker that is slow or gone from one that kept the message.
        finally:
            del self._echoes[topic, payload]
        if not echo.is_set():
            self._silent_topics.add(topic)
            raise Undelivered(
                f"A message on {topic} did not come back from {self.address}. "
                "Its ACL must let this user both write and read that topic."
            )

    async def _ping(self) -> None:
        """Wait until the broker has read all that was sent before, or raise `Undelivered`.

        Unsubscribing from an unused topic changes nothing, needs no permission, and must be acknowledged.
        """
        number = self._client.unsubscribe(f"{self._config.topic_prefix}/ping")[1] if self.connected else None
        if number is None:
            raise Undelivered(self.problem)
        self._pings[number] = asyncio.get_running_loop().create_future()
        try:
            if not await self._pings[number]:
                raise Undelivered(self.problem)
        finally:
            del self._pings[number]

    def _answer(self, number: int | None, acknowledged: bool) -> None:
        if (ping := self._pings.get(number)) and not ping.done():
            ping.set_result(acknowledged)

    def _opened(self, socket: Any) -> None:
        self._login = None
        for option in SOCKET_OPTIONS:
            socket.setsockopt(*option)

    def _answered(self, login: ReasonCode) -> str | None:
        self._login = login
        return self._refusal()

    def _refusal(self) -> str | None:
        if self._login is None or not self._login.is_failure:
            return None
        return f"Refused by {self.address}: {self._login}. Check `username` and `password`."

    def _unreachable(self) -> str:
        error = sys.exception() or OSError()  # The library calls back while it handles the error, but does not pass it.
        return f"Cannot reach {self.address}: {describe_failure(error, self._config.host, self._config.ca_file)}."

    def _lost(self) -> str:
        if self._login is None:
            return f"The connection to {self.address} ended before its login was answered: check `port` and `tls`."
        return (
            f"The connection to {self.address} ended. If that keeps happening, another `watch` has the same client id, "
            f"{self._client_id}: stop it, or change the camera's name or the `topic_prefix`."
        )
