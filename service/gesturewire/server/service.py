"""What all connections share: the engines, the dispatcher, and the decision to admit a session."""

import asyncio
import logging
import secrets
import time
import traceback
from collections.abc import Sequence

from starlette.websockets import WebSocket

from gesturewire.engine.engine import Engine
from gesturewire.errors import UserError
from gesturewire.logs import session_id
from gesturewire.runtime.dispatcher import Dispatcher
from gesturewire.runtime.overload import Overload
from gesturewire.server.access import FROM_ELSEWHERE, has_token, origin_is_allowed
from gesturewire.server.admission import LoadShedder, has_room
from gesturewire.server.channel import Channel, ClientGone, CloseCode, Refusal
from gesturewire.server.health import Health
from gesturewire.server.memory import FrameMemory
from gesturewire.server.metrics import Metrics
from gesturewire.server.pending import PendingConnections
from gesturewire.server.session import Session
from gesturewire.server.settings import Settings
from gesturewire.server.shared_state import SharedWorkerState
from gesturewire_client.protocol import Error, ErrorCode, Start

_FROM_FILE = (
    "A page opened from a file on disk has no origin that can be allowed: in its folder, run "
    "`python3 -m http.server 8080 --bind 127.0.0.1` and open it at http://127.0.0.1:8080, or use a token."
)
_BUSY = "The server has no processor time left for this camera: try later, or give it more cores or replicas."
_HAS_OTHER_REPLICAS = "gesturewire-has-other-replicas"

log = logging.getLogger(__name__)


