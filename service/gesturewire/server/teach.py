"""`POST /v1/teach`: taught gestures and a report, from recordings that are not kept."""

import asyncio
from codecs import BOM_UTF8
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from typing import BinaryIO

from fastapi import HTTPException
from pydantic import ValidationError

from gesturewire.engine.engine import Engine
from gesturewire.errors import UserError
from gesturewire.server.teach_request import MAX_BODY_MIB, MAX_BODY_VALUES, MAX_TAKE_SECONDS, RecordedTake, TeachRequest
from gesturewire.server.upload import Upload
from gesturewire.teaching.lesson import Demonstration, check_labels, teach
from gesturewire.teaching.report import Lesson
from gesturewire.teaching.takes import Recording
from gesturewire_client.protocol import describe_problems


class TeachUpload(Upload[Lesson]):
    _BODY = "the recordings as JSON"

    def _check_size(self, size: int) -> None:
        if size > MAX_BODY_MIB * 2**20:
            raise HTTPException(413, f"The body is over {MAX_BODY_MIB} MiB: send fewer takes, or smaller videos.")

    async def _work(self, body: BinaryIO, thread: ThreadPoolExecutor) -> Lesson:
        loop = asyncio.get_running_loop()
        try:
            request = await loop.run_in_executor(thread, _parse, body)
            engine, shown = self._service.engine_for(request.model), []
            check_labels(engine, [gesture.label for gesture in request.gestures], request.taught)
            for gesture in request.gestures:
                takes = {}
                for number, take in enumerate(gesture.takes, 1):
                    place = f"Take {number} of {gesture.label!r}"
                    takes[f"Take {number}"] = await self._recording(engine, take, place, thread)
                shown.append(Demonstration(gesture.label, takes, gesture.kind))
            return await loop.run_in_executor(thread, teach, engine, shown, request.taught)
        except ValidationError as error:
            raise HTTPException(400, describe_problems(error)) from None
        except UserError as error:
            raise HTTPException(400, str(error)) from None

    async def _recording(self, engine: Engine, take: RecordedTake, place: str, thread: ThreadPoolExecutor) -> Recording:
        if take.video is None:
            return await asyncio.get_running_loop().run_in_executor(thread, take.recording)
        stream, recording = engine.stream(mode="lossless", mirrored=take.mirrored), []
        try:
            async with self._playing(BytesIO(take.video), stream, MAX_TAKE_SECONDS / 60, thread) as results:
                async for result, _ in results:
                    if result.processed:
                        recording.append((result.time_ms, stream.observation()))
        except HTTPException as refusal:
            too_large = f"A take can last {MAX_TAKE_SECONDS} s, with frames of up to 16 megapixels."
            problem = too_large if refusal.status_code == 413 else refusal.detail
            raise HTTPException(refusal.status_code, f"{place}: {problem}", refusal.headers) from None
        return recording


def _parse(body: BinaryIO) -> TeachRequest:
    body.seek(0)
    # Parsing holds the GIL, and its time and memory go by the number of values and not of bytes.
    if sum(map((data := body.read()).count, (b",", b"[", b"{"))) > MAX_BODY_VALUES:
        raise HTTPException(413, f"The body has over {MAX_BODY_VALUES} values: send fewer takes, or shorter ones.")
    return TeachRequest.model_validate_json(data.removeprefix(BOM_UTF8))
