"""The training recipe for `hands`: simulate clips, fit the head, and write a model folder."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from gesturewire.arrays import Floats
from gesturewire.models.hands.features import FPS
from gesturewire.models.hands.head import WINDOW_FRAMES
from gesturewire.models.hands.vocabulary import GESTURES, LABELS
from gesturewire.models.spec import HAND_FEATURES, Architecture, DetectorSettings, ModelSpec
from gesturewire.perception.config import TrackerConfig, ViewConfig
from gesturewire.training.distributed import DistributedContext
from gesturewire.training.hands.augmenting import augment
from gesturewire.training.hands.corpus import Corpus, cached_examples
from gesturewire.training.hands.fitting import BATCH_CLIPS, HeadTask, random_weights
from gesturewire.training.loop import Curves, Schedule, fit
from gesturewire.training.options import Options
from gesturewire.training.saving import save_trained
from gesturewire.training.simulator.filming import Example
from gesturewire.training.workspace import Workspace

_CLIPS, _EPOCHS, _RATE = 48_000, 13, 4e-3
_FINISHING_CLIPS, _FINISHING_RATE, _REHEARSED = 600, 6e-4, 10
# A view holds a hand above the head, and one at nearly full stretch to the side.
TRACKER = TrackerConfig(views=ViewConfig(half_width=5, above=3.8, below=2.6, band_above=3.8))
DETECTOR = DetectorSettings(
    threshold=0.5,
    thresholds={
        # These go on until their scores are close to 1, so a higher threshold refuses look-alikes and little else.
        "stop": 0.65,
        "thumb_up": 0.7,
        "thumb_down": 0.65,
        "wave": 0.65,
        # A blurred swipe or a small parting of the fingers scores low, and little else scores as one at all.
        "swipe_left": 0.45,
        "swipe_right": 0.45,
        "zoom_in": 0.3,
    },
    smoothing_ms=130,
    cooldown_ms=400,
    rearm_below=0.3,
    quiet_ms=400,
)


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
    """Train the head from random weights, in a main pass and, with recorded landmarks, a short finishing pass.

    Only the finishing pass uses the cued recordings, so leaving a person out of them changes only that.
    """
    cued = Corpus(TRACKER, options.seed, options.data, cued=True, leave_out=options.leave_out)
    cued.check()
    workspace = Workspace(out, options.cache, (options, HAND_FEATURES, TRACKER), context)
    clips = options.clips or _CLIPS

    def fitted(
        weights: dict[str, Floats], examples: Sequence[Example], stage: str, epochs: int, rate: float
    ) -> dict[str, Floats]:
        task = HeadTask(weights, [partial(augment, example) for example in examples], rate, context.device)
        schedule = Schedule(epochs, options.batch or BATCH_CLIPS, options.seed)
        curves.extend(fit(task, schedule, context, workspace.checkpoint(stage)))
        return task.network.weights()

    curves: Curves = []
    examples = cached_examples(Corpus(TRACKER, options.seed, options.data), range(clips), workspace.cache, context)
    weights = random_weights(len(LABELS), options.seed)
    weights = fitted(weights, examples, "main", options.epochs or _EPOCHS, options.rate or _RATE)
    count = _FINISHING_CLIPS if options.finishing_clips is None else options.finishing_clips
    if options.data and count:
        recorded = cached_examples(cued, range(clips, clips + count), workspace.cache, context)
        # Clips from the main pass are mixed in, to prevent catastrophic forgetting.
        mixed = recorded + examples[: _REHEARSED * count]
        finished = fitted(weights, mixed, "finishing", 1, _FINISHING_RATE)
        # A short pass is noisy, and the mean of the weights before it and after it is steadier.
        weights = {name: (weights[name] + finished[name]) / 2 for name in weights}
    if context.is_main:
        save_trained(out, hands_spec(out.resolve().name), weights, curves)
    workspace.remove()
