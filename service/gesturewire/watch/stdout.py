"""Prints gestures as lines of JSON."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor

from gesturewire.errors import describe_os_error
from gesturewire.watch.outbox import CameraEvent, Output, Undelivered

_STDOUT = 1


class StandardOutput(Output):
    """It writes from a thread, since a pipe that nobody reads would otherwise stop every camera."""

    def __init__(self, camera: str) -> None:
        super().__init__(camera, "stdout", ["gesture"])
        self._thread = ThreadPoolExecutor(1, "stdout")
        self._idle = asyncio.Lock()

    async def send(self, event: CameraEvent) -> None:
        await self._idle.acquire()
        # One short write is atomic, so that the cameras' lines never mix.
        writing = asyncio.get_running_loop().run_in_executor(self._thread, os.write, _STDOUT, event.json + b"\n")
        writing.add_done_callback(lambda _: self._idle.release())
        try:
            await asyncio.shield(writing)
        except OSError as error:
            raise Undelivered(f"Cannot write to standard output: {describe_os_error(error)}.") from None
