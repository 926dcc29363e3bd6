"""`POST /v1/recognize`: the gestures in one uploaded video."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import BinaryIO

from fastapi import HTTPException
from pydantic import BaseModel, ValidationError
from starlette.datastructures import QueryParams

from gesturewire.engine.result import Result
from gesturewire.engine.text_options import TextOptions
from gesturewire.errors import UserError
from gesturewire.events.detector import Event
from gesturewire.runtime.messages import gesture_message, stage_times_ms
from gesturewire.server.upload import Upload
from gesturewire_client.protocol import Gesture, SessionWarning, describe_problems

QUERY_OPTIONS = (
    *("model", "mirrored", "rotation", "gestures", "threshold", "smoothing_ms", "cooldown_ms"),
    *("max_people", "region", "wake", "awake_ms"),
)
_LISTS = "gestures", "region"


class Recognition(BaseModel):
    gestures: list[Gesture] = []
    duration_ms: float = 0
    warnings: list[SessionWarning] = []


class VideoUpload(Upload[Recognition]):
    _BODY = "a video file"

    def _check_head(self) -> None:
        try:
            options = TextOptions.model_validate(_options(self._request.query_params) | {"mode": "lossless"})
            engine = self._service.engine_for(options.model)
            self._model = engine.spec.name
            self._stream = engine.stream(options.to_start())
        except ValidationError as error:
            raise HTTPException(400, describe_problems(error)) from None
        except UserError as error:
            raise HTTPException(400, str(error)) from None
        super()._check_head()

    def _check_size(self, size: int) -> None:
        if size > self._settings.max_upload_mib * 2**20:
            problem = f"The upload is over {self._settings.max_upload_mib} MiB: shrink it, or raise --max-upload-mib."
            raise HTTPException(413, problem)

    async def _work(self, body: BinaryIO, thread: ThreadPoolExecutor) -> Recognition:
        found, stream, seq, last_ms = Recognition(), self._stream, 0, 0.0
        async with self._playing(body, stream, self._settings.max_upload_minutes, thread) as results:
            async for result, server_ms in results:
                self._add(found, result.gestures, seq, stage_times_ms(result, server_ms))
                found.warnings += [w for w in stream.take_warnings() if all(w.code != o.code for o in found.warnings)]
                seq, last_ms = seq + 1, max(last_ms, result.time_ms)
        self._add(found, stream.flush(), seq - 1, stage_times_ms(Result(last_ms), 0))
        # The last frame lasts as long as the average one.
        found.duration_ms = round(last_ms * seq / max(seq - 1, 1), 2)
        return found

    def _add(self, found: Recognition, events: Sequence[Event], seq: int, stages_ms: dict[str, float]) -> None:
        for event in events:
            self._service.metrics.events.labels(self._model, event.label).inc()
            found.gestures.append(gesture_message(event, f"{self._id}-{len(found.gestures) + 1}", seq, stages_ms))


def _options(query: QueryParams) -> dict[str, object]:
    """A list is given with commas, or by repeating its name."""
    if unknown := [name for name in query if name not in QUERY_OPTIONS]:
        raise UserError(f"{unknown[0][:40]}: unknown option. The query takes {', '.join(QUERY_OPTIONS)}.")
    lists = {name: ",".join(query.getlist(name)).strip("[]").split(",") for name in _LISTS if name in query}
    return {**query, **lists}
