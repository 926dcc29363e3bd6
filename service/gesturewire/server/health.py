"""Whether inference works, judged by running a blank frame through each model."""

import asyncio
import io
import logging
from collections.abc import Iterable

from PIL import Image

from gesturewire.engine.clock import FrameTime
from gesturewire.engine.engine import Frame, Recognizer
from gesturewire.engine.stream import GestureStream
from gesturewire.server.batcher import Batcher
from gesturewire_client.protocol import Modality, Start

_RETRY_S = 1.0

log = logging.getLogger(__name__)


class Health:
    """The probe runs at the start, which warms the models, and after any session's fault.

    One odd frame must not get a server restarted, but a GPU that has failed for good must.
    """

    def __init__(self, recognizers: Iterable[Recognizer], batcher: Batcher) -> None:
        self._recognizers, self._batcher = list(recognizers), batcher
        self._recheck_wanted = asyncio.Event()
        self.warm = self._broken = False

    @property
    def ok(self) -> bool:
        return not (self._broken or self._batcher.is_stuck())

    def recheck(self) -> None:
        self._recheck_wanted.set()

    async def watch(self) -> None:
        while True:
            self._recheck_wanted.clear()
            failure = await self._probe()
            if failure and not self._broken:
                log.error("Inference fails on a blank frame", exc_info=failure)
            self._broken, self.warm = bool(failure), self.warm or not failure
            await (asyncio.sleep(_RETRY_S) if failure else self._recheck_wanted.wait())

    async def _probe(self) -> Exception | None:
        for recognizer in self._recognizers:
            session = GestureStream(recognizer.model, Start())
            for modality in recognizer.model.spec.wire_modalities:
                blank = io.BytesIO()
                Image.new("I;16" if modality is Modality.DEPTH else "RGB", (320, 240)).save(blank, "PNG")
                outcome = await self._batcher.submit(
                    recognizer, session, Frame(blank.getvalue(), FrameTime(0, 0, 0), modality)
                )
                if isinstance(outcome, Exception):
                    return outcome
        return None
