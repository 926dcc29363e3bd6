"""The engine, which takes each frame through four stages: decode, perceive, score, and make events."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from gesturewire.arrays import Floats
from gesturewire.backends import Backend, Device, open_backend
from gesturewire.engine.clock import MAX_GAP_MS
from gesturewire.engine.device_choice import choose_device
from gesturewire.engine.result import Outcome
from gesturewire.engine.state import SensorState
from gesturewire.engine.stream import Frame, GestureStream, since_ms
from gesturewire.engine.tracking import Tracking
from gesturewire.errors import UserError
from gesturewire.events.selection import with_model_labels
from gesturewire.models.base import ModelInput
from gesturewire.models.loading import load_model
from gesturewire.models.spec import HAND_FEATURES
from gesturewire.models.taught.files import read_taught
from gesturewire.models.taught.motions import compile_kernel
from gesturewire.models.taught.repertoire import merge_taught, with_taught
from gesturewire.perception.budget import ECONOMY_RATE, FULL_RATE
from gesturewire.perception.decoding import PILLOW_LIMIT, BadFrame, SizeLimit, decode_frame
from gesturewire.perception.observation import Observation
from gesturewire.perception.perceiver import Perceiver, PerceptionInput, PerceptionState
from gesturewire.perception.stillness import Stillness
from gesturewire_client.protocol import Modality, Start, describe_problems
from gesturewire_client.taught import TaughtGesture


@dataclass(slots=True)
class _Work:
    """One frame's results so far. Its stream sees none of them until they are committed."""

    frame: Frame
    earlier: SensorState | None
    elapsed_ms: float
    ticks: int
    observation: Observation
    decode_ms: float
    perception: PerceptionState | None = None
    models: dict[tuple[int, str], object] = field(default_factory=dict)
    probabilities: dict[int, dict[str, Floats]] = field(default_factory=dict)


