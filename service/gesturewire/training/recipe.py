"""The whole of training `hands`: simulate, fit, and write a model folder."""

import math
from pathlib import Path

from rich.progress import track

from gesturewire.models.folder import refuse_to_overwrite, write_model_folder
from gesturewire.models.hands.features import FPS
from gesturewire.models.hands.head import WINDOW_FRAMES
from gesturewire.models.hands.vocabulary import GESTURES, LABELS
from gesturewire.models.spec import DetectorSettings, ModelSpec
from gesturewire.training.corpus import make_examples
from gesturewire.training.fitting import BATCH_CLIPS, Fitter

DETECTOR = DetectorSettings(threshold=0.6, smoothing_ms=100, cooldown_ms=400, rearm_below=0.3, quiet_ms=400)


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


def train_hands(out: Path, landmarks: Path | None, clips: int, epochs: int, seed: int, leave_out: str | None) -> float:
    """Returns the loss over the last steps."""
    refuse_to_overwrite(out)
    examples = list(track(make_examples(clips, seed, landmarks, leave_out), "Simulating", total=clips))
    fitter = Fitter(seed)
    losses = list(track(fitter.fit(examples, epochs), "Fitting", total=math.ceil(clips * epochs / BATCH_CLIPS)))[-100:]
    write_model_folder(out, hands_spec(out.resolve().name), fitter.weights())
    return sum(losses) / len(losses)
