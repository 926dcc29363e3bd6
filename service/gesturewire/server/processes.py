"""Runs one server as one process or several. Threads alone cannot use many cores, since they share the GIL.

With a GPU, the parent process alone runs the tracker's networks, on the crops that its workers send.
"""

import logging
import math
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from multiprocessing.queues import SimpleQueue
from typing import Any, NamedTuple

from gesturewire.backends import Device, open_batcher
from gesturewire.backends.batcher import Batching
from gesturewire.backends.remote_batcher import RemoteBatcher, open_links
from gesturewire.cores import allow_many_sockets, usable_cores
from gesturewire.errors import UserError
from gesturewire.logs import flush_log, start_logging
from gesturewire.runtime.workers import THREADS_A_CORE
from gesturewire.server.engines import is_hands
from gesturewire.server.handover import hand_out_connections
from gesturewire.server.listening import listen
from gesturewire.server.metrics import count_across_processes
from gesturewire.server.shared_state import SharedWorkerState
from gesturewire.server.worker import Plan, load_server, preload

_SESSIONS_EACH = 12  # A core serves about this many or more, so further processes would only hold memory.
_POLL_S = 0.02
_ENDINGS = signal.SIGTERM, signal.SIGINT

log = logging.getLogger(__name__)


class _Share(NamedTuple):
    """One worker process's part of the server."""

    slot: int
    cores: int
    pipe: socket.socket
    links: Sequence[Connection]
    inherited: Sequence[socket.socket]
    """A fork closes these, or the port would outlive the parent, and no pipe would show that it had gone."""


def default_processes(plan: Plan) -> int:
    on_cpu = plan.device is Device.CPU
    # A paper's model keeps its streams' state on the GPU, so each process would need a CUDA context of its own.
    if sys.platform != "linux" or not (on_cpu or all(map(is_hands, plan.models))):
        return 1
    return min(usable_cores(), math.ceil(plan.settings.max_sessions / _SESSIONS_EACH))


def run(
    plan: Plan, host: str, port: int, processes: int, announce: Callable[[int], None], batcher: Batching | None = None
) -> None:
    """Serve until a signal ends it. `announce` is given the port, once the models have loaded.

    `batcher` runs the tracker's networks in place of the plan's device, as a simulated one does in a benchmark.
    """
    allow_many_sockets()
    if processes > 1 and sys.platform != "linux":
        raise UserError("--processes above 1 needs Linux.")
    listener = listen(host, port)
    port = listener.getsockname()[1]
    if plan.device is not Device.CPU:
        batcher = batcher or open_batcher(plan.device)
    if processes == 1:
        server = load_server(plan, SharedWorkerState(plan.settings.user_slots), usable_cores(), batcher)
        announce(port)
        return server.run([listener])
    with tempfile.TemporaryDirectory() as counts:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = counts
        return _supervise(plan, listener, processes, batcher, lambda: announce(port))


def _supervise(
    plan: Plan, listener: socket.socket, processes: int, batcher: Batching | None, announce: Callable[[], None]
) -> None:
    """Start the worker processes. If one ends they all do, so that a restart starts them all."""
    # Forks start at once, and share the memory of what is loaded already. A process that drives a GPU cannot fork.
    context: Any = multiprocessing.get_context("spawn" if batcher else "fork")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    shared, mistakes = SharedWorkerState(plan.settings.user_slots, processes), context.SimpleQueue()
    cores = math.ceil(usable_cores() / processes)
    children, ends = list[BaseProcess](), list[socket.socket]()

    def wait_until_warm() -> None:
        while not all(worker.warm for worker in shared.workers[: len(children)]):
            if wait([child.sentinel for child in children], _POLL_S):
                # Every process meets the same mistake, which is reported once.
                raise UserError("A server process ended as it started." if mistakes.empty() else mistakes.get())

    try:
        preload(plan)
        for index in range(processes):
            own_end, pipe = socket.socketpair()
            ends.append(own_end)
            links = open_links(batcher, THREADS_A_CORE * cores) if batcher else []
            share = _Share(index, cores, pipe, links, inherited=[] if batcher else [listener, *ends])
            child = context.Process(target=_serve_share, args=(plan, shared, share, mistakes))
            child.start()
            children.append(child)
            pipe.close()
            for link in links:
                link.close()
            if batcher and index == 0:  # It has the GPU load the networks, which must not run in the meantime.
                wait_until_warm()
        wait_until_warm()
        # This goes on while the processes drain, so that the readiness check is still answered.
        threading.Thread(target=hand_out_connections, args=(listener, ends, shared), daemon=True).start()
        announce()
        wait([child.sentinel for child in children])
        log.error("A server process ended, so the others are stopping")
        sys.exit(1)
    except KeyboardInterrupt:
        pass
    finally:
        for ending in _ENDINGS:
            signal.signal(ending, signal.SIG_IGN)
        for child in children:
            child.terminate()
        for child in children:
            child.join(plan.settings.drain_s + 4)
            child.kill()


def _serve_share(plan: Plan, shared: SharedWorkerState, share: _Share, mistakes: "SimpleQueue[str]") -> None:
    for ending in _ENDINGS:  # Until it serves, it has nothing to drain.
        signal.signal(ending, signal.SIG_DFL)
    for parents_socket in share.inherited:
        parents_socket.close()
    start_logging(plan.log_format)
    shared.claim_slot(share.slot)
    count_across_processes()
    batcher = RemoteBatcher(share.links) if share.links else None
    try:
        load_server(plan, shared, share.cores, batcher, share.pipe).run([])
    except UserError as error:
        mistakes.put(str(error))
    finally:
        flush_log()  # A fork skips Python's own clean-up.