class Engine:
    """Recognises gestures in this process. Load one, and open a stream for each camera or file. Threads can share it.

    `model` is `hands` or a model folder, and `device` is `auto`, `cpu` or `cuda`, or a backend to share with another
    engine. `weights_dir` holds the hand tracker's weights, which by default are fetched once and cached. `tracking`
    is `full` or `economy`, which runs the hand networks less often. `size_limit` bounds the image files to decode.
    `taught` is a folder of taught gestures, or the gestures themselves, which every stream then recognises too.
    """

    def __init__(
        self,
        model: str | Path = "hands",
        device: str | Backend = Device.AUTO,
        *,
        weights_dir: str | Path | None = None,
        tracking: str = Tracking.AUTO,
        size_limit: SizeLimit = PILLOW_LIMIT,
        taught: str | Path | Sequence[TaughtGesture] = (),
    ) -> None:
        if tracking not in list(Tracking):
            raise UserError(f"There is no tracking level {tracking!r}: choose auto, full or economy.")
        self.tracking = Tracking(tracking)
        weights_folder = Path(weights_dir) if weights_dir else None
        self.backend = (
            open_backend(choose_device(device, [model], weights_folder)) if isinstance(device, str) else device
        )
        self.model = load_model(model, self.backend.device)
        members = self.model.members
        self._size_limit, self._working_side = size_limit, max(member.working_side for member in members)
        reads_people = [member.reads_people for member in members]
        self.tracks_hands = any(reads_people)
        self.taught: list[TaughtGesture] = []
        for added in self.model.taught, read_taught(Path(taught)) if isinstance(taught, str | Path) else taught:
            self.taught = merge_taught(self.model.spec, self.tracks_hands, self.taught, added)
        self.spec = with_taught(self.model.spec, self.taught)
        find_faces = self.spec.features == HAND_FEATURES
        self._perceiver = Perceiver(self.backend, weights_folder, find_faces) if any(reads_people) else None
        if self.tracks_hands:
            compile_kernel()
        # Only a model that reads nothing but hands and motion is sure to score a still scene the same for ever.
        self._skip_after_ms = self.spec.window_frames * (1000 / self.spec.fps) if all(reads_people) else math.inf

    def stream(self, options: Start | None = None, /, **changes: Any) -> GestureStream:
        """Open a stream. It takes the options of the protocol's `start` message, as keywords or as a `Start`."""
        try:
            options = Start.model_validate(dict(options or Start()) | changes)
        except ValidationError as error:
            raise UserError(describe_problems(error)) from None
        if options.model not in ("default", self.spec.name):
            raise UserError(f"model: this engine runs {self.spec.name!r}. Make another Engine for {options.model!r}.")
        token_rate = ECONOMY_RATE if self.tracking is Tracking.ECONOMY else FULL_RATE
        taught = merge_taught(self.model.spec, self.tracks_hands, self.taught, options.taught)
        options = with_model_labels(options, with_taught(self.model.spec, taught), self.tracks_hands)
        return GestureStream(self.model.spec, options, self.process, token_rate, self.tracks_hands, taught)

    def process(self, batch: Sequence[Frame]) -> list[Outcome]:
        """Process admitted frames as one batch, with at most one from each stream.

        A frame that fails gets its exception as its outcome, and the others get the results that they would have had.
        """
        decoded = [self._decode(frame) for frame in batch]
        outcomes = iter(self._recognise([item for item in decoded if isinstance(item, _Work)]))
        return [next(outcomes) if isinstance(item, _Work) else item for item in decoded]

    def _decode(self, frame: Frame) -> _Work | Outcome:
        """The decoded frame, or its outcome at once if it is bad or shows an unchanged scene."""
        began, earlier, content = time.perf_counter(), frame.stream.state_before(frame), frame.content
        try:
            if result := frame.stream.commit_if_still(frame):
                return result
            if not isinstance(content, Observation):
                options, side = frame.stream.options, self._working_side
                pixels = decode_frame(
                    content, side, options.rotation, options.mirrored, frame.modality, self._size_limit
                )
                pixels = frame.stream.region.cut_out(pixels)
                content = Observation.of_whole_frame(pixels.shape[1] / pixels.shape[0], pixels)
        except BadFrame as problem:
            return problem.detached()
        except Exception as error:
            return error
        tick_ms = 1000 / self.spec.fps
        # Dropped frames can leave a gap as long as a jump in time, which restarts the window too.
        if earlier and (elapsed_ms := frame.time.time_ms - earlier.time.time_ms) <= MAX_GAP_MS + tick_ms:
            return _Work(frame, earlier, elapsed_ms, frame.time.tick - earlier.time.tick, content, since_ms(began))
        return _Work(frame, None, tick_ms, 1, content, since_ms(began))

    def _recognise(self, batch: Sequence[_Work]) -> list[Outcome]:
        began = time.perf_counter()
        try:
            self._perceive(batch)
            self._score(batch)
        except Exception as error:
            # No stream has changed yet, so each frame can be tried again alone, and only the culprit fails.
            return [error] if len(batch) == 1 else [self._recognise([work])[0] for work in batch]
        inference_ms = since_ms(began)
        return [self._commit(work, inference_ms) for work in batch]

    def _perceive(self, batch: Sequence[_Work]) -> None:
        batch = [
            w for w in batch if w.frame.modality is Modality.COLOUR and not isinstance(w.frame.content, Observation)
        ]
        if not (self._perceiver and batch):
            return
        inputs = [
            PerceptionInput(
                np.asarray(w.observation.pixels),
                w.elapsed_ms,
                w.earlier.perception if w.earlier else None,
                w.frame.stream.max_people,
                w.frame.stream.token_rate,
            )
            for w in batch
        ]
        for work, perceived in zip(batch, self._perceiver.perceive(inputs), strict=True):
            work.perception, work.observation = perceived

    def _score(self, batch: Sequence[_Work]) -> None:
        for member in self.model.members:
            own = [(w, person) for w in batch if w.frame.modality is member.modality for person in w.observation.people]
            states = [w.earlier.models.get((person.id, member.name)) if w.earlier else None for w, person in own]
            inputs = [
                ModelInput(w.observation, person, w.elapsed_ms, w.ticks, state)
                for (w, person), state in zip(own, states, strict=True)
            ]
            for (work, person), (state, probabilities) in zip(own, member.step(inputs) if own else [], strict=True):
                work.models[person.id, member.name] = state
                work.probabilities.setdefault(person.id, {})[member.name] = probabilities

    def _commit(self, work: _Work, inference_ms: float) -> Outcome:
        frame, seen, stillness = work.frame, work.observation, Stillness()
        try:
            if work.perception and not isinstance(frame.content, Observation):
                before = work.earlier.stillness if work.earlier else stillness
                stillness = before.after(frame.content, work.perception.is_active, work.elapsed_ms, self._skip_after_ms)
            state = SensorState(
                frame.time,
                work.perception,
                stillness,
                seen.people,
                seen.aspect,
                work.models,
                work.probabilities,
                seen.rotation,
            )
            return frame.stream.commit(frame, state, work.decode_ms, inference_ms)
        except Exception as error:
            return error
