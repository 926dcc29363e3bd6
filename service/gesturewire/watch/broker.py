"""A connection to an MQTT broker that renews itself, with its callbacks moved to the event loop."""

import asyncio
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from gesturewire.watch.config import MqttConfig
from gesturewire.watch.network import SOCKET_OPTIONS, describe_failure
from gesturewire.watch.outbox import Undelivered

_KEEP_ALIVE_S, _LONGEST_RETRY_S = 15, 5


class Broker:
    """Publish only at QoS 0, which is at most once. The library would send any other again after a reconnection."""

    def __init__(self, config: MqttConfig, client_id: str) -> None:
        self._config, self._port = config, config.port or (8883 if config.tls else 1883)
        self.address = f"the broker at {config.host}:{self._port}"
        self.connected, self.problem = False, f"There is no connection to {self.address} yet."
        self._pings: dict[int | None, asyncio.Future[bool]] = {}
        self._refused = False
        self.client = Client(CallbackAPIVersion.VERSION2, client_id)
        self.client.username_pw_set(config.username, config.password)
        self.client.reconnect_delay_set(1, _LONGEST_RETRY_S)
        if context := config.tls_context():
            self.client.tls_set_context(context)

    async def run(self, on_change: Callable[[], None], on_message: Callable[[MQTTMessage], None]) -> None:
        """Stay connected until cancelled. `on_change` is called after each connection and each failure."""
        loop, client = asyncio.get_running_loop(), self.client

        def on_loop(callback: Callable[..., None], *arguments: Any) -> None:
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(callback, *arguments)

        def change(problem: str | None) -> None:
            self.connected, self.problem = problem is None, problem or self.problem
            for ping in list(self._pings):
                self._answer(ping, False)
            on_change()

        client.on_socket_open = lambda _, __, socket: _set_options(socket)
        client.on_connect = lambda _, __, ___, reason, ____: on_loop(change, self._refusal(reason))
        client.on_connect_fail = lambda *_: on_loop(change, self._unreachable())
        client.on_disconnect = lambda *_: None if self._refused else on_loop(change, self._lost())
        client.on_message = lambda _, __, message: on_loop(on_message, message)
        client.on_unsubscribe = lambda _, __, number, *___: on_loop(self._answer, number, True)
        client.connect_async(self._config.host, self._port, _KEEP_ALIVE_S)
        client.loop_start()
        try:
            await asyncio.Future()
        finally:
            client.disconnect()

    async def ping(self) -> None:
        """Wait until the broker has read all that was sent before, or raise `Undelivered`.

        Unsubscribing from an unused topic changes nothing, needs no permission, and must be acknowledged.
        """
        number = self.client.unsubscribe(f"{self._config.topic_prefix}/ping")[1] if self.connected else None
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

    def _refusal(self, reason: ReasonCode) -> str | None:
        self._refused = reason.is_failure
        return f"Refused by {self.address}: {reason}. Check `username` and `password`." if self._refused else None

    def _unreachable(self) -> str:
        error = sys.exception()  # The library calls back while it handles the error, but does not pass it.
        return f"Cannot reach {self.address}: {describe_failure(error or OSError())}."

    def _lost(self) -> str:
        return f"The connection to {self.address} ended. If it never lasts, check `port` and `tls`."


def _set_options(socket: Any) -> None:
    for option in SOCKET_OPTIONS:
        socket.setsockopt(*option)
