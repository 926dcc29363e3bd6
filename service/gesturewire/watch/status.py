"""Health and metrics over HTTP, under the server's own access rules."""

import socket
from contextlib import AbstractContextManager, nullcontext

import uvicorn
from fastapi import HTTPException, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from gesturewire.server.access import AccessMiddleware
from gesturewire.server.app import quiet_app
from gesturewire.server.connections import http_protocol
from gesturewire.server.settings import Settings
from gesturewire.watch.runner import Watcher


class _Server(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """Leave signals to the command."""
        return nullcontext()


async def serve_status(watcher: Watcher, listener: socket.socket, settings: Settings) -> None:
    app = quiet_app(openapi_url=None)
    app.add_middleware(AccessMiddleware, settings, {"/healthz", "/readyz"})

    @app.get("/healthz")
    async def healthz() -> dict[str, str]:
        """Liveness. A camera that is down does not fail it, since a restart would not help."""
        if not watcher.health.ok:
            raise HTTPException(503, "Inference is stuck or failing.")
        return {"status": "ok"}

    @app.get("/readyz")
    async def readyz() -> dict[str, str]:
        if offline := sum(not camera.online for camera in watcher.cameras):
            raise HTTPException(503, f"{offline} of {len(watcher.cameras)} cameras are offline: see /v1/cameras.")
        return {"status": "ready"}

    @app.get("/v1/cameras")
    async def cameras() -> dict[str, dict[str, object]]:
        return {camera.name: {"online": camera.online, "problems": camera.problems} for camera in watcher.cameras}

    @app.get("/metrics")
    async def metrics() -> Response:
        return Response(generate_latest(watcher.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    config = uvicorn.Config(
        app, http=http_protocol(settings), ws="none", lifespan="off", log_config=None, log_level="warning"
    )
    await _Server(config).serve([listener])
