"""The health check behind liveness and readiness, which runs a blank frame through each model."""

import asyncio
import logging
from collections.abc import Sequence

import numpy as np

from gesturewire.engine.engine import Engine
from gesturewire.runtime.dispatcher import Dispatcher
from gesturewire.runtime.session import Session
from gesturewire_client.protocol import FrameHeader, Modality, Start

_RETRY_S = 1.0

log = logging.getLogger(__name__)


class Health:
    """Probes inference at start-up, which also warms the models, and again after any session's fault.

    The probe tells one odd frame, which must not get the server restarted, from a GPU that has failed for good.
    """

    def __init__(self, engines: Sequence[Engine], dispatcher: Dispatcher) -> None:
        self._engines, self._dispatcher = engines, dispatcher
        self._recheck_wanted = asyncio.Event()
        self.warm = self._broken = False

    @property
    def ok(self) -> bool:
        return not (self._broken or self._dispatcher.is_stuck())

    def recheck(self) -> None:
        self._recheck_wanted.set()

    async def watch(self) -> None:
        """Probe now and after each `recheck`, until cancelled. A probe that fails is repeated until it passes."""
        while True:
            self._recheck_wanted.clear()
            failure = await self._probe()
            if failure and not self._broken:
                log.error("Inference fails on a blank frame", exc_info=failure)
            self._broken, self.warm = bool(failure), self.warm or not failure
            await (asyncio.sleep(_RETRY_S) if failure else self._recheck_wanted.wait())

    async def _probe(self) -> Exception | None:
        for engine in self._engines:
            for modality in engine.spec.wire_modalities:
                blank = np.zeros((240, 320), np.uint16 if modality is Modality.DEPTH else np.uint8)
                session = Session(engine, Start(), self._dispatcher)
                session.submit(blank, FrameHeader(0, 0, modality))
                if fault := (await session.next_reply()).fault:
                    return fault
        return None
