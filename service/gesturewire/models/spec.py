"""What travels with a model's weights: the content of `model.json`."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

FORMAT_VERSION = 1

Probability = Annotated[float, Field(ge=0, le=1)]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Gesture(_Frozen):
    label: str
    description: str
    """How to perform it."""
    lead_ms: float = Field(0, ge=0)
    """How long it has usually been under way when its probability starts to rise."""


class DetectorSettings(_Frozen):
    """With `rearm_below` unset and no `quiet_ms`, this is the RT3D paper's rule: average, threshold, cooldown."""

    threshold: Probability
    thresholds: dict[str, Probability] = {}
    """Overrides `threshold` for single gestures."""
    smoothing_ms: float = Field(ge=0)
    cooldown_ms: float = Field(ge=0)
    """How long a gesture that fired cannot fire again."""
    rearm_below: Probability | None = None
    """The share of its threshold that a gesture must first fall under, so that a held pose fires once."""
    quiet_ms: float = Field(0, ge=0)
    """How long after any event no other gesture can fire."""


class Measurement(_Frozen):
    data: str
    metric: str
    value: float
    out_of: int | None = None
    """If `value` counts successes, the number of tries."""


class ModelSpec(_Frozen):
    format_version: int = FORMAT_VERSION
    name: str
    architecture: str
    labels: list[str]
    """The head's outputs, in order. Those that are not gestures are background and never fire."""
    gestures: list[Gesture]
    modalities: list[str] = ["colour"]
    fps: float = Field(gt=0)
    window_frames: int = Field(gt=0)
    detector: DetectorSettings
    licence: str
    accuracy: list[Measurement] = []

    @property
    def gesture_labels(self) -> list[str]:
        return [gesture.label for gesture in self.gestures]

    @model_validator(mode="after")
    def _gestures_are_labels(self) -> Self:
        if unknown := {*self.gesture_labels, *self.detector.thresholds} - set(self.labels):
            raise ValueError(f"not among the labels: {', '.join(sorted(unknown))}")
        return self
