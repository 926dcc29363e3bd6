"""The training recipe for `hands`: simulate clips, fit the head, and write a model folder."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from gesturewire.arrays import Floats
from gesturewire.models.hands.features import FPS
from gesturewire.models.hands.head import WINDOW_FRAMES
from gesturewire.models.hands.vocabulary import GESTURES, LABELS
from gesturewire.models.spec import HAND_FEATURES, Architecture, DetectorSettings, ModelSpec
from gesturewire.perception.config import TrackerConfig
from gesturewire.training.distributed import DistributedContext
from gesturewire.training.hands.augmenting import augment
from gesturewire.training.hands.corpus import Corpus
from gesturewire.training.hands.fitting import BATCH_CLIPS, HeadTask, random_weights
from gesturewire.training.loop import Curves, Schedule, fit
from gesturewire.training.options import Options
from gesturewire.training.saving import save_trained
from gesturewire.training.simulator.filming import Example
from gesturewire.training.workspace import Workspace

_CLIPS, _EPOCHS, _RATE = 18_000, 6, 4e-3
_FINISHING_PASSES, _FINISHING_CLIPS, _FINISHING_RATE, _REHEARSED = 3, 600, 6e-4, 10
TRACKER = TrackerConfig()
DETECTOR = DetectorSettings(threshold=0.5, smoothing_ms=130, cooldown_ms=400, rearm_below=0.3, quiet_ms=400)
# These are added to the logits, so that one threshold suits every gesture. Real footage has more look-alikes of the
# first four than the simulator does, and fewer of the swipes.
_CALIBRATION = {
    "stop": -1,
    "wave": -1,
    "zoom_out": -0.4,
    "thumb_down": -1.2,
    "swipe_up": 0.8,
    "swipe_left": 0.3,
    "swipe_right": 0.3,
}


def calibrated(weights: dict[str, Floats]) -> dict[str, Floats]:
    offsets = np.array([_CALIBRATION.get(label, 0) for label in LABELS], np.float32)
    return weights | {"classes.bias": weights["classes.bias"] + offsets}


def hands_spec(name: str) -> ModelSpec:
    return ModelSpec(
        name=name,
        architecture=Architecture.HANDS,
        features=HAND_FEATURES,
        labels=LABELS,
        gestures=GESTURES,
        fps=FPS,
        window_frames=WINDOW_FRAMES,
        tracker=TRACKER,
        detector=DETECTOR,
        licence="Apache-2.0",
    )


def train_hands(out: Path, options: Options, context: DistributedContext) -> None:
    """Train the head from random weights, in a main pass and, with recorded landmarks, short fine-tuning passes.

    Only the fine-tuning passes use the cued recordings, so leaving a person out of them changes only those.
    """
    cued = Corpus(TRACKER, options.seed, options.data, cued=True, leave_out=options.leave_out)
    cued.check()
    workspace = Workspace(out, options.cache, (options, HAND_FEATURES, TRACKER), context)
    clips = options.clips or _CLIPS

    def fitted(
        weights: dict[str, Floats], examples: Sequence[Example], stage: str, epochs: int, rate: float, seed: int
    ) -> dict[str, Floats]:
        task = HeadTask(weights, [partial(augment, example) for example in examples], rate, context.device)
        schedule = Schedule(epochs, options.batch or BATCH_CLIPS, seed)
        curves.extend(fit(task, schedule, context, workspace.checkpoint(stage)))
        return task.network.weights()

    curves: Curves = []
    examples = Corpus(TRACKER, options.seed, options.data).examples(range(clips), workspace.cache, context)
    weights = random_weights(len(LABELS), options.seed)
    weights = fitted(weights, examples, "main", options.epochs or _EPOCHS, options.rate or _RATE, options.seed)
    count = _FINISHING_CLIPS if options.finishing_clips is None else options.finishing_clips
    if options.data and count:
        recorded, passes = cued.examples(range(clips, clips + count), workspace.cache, context), []
        # A palm that pauses before it moves on, or a fist before its thumb comes out, is rare in the main pass.
        confusable = Corpus(TRACKER, options.seed, confusable=True)
        for number in range(_FINISHING_PASSES):
            # Clips from the main pass are mixed in, to prevent catastrophic forgetting.
            mixed = recorded + examples[number * _REHEARSED * count :][: _REHEARSED * count]
            first = clips + (1 + 2 * number) * count
            mixed += confusable.examples(range(first, first + 2 * count), workspace.cache, context)
            passes.append(fitted(weights, mixed, f"finishing-{number}", 1, _FINISHING_RATE, options.seed + number))
        # Single passes differ by several points on real footage. The mean of their weights (a model soup) is steadier.
        weights = {name: np.mean([finished[name] for finished in passes], axis=0) for name in weights}
    if context.is_main:
        save_trained(out, hands_spec(out.resolve().name), calibrated(weights), curves)
    workspace.remove()