class Service:
    """The part of a server that one process runs: it admits sessions, serves them and drains them."""

    def __init__(self, engines: Sequence[Engine], settings: Settings, shared: SharedWorkerState | None = None) -> None:
        self.settings, self.shared = settings, shared or SharedWorkerState()
        self.metrics = Metrics(self.shared, settings.max_sessions)
        self.engines = {engine.spec.name: engine for engine in engines}
        if len(self.engines) < len(engines):
            raise UserError("Two models have the same name: change `name` in one model.json.")
        self.default_model, backend = engines[0].spec.name, engines[0].backend
        self.dispatcher = Dispatcher(
            backend.workers, backend.max_batch, backend.full_batch_s, self.metrics.batch_size, settings.overload
        )
        self.health = Health(engines, self.dispatcher)
        self._pending = PendingConnections(settings.max_unstarted)
        self._sessions: list[Session] = []
        self._shedder = LoadShedder()

    def find(self, name: str) -> Engine | None:
        """The engine of the model with this name, which may be `default`."""
        return self.engines.get(self.default_model if name == "default" else name)

    def engine_for(self, name: str) -> Engine:
        """Like `find`, but it raises a `UserError` that lists the models."""
        if not (engine := self.find(name)):
            raise UserError(f"model: there is no {name!r}. This server has {', '.join(self.engines)}.")
        return engine

    def report(self) -> None:
        """Publish this process's health and load in the shared worker state."""
        if self.health.ok:
            self.shared.own.healthy_at = time.monotonic()
        self.shared.own.warm, self.shared.own.load = self.health.warm, self.dispatcher.meter.load()

    def regulate(self) -> None:
        """Shed the newest cameras if they cannot all be served, and publish whether there is room for another."""
        cameras, now = self._cameras(), time.monotonic()
        (load, _), wait_s = self.dispatcher.meter.camera_loads(), self.dispatcher.scheduler.turn_wait(now)
        if excess := self._shedder.excess(load, wait_s, list(cameras.values()), now):
            log.warning("Overloaded, so the newest cameras are closed", extra={"closed": excess, "of": len(cameras)})
            for session in list(cameras)[-excess:]:
                session.shed(Refusal(CloseCode.FULL, ErrorCode.SERVER_FULL, _BUSY))
        self.shared.own.has_room = self._has_room()

    def _cameras(self) -> dict[Session, float]:
        """The sessions that are sending live frames, oldest first, each with the seconds for which it has been."""
        if self.settings.overload is Overload.QUEUE:
            return {}
        now = time.monotonic()
        return {session: age_s for session in self._sessions if (age_s := session.streaming_for_s(now)) is not None}

    def _has_room(self) -> bool:
        return has_room(*self.dispatcher.meter.camera_loads(), list(self._cameras().values()))

    async def drain(self) -> None:
        """Tell every client to reconnect, and answer the frames already accepted."""
        self.shared.own.draining = True
        log.info("Draining", extra={"sessions": len(self._sessions)})
        try:
            async with asyncio.timeout(self.settings.drain_s):
                await asyncio.gather(*(session.drain(self.settings.drain_s) for session in self._sessions))
                while self._sessions:  # noqa: ASYNC110 - This polls only at shutdown.
                    await asyncio.sleep(0.02)
        except TimeoutError:
            log.warning("Some sessions did not finish draining", extra={"sessions": len(self._sessions)})

    async def serve(self, socket: WebSocket) -> None:
        """Serve one WebSocket until it closes, and tell the client of any refusal or fault."""
        full = self.shared.sessions >= self.settings.max_sessions
        if _HAS_OTHER_REPLICAS in socket.headers and (full or not self._has_room()):
            await socket.close()  # A balancer sees this as 403, and can try another replica.
            return
        # Otherwise the socket is accepted before any check, because a refused handshake cannot tell a browser why.
        await socket.accept()
        session_id.set(secrets.token_hex(8))
        channel = Channel(socket, self.settings)
        try:
            await self._run_session(channel)
        except ClientGone:
            pass
        except Refusal as refusal:
            log.info("Refused", extra={"code": refusal.error.code})
            self.metrics.refusals.labels(refusal.error.code).inc()
            await channel.close(refusal.close_code, refusal.error)
        except Exception:
            log.exception("Session failed")
            self.metrics.refusals.labels(ErrorCode.INTERNAL).inc()
            self.health.recheck()
            message = "The server failed on this session: connect again, and see the server's log."
            await channel.close(CloseCode.INTERNAL, Error(code=ErrorCode.INTERNAL, message=message, fatal=True))

    async def _run_session(self, channel: Channel) -> None:
        if not origin_is_allowed(self.settings, channel.headers):
            message = _FROM_FILE if channel.headers["origin"] == "null" else FROM_ELSEWHERE
            raise Refusal(CloseCode.REFUSED, ErrorCode.BAD_ORIGIN, message)
        async with self._pending.waiting():
            options = await channel.receive_start()
        session = self._admit(channel, options)
        self._sessions.append(session)
        try:
            await session.run()
        except Exception as error:
            # The traceback's locals refer back to the error, and that cycle would keep whole frames in memory.
            traceback.clear_frames(error.__traceback__)
            raise
        finally:
            self._sessions.remove(session)
            self.shared.remove_session()
            summary = session.replies.summary()
            log.info("Session ended", extra={"gestures": summary.gestures, **summary.frames})

    def _admit(self, channel: Channel, options: Start) -> Session:
        if not has_token(self.settings, channel.headers, options.token):
            message = "The token is missing or wrong: use the one that the server was given or printed at start."
            raise Refusal(CloseCode.REFUSED, ErrorCode.BAD_TOKEN, message)
        if self.shared.own.draining:
            raise Refusal(CloseCode.RESTARTING, ErrorCode.RESTARTING, "The server is restarting: connect again.")
        try:
            engine = self.engine_for(options.model)
            memory = FrameMemory(self.shared, self.settings.large_frame_bytes, len(engine.spec.modalities))
            session = Session(channel, engine, options, self.dispatcher, self.metrics, memory)
        except UserError as error:
            raise Refusal(CloseCode.REFUSED, ErrorCode.BAD_START, str(error)) from None
        if options.mode == "live" and not self._has_room():
            raise Refusal(CloseCode.FULL, ErrorCode.SERVER_FULL, _BUSY)
        if not self.shared.add_session(self.settings.max_sessions):
            message = f"The server is full ({self.settings.max_sessions} sessions): try later, or raise --max-sessions."
            raise Refusal(CloseCode.FULL, ErrorCode.SERVER_FULL, message)
        log.info("Session started", extra={"model": engine.spec.name, "mode": options.mode})
        return session
