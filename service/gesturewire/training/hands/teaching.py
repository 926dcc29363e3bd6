"""Adds a user's own gestures to `hands`, as a second head that starts as a copy of the built-in one."""

from functools import partial
from pathlib import Path

import numpy as np
from natsort import natsorted

from gesturewire.backends import Device, open_backend
from gesturewire.datasets.clips import Split
from gesturewire.datasets.reading import read_clips
from gesturewire.engine.engine import Engine
from gesturewire.engine.tracking import Tracking
from gesturewire.errors import UserError
from gesturewire.models.folder import read_spec, read_weights
from gesturewire.models.hands import head
from gesturewire.models.hands.features import HAND_ALONE
from gesturewire.models.hands.model import FIRST_TAUGHT, OTHER, TAUGHT
from gesturewire.models.hands.vocabulary import LABELS
from gesturewire.models.loading import DEFAULT_MODEL_FOLDER
from gesturewire.models.spec import HAND_FEATURES, Architecture, GestureSpec
from gesturewire.threads import disable_library_threads
from gesturewire.training.distributed import DistributedContext
from gesturewire.training.hands.augmenting import augment, jitter
from gesturewire.training.hands.corpus import Corpus
from gesturewire.training.hands.demonstrations import watch_all
from gesturewire.training.hands.fitting import HeadTask, Source
from gesturewire.training.hands.rehearsals import rehearse
from gesturewire.training.loop import Schedule, fit
from gesturewire.training.options import Options
from gesturewire.training.saving import save_trained
from gesturewire.training.simulator.filming import Example
from gesturewire.training.simulator.rng import Rng
from gesturewire.training.workspace import Workspace

_REHEARSALS, _OTHER_CLIPS = 300, 400  # These count the examples of each gesture, and the simulated negative clips.
_EPOCHS, _BATCH, _RATE = 5, 16, 4e-3
_LEAD_MS = 1000


def teach(out: Path, options: Options, context: DistributedContext, weights_dir: Path | None) -> None:
    """Fine-tune a second head on the new gestures in `options.data`, and write a model folder with both heads."""
    assert options.data
    base = options.start_from or DEFAULT_MODEL_FOLDER
    spec = read_spec(base)
    if (spec.architecture, spec.labels) != (Architecture.HANDS, LABELS):
        raise UserError("--from must be a hands model with no taught gestures: teach them all from one folder.")
    clips = [clip for clip in read_clips(options.data, known=LABELS) if clip.split in (None, Split.TRAIN)]
    new = natsorted({span.label for clip in clips for span in clip.spans} - set(LABELS))
    if not new:
        raise UserError(f"{options.data} has no gesture that hands does not know already.")
    workspace, weights = (
        Workspace(out, options.cache, (options, clips, HAND_FEATURES), context),
        read_weights(base, spec),
    )
    disable_library_threads()
    engine = Engine(base, open_backend(Device.CPU, context.cores), weights_dir=weights_dir, tracking=Tracking.FULL)
    demonstrations = watch_all(engine, clips, new, context.cores)

    # The simulator's gestures and fidgets are the negative examples.
    others = Corpus(options.seed).examples(range(options.clips or _OTHER_CLIPS), workspace.cache, context)
    others = [Example(other.features * HAND_ALONE, 0 * other.maps, 0 * other.targets + OTHER, True) for other in others]
    sources: list[Source] = [partial(augment, other) for other in others]
    for target, label in [(OTHER, None), *enumerate(new, FIRST_TAUGHT)]:
        if recorded := [demonstration for demonstration in demonstrations if demonstration.label == label]:
            for number in range(max(_REHEARSALS, len(recorded))):
                example = rehearse(recorded[number % len(recorded)], target, Rng(options.seed, target, number))
                sources.append(partial(jitter, example))

    shapes = head.weight_shapes(FIRST_TAUGHT + len(new))
    start = weights | {name: np.zeros(shapes[name], np.float32) for name in ("classes", "classes.bias")}
    task = HeadTask(start, sources, options.rate or _RATE, context.device)
    schedule = Schedule(options.epochs or _EPOCHS, options.batch or _BATCH, options.seed)
    curves = fit(task, schedule, context, workspace.checkpoint("taught"))
    if context.is_main:
        gestures = [
            GestureSpec(label=label, description="As in the clips it was taught from.", lead_ms=_LEAD_MS)
            for label in new
        ]
        changes = {"labels": LABELS + new, "gestures": spec.gestures + gestures, "accuracy": []}
        taught = {TAUGHT + name: array for name, array in task.network.weights().items()}
        save_trained(out, spec.model_copy(update=changes | {"name": out.resolve().name}), weights | taught, curves)
    workspace.remove()
