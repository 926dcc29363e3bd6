"""The routes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response, WebSocket
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel
from starlette.middleware.base import RequestResponseEndpoint

from gesturewire.models.base import Model
from gesturewire.models.spec import ModelSpec
from gesturewire.server.access import has_token
from gesturewire.server.pages import add_pages
from gesturewire.server.service import Service
from gesturewire_client.protocol import STREAM_PATH, message_schema


class ModelInfo(ModelSpec):
    parameters: int
    device: str

    @classmethod
    def of(cls, model: Model) -> "ModelInfo":
        return cls(**dict(model.spec), parameters=model.parameters, device=model.runtime.device)


class ModelList(BaseModel):
    default: str
    models: list[ModelInfo]


def create_app(service: Service) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        watching = asyncio.create_task(service.health.watch())
        yield
        watching.cancel()
        service.batcher.close()

    app = FastAPI(
        title="gesturewire",
        version=version("gesturewire"),
        description=f"Frames and gestures travel over the WebSocket at `{STREAM_PATH}`; see docs/protocol.md.",
        lifespan=lifespan,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )

    open_paths = {"/healthz", "/readyz", *add_pages(app)}

    @app.middleware("http")
    async def require_token(request: Request, call_next: RequestResponseEndpoint) -> Response:
        if request.scope["path"] in open_paths or has_token(service.settings, request.headers):
            return await call_next(request)
        detail = "The token is missing or wrong: send it as `Authorization: Bearer TOKEN`."
        return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})

    @app.get("/healthz")
    async def healthz() -> dict[str, str]:
        """200 while the process can do its job."""
        if not (service.health.ok and service.board.all_heard_from()):
            raise HTTPException(503, "Inference is stuck or failing.")
        return {"status": "ok"}

    @app.get("/readyz")
    async def readyz() -> dict[str, str]:
        """200 once the models are warm, until the server starts to drain."""
        if service.board.draining or not service.board.warm:
            raise HTTPException(503, "Draining." if service.board.draining else "Warming up.")
        return {"status": "ready"}

    @app.get("/v1/models")
    async def list_models() -> ModelList:
        models = [ModelInfo.of(recognizer.model) for recognizer in service.recognizers.values()]
        return ModelList(default=service.default_model, models=models)

    @app.get("/v1/models/{name}")
    async def get_model(name: str) -> ModelInfo:
        if not (recognizer := service.find(name)):
            raise HTTPException(404, "No such model: /v1/models lists them.")
        return ModelInfo.of(recognizer.model)

    @app.get("/v1/schema")
    async def schema() -> dict[str, Any]:
        """The JSON Schema of the WebSocket's text messages."""
        return message_schema()

    @app.get("/metrics", response_class=Response)
    async def metrics() -> Response:
        return Response(service.metrics.text(), media_type=CONTENT_TYPE_LATEST)

    @app.websocket(STREAM_PATH)
    async def stream(socket: WebSocket) -> None:
        await service.serve(socket)

    return app
