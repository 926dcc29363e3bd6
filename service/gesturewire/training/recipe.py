"""The whole of training `hands`: simulate, fit, and write a model folder."""

import math
from collections import deque
from dataclasses import dataclass
from pathlib import Path

from rich.progress import track

from gesturewire.arrays import Floats
from gesturewire.models.folder import refuse_to_overwrite, write_model_folder
from gesturewire.models.hands.features import FPS
from gesturewire.models.hands.head import WINDOW_FRAMES
from gesturewire.models.hands.vocabulary import GESTURES, LABELS
from gesturewire.models.spec import DetectorSettings, ModelSpec
from gesturewire.training.corpus import make_examples
from gesturewire.training.fitting import BATCH_CLIPS, Fitter
from gesturewire.training.simulator.filming import Example

_RATE, _FINISHING_RATE = 4e-3, 6e-4
DETECTOR = DetectorSettings(
    threshold=0.55, thresholds={"wave": 0.7}, smoothing_ms=100, cooldown_ms=400, rearm_below=0.3, quiet_ms=400
)


def hands_spec(name: str) -> ModelSpec:
    return ModelSpec(
        name=name,
        architecture="hands",
        labels=LABELS,
        gestures=GESTURES,
        fps=FPS,
        window_frames=WINDOW_FRAMES,
        detector=DETECTOR,
        licence="Apache-2.0",
    )


@dataclass(frozen=True)
class Recipe:
    landmarks: Path | None
    clips: int
    finishing_clips: int
    epochs: int
    seed: int
    leave_out: str | None


def train_hands(out: Path, recipe: Recipe) -> None:
    refuse_to_overwrite(out)
    examples = _simulate(recipe, range(recipe.clips), finishing=False)
    weights = _fit(Fitter(recipe.seed), examples, recipe.epochs, _RATE)
    if recipe.finishing_clips:
        weights = finish(recipe, weights, examples)
    write_model_folder(out, hands_spec(out.resolve().name), weights)


def finish(recipe: Recipe, weights: dict[str, Floats], examples: list[Example]) -> dict[str, Floats]:
    """A short pass over clips that dwell on the hardest gestures, among earlier ones so that nothing is forgotten."""
    extra = _simulate(recipe, range(recipe.clips, recipe.clips + recipe.finishing_clips), finishing=True)
    return _fit(Fitter(recipe.seed, weights), extra + examples[: 3 * len(extra)], 1, _FINISHING_RATE)


def _simulate(recipe: Recipe, numbers: range, finishing: bool) -> list[Example]:
    examples = make_examples(numbers, recipe.seed, recipe.landmarks, recipe.leave_out, finishing)
    return list(track(examples, "Simulating", total=len(numbers)))


def _fit(fitter: Fitter, examples: list[Example], epochs: int, rate: float) -> dict[str, Floats]:
    steps = math.ceil(len(examples) * epochs / BATCH_CLIPS)
    last_losses = deque(track(fitter.fit(examples, epochs, rate), "Fitting", total=steps), maxlen=100)
    print(f"Loss on the training clips: {sum(last_losses) / len(last_losses):.3f}")
    return fitter.weights()
