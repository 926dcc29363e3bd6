"""Posts events to a URL."""

from contextlib import suppress
from importlib.metadata import version
from typing import Any

import httpx

from gesturewire.watch.config import WebhookConfig
from gesturewire.watch.network import SOCKET_OPTIONS, describe_failure, trusting
from gesturewire.watch.outbox import CameraEvent, Output, Undelivered
from gesturewire_client.redaction import redact_url


class Webhook(Output):
    def __init__(self, camera: str, number: int, config: WebhookConfig) -> None:
        super().__init__(camera, f"webhook {number}", config.types)
        self._config, self.address = config, redact_url(config.url)
        self._headers = httpx.Headers(
            {"Content-Type": "application/json", "User-Agent": f"gesturewire/{version('gesturewire')}"}
        )
        self._headers.update(config.headers)

    async def send(self, event: CameraEvent) -> None:
        # Connections are not kept, because one that has died since the last event would lose this one.
        transport = httpx.AsyncHTTPTransport(trusting(self._config.ca_file), socket_options=SOCKET_OPTIONS)
        try:
            async with httpx.AsyncClient(transport=transport, timeout=None, trust_env=False) as client:
                if self._config.probe:
                    await self._ping(client)
                status = await _status(client, "POST", self._config.url, content=event.json, headers=self._headers)
        except httpx.HTTPError as error:
            raise Undelivered(f"Cannot reach {self.address}: {describe_failure(error)}.") from None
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
