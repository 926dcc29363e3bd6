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
_FINISHING_CLIPS, _FINISHING_RATE, _REHEARSED = 600, 6e-4, 10
DETECTOR = DetectorSettings(threshold=0.5, smoothing_ms=130, cooldown_ms=400, rearm_below=0.3, quiet_ms=400)
# These are added to the logits, so that one threshold suits every gesture. Real footage has more of these gestures'
# look-alikes than the simulator does.
_CALIBRATION = {"stop": -0.7, "wave": -1, "zoom_out": -1, "thumb_down": -1.2}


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
        detector=DETECTOR,
        licence="Apache-2.0",
    )


def train_hands(out: Path, options: Options, context: DistributedContext) -> None:
    """Train the head from random weights, in a main pass and, with recorded landmarks, a short fine-tuning pass.

    Only the fine-tuning pass uses the cued recordings, so leaving a person out of them changes only that pass.
    """
    cued = Corpus(options.seed, options.data, cued=True, leave_out=options.leave_out)
    cued.check()
    workspace, clips = Workspace(out, options.cache, (options, HAND_FEATURES), context), options.clips or _CLIPS

    def fitted(
        weights: dict[str, Floats], examples: Sequence[Example], stage: str, epochs: int, rate: float
    ) -> dict[str, Floats]:
        task = HeadTask(weights, [partial(augment, example) for example in examples], rate, context.device)
        schedule = Schedule(epochs, options.batch or BATCH_CLIPS, options.seed)
        curves.extend(fit(task, schedule, context, workspace.checkpoint(stage)))
        return task.network.weights()

    curves: Curves = []
    examples = Corpus(options.seed, options.data).examples(range(clips), workspace.cache, context)
    weights = random_weights(len(LABELS), options.seed)
    weights = fitted(weights, examples, "main", options.epochs or _EPOCHS, options.rate or _RATE)
    count = _FINISHING_CLIPS if options.finishing_clips is None else options.finishing_clips
    if options.data and count:
        # Clips from the main pass are mixed in, to prevent catastrophic forgetting.
        mixed = cued.examples(range(clips, clips + count), workspace.cache, context) + examples[: _REHEARSED * count]
        # A palm that pauses before it moves on, or a fist before its thumb comes out, is rare in the main pass.
        confusable = range(clips + count, clips + 3 * count)
        mixed += Corpus(options.seed, confusable=True).examples(confusable, workspace.cache, context)
        weights = fitted(weights, mixed, "finishing", 1, _FINISHING_RATE)
    if context.is_main:
        save_trained(out, hands_spec(out.resolve().name), calibrated(weights), curves)
    workspace.remove()
