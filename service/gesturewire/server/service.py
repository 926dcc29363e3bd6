"""What all connections share: the models, the batcher, and the decision to admit a session."""

import asyncio
import io
import logging
from collections.abc import Sequence

from PIL import Image
from starlette.websockets import WebSocket

from gesturewire.errors import UserError
from gesturewire.models.base import Model
from gesturewire.recognition.clock import Moment
from gesturewire.recognition.recognizer import Frame, Recognizer
from gesturewire.recognition.session import Session
from gesturewire.server.access import has_token, origin_is_allowed
from gesturewire.server.batcher import Batcher
from gesturewire.server.channel import Channel, ClientGone, CloseCode, Refusal
from gesturewire.server.metrics import Metrics
from gesturewire.server.settings import Settings
from gesturewire.server.stream import Stream
from gesturewire_client.protocol import Error, ErrorCode, Start

log = logging.getLogger(__name__)


class Service:
    def __init__(self, models: Sequence[Model], settings: Settings) -> None:
        self.settings, self.metrics = settings, Metrics()
        self.recognizers = {model.spec.name: Recognizer(model) for model in models}
        if len(self.recognizers) < len(models):
            raise UserError("Two models have the same name: change `name` in one model.json.")
        self.default_model = models[0].spec.name
        self.batcher = Batcher(models[0].runtime.workers, models[0].runtime.max_batch, self.metrics)
        self.warm = self.draining = False
        self._streams: set[Stream] = set()
        self.metrics.sessions.set_function(lambda: len(self._streams))

    def find(self, name: str) -> Recognizer | None:
        return self.recognizers.get(self.default_model if name == "default" else name)

    async def warm_up(self) -> None:
        blank = io.BytesIO()
        Image.new("RGB", (640, 480)).save(blank, "JPEG")
        for recognizer in self.recognizers.values():
            session = Session(recognizer.model, Start())
            await self.batcher.submit(recognizer, session, Frame(blank.getvalue(), Moment(0, 0, 0)))
        self.warm = True

    async def drain(self) -> None:
        """Tell every client to reconnect, and answer the frames already accepted."""
        self.draining = True
        try:
            async with asyncio.timeout(self.settings.drain_s):
                await asyncio.gather(*(stream.drain(self.settings.drain_s) for stream in self._streams))
                while self._streams:  # noqa: ASYNC110 - runs once, at shutdown
                    await asyncio.sleep(0.02)
        except TimeoutError:
            log.warning("%d sessions did not finish draining", len(self._streams))

    async def serve(self, socket: WebSocket) -> None:
        # Accepted before any check: a refused handshake cannot tell a browser why.
        await socket.accept()
        channel = Channel(socket, self.settings.send_timeout_s)
        try:
            await self._run_session(channel)
        except ClientGone:
            pass
        except Refusal as refusal:
            log.info("Refused a client: %s", refusal.error.code)
            await channel.close(refusal.close_code, refusal.error)
        except Exception:
            log.exception("A session failed")
            message = "The server failed on this session: connect again, and see the server's log."
            await channel.close(CloseCode.INTERNAL, Error(code=ErrorCode.INTERNAL, message=message, fatal=True))

    async def _run_session(self, channel: Channel) -> None:
        if not origin_is_allowed(self.settings, channel.headers):
            message = "This page's origin is not allowed: start the server with --allow-origin ORIGIN, or with --token."
            raise Refusal(CloseCode.REFUSED, ErrorCode.BAD_ORIGIN, message)
        first = await channel.receive(self.settings.first_message_timeout_s, started=False)
        stream = self._admit(channel, first if isinstance(first, Start) else Start())
        self._streams.add(stream)
        try:
            await stream.run(first, self.settings)
        finally:
            self._streams.remove(stream)
            summary = stream.replies.summary()
            log.info("Session %s ended: %d gestures, frames %s", stream.id, summary.gestures, summary.frames)

    def _admit(self, channel: Channel, options: Start) -> Stream:
        if not has_token(self.settings, channel.headers, options.token):
            message = "The token is missing or wrong: use the one that the server was given or printed at start."
            raise Refusal(CloseCode.REFUSED, ErrorCode.BAD_TOKEN, message)
        if self.draining:
            raise Refusal(CloseCode.RESTARTING, ErrorCode.RESTARTING, "The server is restarting: connect again.")
        if len(self._streams) >= self.settings.max_sessions:
            message = f"The server is full ({self.settings.max_sessions} sessions): try later, or raise --max-sessions."
            raise Refusal(CloseCode.FULL, ErrorCode.SERVER_FULL, message)
        try:
            if not (recognizer := self.find(options.model)):
                raise UserError(f"model: there is no {options.model!r}. This server has {', '.join(self.recognizers)}.")
            return Stream(channel, recognizer, options, self.batcher, self.metrics)
        except UserError as error:
            raise Refusal(CloseCode.REFUSED, ErrorCode.BAD_START, str(error)) from None
