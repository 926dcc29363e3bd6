"""One stream's state: a lane for each of the model's members, and the detector. Its size is fixed."""

import math
from collections.abc import Mapping

from gesturewire.arrays import Floats
from gesturewire.engine.clock import FrameClock, FrameTime
from gesturewire.engine.model_state import ModelState
from gesturewire.errors import UserError
from gesturewire.models.base import Model
from gesturewire.models.spec import DetectorSettings, ModelSpec
from gesturewire.outputs.detector import Detector, Event
from gesturewire.perception.stillness import StillScene
from gesturewire_client.protocol import Start

_MISSING_AFTER_TICKS = 3


class GestureStream:
    def __init__(self, model: Model, options: Start) -> None:
        self.options = options
        self.clock = FrameClock(model.spec.fps)
        self.gestures = _known_gestures(model.spec, "gestures", options.gestures or model.spec.gesture_labels)
        self.lanes: dict[str, ModelState] = {}
        """By member name. A member whose modality has not come has none."""
        self.still_scene: StillScene | None = None
        """Set while the model is at rest."""
        self._spec, self._settings = model.spec, _detector_settings(model.spec, options)
        self._run, self._resets, self._time_ms = -1, 0, -math.inf
        self._detector = Detector(self._spec, self._settings)

    def commit(self, lanes: Mapping[str, ModelState], moment: FrameTime) -> tuple[Floats, list[Event]]:
        """Take on the lanes that a frame has moved, and return the fused probabilities and what they fire."""
        if moment.run != self._run:
            self._restart(moment)
        self.lanes |= lanes
        present = [
            lane.probabilities for lane in self.lanes.values() if moment.tick - lane.moment.tick <= _MISSING_AFTER_TICKS
        ]
        # Divided, so that a threshold means the same however many members are present.
        probabilities = sum(present[1:], present[0]) / len(present)
        self._time_ms = max(self._time_ms, moment.time_ms)  # one sensor's frames can lag another's
        # Filtered after the detector, so that an excluded gesture is never mistaken for an allowed one.
        events = self._detector.update(self._time_ms, probabilities)
        return probabilities, [event for event in events if event.label in self.gestures]

    def _restart(self, moment: FrameTime) -> None:
        if moment.resets == self._resets:
            self._detector.restart(moment.time_ms)
        else:
            self._detector = Detector(self._spec, self._settings)
        self._run, self._resets, self._time_ms, self.lanes = moment.run, moment.resets, -math.inf, {}


def _known_gestures(spec: ModelSpec, option: str, labels: list[str]) -> list[str]:
    if unknown := [label for label in labels if label not in spec.gesture_labels]:
        raise UserError(
            f"{option}: model {spec.name!r} has no {unknown[0]!r}. It has {', '.join(spec.gesture_labels)}."
        )
    return [label for label in spec.gesture_labels if label in labels]


def _detector_settings(spec: ModelSpec, options: Start) -> DetectorSettings:
    _known_gestures(spec, "thresholds", list(options.thresholds))
    changes = options.model_dump(include={"threshold", "smoothing_ms", "cooldown_ms"}, exclude_none=True)
    inherited = spec.detector.thresholds if options.threshold is None else {}
    return spec.detector.model_copy(update={**changes, "thresholds": inherited | options.thresholds})
