"""One stream's state: its feature cache, the encoder's carry and its detector. Its size is fixed."""

import numpy as np

from gesturewire.arrays import Floats
from gesturewire.errors import UserError
from gesturewire.models.base import Model
from gesturewire.models.spec import DetectorSettings, ModelSpec
from gesturewire.recognition.clock import FrameClock, Moment
from gesturewire.recognition.detector import Detector, Event
from gesturewire_client.protocol import Start


class Session:
    _moment: Moment

    def __init__(self, model: Model, options: Start) -> None:
        self.options = options
        self.clock = FrameClock(model.spec.fps)
        self.gestures = _known_gestures(model.spec, "gestures", options.gestures or model.spec.gesture_labels)
        self._model = model
        self._settings = _detector_settings(model.spec, options)
        self._ring = np.zeros((model.spec.window_frames, *model.feature_shape), np.float32)
        self._restart(Moment(0, 0, run=-1))

    def advance(self, moment: Moment) -> float:
        """Move on to a frame, and return the time since the one before."""
        if moment.run != self._moment.run:
            self._restart(Moment(moment.time_ms, moment.tick - 1, moment.run))
            elapsed_ms = 1000 / self._model.spec.fps
        else:
            elapsed_ms = moment.time_ms - self._moment.time_ms
        self._unfilled_from, self._moment = self._moment.tick + 1, moment
        return elapsed_ms

    def remember(self, feature: Floats) -> Floats:
        """Cache the frame's feature and return the window that ends with it.

        The feature also fills the ticks that had no frame, so a window always spans the same time.
        """
        end, size = self._moment.tick + 1, len(self._ring)
        self._ring[np.arange(max(self._unfilled_from, end - size), end) % size] = feature
        return np.roll(self._ring, -end, axis=0)

    def detect(self, probabilities: Floats) -> list[Event]:
        # Filtered after the detector, so that an excluded gesture is never mistaken for an allowed one.
        events = self._detector.update(self._moment.time_ms, probabilities)
        return [event for event in events if event.label in self.gestures]

    def _restart(self, before: Moment) -> None:
        self._moment = before
        self._ring[:] = 0
        self._detector = Detector(self._model.spec, self._settings)
        self.carry = self._model.new_carry()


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
