"""The FastAPI application: its HTTP routes, its WebSocket route and their access check."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, FastAPI, HTTPException, Request, Response, WebSocket
from fastapi.responses import HTMLResponse
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel

from gesturewire.engine.engine import Engine
from gesturewire.models.poses.vocabulary import offered_gestures
from gesturewire.models.spec import ModelSpec
from gesturewire.server.access import AccessMiddleware
from gesturewire.server.api_page import api_page
from gesturewire.server.pages import add_pages
from gesturewire.server.recognize import QUERY_OPTIONS, Recognition, VideoUpload
from gesturewire.server.service import Service
from gesturewire.server.settings import Settings
from gesturewire.server.teach import TeachUpload
from gesturewire.server.uvicorn_hooks import SideServer
from gesturewire.teaching.report import Lesson
from gesturewire_client.protocol import STREAM_PATH, message_schema

_PROBE_PATHS = "/healthz", "/readyz"
_UPLOAD_SCHEMA = {
    "parameters": [{"name": name, "in": "query", "schema": {"type": "string"}} for name in QUERY_OPTIONS],
    "requestBody": {"required": True, "content": {"video/*": {"schema": {"type": "string", "format": "binary"}}}},
}
_TEACH_SCHEMA = {"requestBody": {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}}


class ModelInfo(ModelSpec):
    parameters: int
    device: str
    taught: list[str]
    """The labels, among its `gestures`, that were taught."""

    @classmethod
    def of(cls, engine: Engine) -> "ModelInfo":
        fields: dict[str, Any] = dict(engine.spec) | {"gestures": offered_gestures(engine.spec, engine.tracks_hands)}
        taught = [gesture.label for gesture in engine.taught]
        return cls(**fields, taught=taught, parameters=engine.model.parameters, device=engine.backend.device)


class ModelList(BaseModel):
    default: str
    models: list[ModelInfo]


def _quiet_app(**options: Any) -> FastAPI:
    """An application with no telemetry, and without FastAPI's own pages, which load scripts from the internet."""
    return FastAPI(
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        **options,
    )


async def serve_routes(routes: APIRouter, listener: socket.socket, settings: Settings) -> None:
    """Serve another command's routes under the server's own access rules, until cancelled."""
    app = _quiet_app(openapi_url=None)
    app.add_middleware(AccessMiddleware, settings, _PROBE_PATHS)
    app.include_router(routes)
    await SideServer(app, settings).serve([listener])


def create_app(service: Service) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        running = asyncio.create_task(service.run())
        yield
        running.cancel()
        service.runtime.close()

    app = _quiet_app(
        title="gesturewire",
        version=version("gesturewire"),
        description=f"Frames and gestures travel over the WebSocket at `{STREAM_PATH}`; see docs/protocol.md.",
        lifespan=lifespan,
    )

    open_paths = {
        *_PROBE_PATHS,
        "/docs",
        "/openapi.json",
        "/v1/schema",
        *add_pages(app, service.settings.ca_certificate),
    }
    app.add_middleware(AccessMiddleware, service.settings, open_paths)

    @app.get("/docs", include_in_schema=False)
    async def docs() -> HTMLResponse:
        return HTMLResponse(api_page(app.openapi(), open_paths))

    @app.get("/healthz")
    async def healthz() -> dict[str, str]:
        """Liveness: 200 unless inference is stuck or failing."""
        if not (service.runtime.health.ok and service.shared.all_heard_from()):
            raise HTTPException(503, "Inference is stuck or failing.")
        return {"status": "ok"}

    @app.get("/readyz")
    async def readyz() -> dict[str, str]:
        """Readiness: 200 once the models are warm, until the server starts to drain."""
        if service.shared.draining or not service.shared.warm:
            raise HTTPException(503, "Draining." if service.shared.draining else "Warming up.")
        return {"status": "ready"}

    @app.get("/v1/models")
    async def list_models() -> ModelList:
        """Every model that is served, with its gestures, and the name of the default one."""
        models = [ModelInfo.of(engine) for engine in service.engines.values()]
        return ModelList(default=service.default_model, models=models)

    @app.get("/v1/models/{name}")
    async def get_model(name: str) -> ModelInfo:
        """One model, or 404. The name `default` works too."""
        if not (engine := service.find(name)):
            raise HTTPException(404, "No such model: /v1/models lists them.")
        return ModelInfo.of(engine)

    @app.post("/v1/recognize", response_model_exclude_none=True, openapi_extra=_UPLOAD_SCHEMA)
    async def recognize(request: Request) -> Recognition:
        """The gestures in the video file that is the body. The query takes Start's simple options."""
        return await VideoUpload(service, request).answer()

    @app.post("/v1/teach", openapi_extra=_TEACH_SCHEMA)
    async def teach(request: Request) -> Lesson:
        """Taught gestures and a report, from the recordings in the JSON body. The server keeps nothing."""
        return await TeachUpload(service, request).answer()

    @app.get("/v1/schema")
    async def schema() -> dict[str, Any]:
        """The JSON Schema of the WebSocket's text messages."""
        return message_schema()

    @app.get("/metrics", response_class=Response)
    async def metrics() -> Response:
        """Prometheus metrics, as text."""
        return Response(service.metrics.text(), media_type=CONTENT_TYPE_LATEST)

    @app.websocket(STREAM_PATH)
    async def stream(websocket: WebSocket) -> None:
        await service.serve(websocket)

    return app
