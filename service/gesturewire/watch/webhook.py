"""Posts events to a URL."""

from contextlib import suppress
from functools import cache
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

import httpx

from gesturewire.watch.config import WebhookConfig
from gesturewire.watch.network import SOCKET_OPTIONS, describe_failure
from gesturewire.watch.outbox import CameraEvent, Output, Undelivered
from gesturewire_client.redaction import redact_url
from gesturewire_client.tls import trusting

_shared_trust = cache(trusting)  # Loading the system's authorities is slow.


class Webhook(Output):
    def __init__(self, camera: str, number: int, config: WebhookConfig) -> None:
        super().__init__(camera, f"webhook {number}", config.types)
        self._config, self.address = config, redact_url(config.url)
        self._host, self._tls = urlsplit(config.url).hostname or "", _shared_trust(config.ca_file)
        self.is_home_assistant = urlsplit(config.url).path.startswith("/api/webhook/")
        self._headers = httpx.Headers(
            {"Content-Type": "application/json", "User-Agent": f"gesturewire/{version('gesturewire')}"}
        )
        self._headers.update(config.headers)

    async def send(self, event: CameraEvent) -> None:
        # Connections are not kept, because one that has died since the last event would lose this one.
        transport = httpx.AsyncHTTPTransport(self._tls, socket_options=SOCKET_OPTIONS)
        try:
            async with httpx.AsyncClient(transport=transport, timeout=None, trust_env=False) as client:
                if self._config.probe:
                    await self._ping(client)
                status = await _status(client, "POST", self._config.url, content=event.json, headers=self._headers)
        except httpx.InvalidURL:
            raise Undelivered(f"{self.address} is not a valid address.") from None
        except httpx.HTTPError as error:
            cause = describe_failure(error, self._host, self._config.ca_file)
            raise Undelivered(f"Cannot reach {self.address}: {cause}.") from None
        if not httpx.codes.is_success(status):
            raise Undelivered(f"{self.address} answered {status} {httpx.codes.get_reason_phrase(status)}.")

    async def _ping(self, client: httpx.AsyncClient) -> None:
        """Wait for any answer to HTTP's no-op, `OPTIONS *`.

        A frozen receiver's system still accepts a request, and the receiver acts on it whenever it thaws.
        """
        origin = httpx.URL(self._config.url).copy_with(userinfo=b"", raw_path=b"/")
        with suppress(httpx.RemoteProtocolError, httpx.ReadError):  # Hanging up is a sign of life too.
            await _status(client, "OPTIONS", origin, headers={"Connection": "close"}, extensions={"target": b"*"})


async def _status(client: httpx.AsyncClient, method: str, url: str | httpx.URL, **request: Any) -> int:
    async with client.stream(method, url, **request) as response:
        async for _ in response.aiter_raw():  # Closing with the body unread would put an error in the receiver's log.
            pass
    return response.status_code
