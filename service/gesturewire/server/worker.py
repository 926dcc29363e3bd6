"""Loads what one process of a server runs."""

import socket
from dataclasses import dataclass
from pathlib import Path

from gesturewire.backends import Device, open_backend
from gesturewire.backends.batched_backend import BatchedBackend
from gesturewire.backends.batcher import Batching
from gesturewire.engine.precompiling import compile_in_child
from gesturewire.engine.tracking import Tracking
from gesturewire.logs import LogFormat
from gesturewire.models.loading import DEFAULT_MODEL_FOLDER, load_model
from gesturewire.perception.tracker_weights import ensure_tracker_weights
from gesturewire.runtime.footprint import skip_model_converter
from gesturewire.server.app import create_app
from gesturewire.server.engines import is_hands, load_engines
from gesturewire.server.gesture_service import GestureService
from gesturewire.server.handover import ConnectionReceiver
from gesturewire.server.settings import Settings
from gesturewire.server.shared_state import SharedWorkerState
from gesturewire.server.uvicorn_hooks import DrainingServer
from gesturewire.threads import disable_library_threads, tune_interpreter
from gesturewire_client.taught import Taught


@dataclass(frozen=True)
class Plan:
    """Everything that a worker process needs in order to start."""

    models: list[str]
    device: Device
    tracking: Tracking
    weights_dir: Path | None
    settings: Settings
    tls_cert: Path | None
    tls_key: Path | None
    log_format: LogFormat
    taught: list[Taught]


def preload(plan: Plan) -> None:
    """Fetch the weights and load numba once, for all the processes. It starts no thread, so a fork may follow."""
    if any(map(is_hands, plan.models)):
        ensure_tracker_weights(plan.weights_dir)
    disable_library_threads()
    compile_in_child(plan.weights_dir)
    load_model(DEFAULT_MODEL_FOLDER, Device.CPU)


def load_server(
    plan: Plan, shared: SharedWorkerState, cores: int, batcher: Batching | None, pipe: socket.socket | None = None
) -> DrainingServer:
    skip_model_converter()
    backend = BatchedBackend(plan.device, cores, batcher) if batcher else open_backend(plan.device, cores)
    disable_library_threads()
    compile_in_child(plan.weights_dir)
    engines = load_engines(plan.models, backend, plan.tracking, plan.weights_dir, plan.taught)
    gestures = GestureService.of_engines(engines, plan.settings, shared)
    receiver = ConnectionReceiver(pipe, shared.own) if pipe else None
    server = DrainingServer(
        create_app(gestures), plan.settings, gestures.drain, (plan.tls_cert, plan.tls_key), receiver
    )
    tune_interpreter()
    return server
