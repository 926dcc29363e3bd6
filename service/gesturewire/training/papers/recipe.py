"""The training recipe for a paper's model: read the clips, fit, tune the detector, and write a model folder."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from natsort import natsorted
from torch import nn

from gesturewire.datasets.clips import Clip, Split
from gesturewire.datasets.reading import read_clips
from gesturewire.errors import UserError
from gesturewire.models.folder import read_spec
from gesturewire.models.papers.catalogue import EQUAL_WIDTHS, published_spec
from gesturewire.models.spec import BACKGROUND, Architecture, InputKind, Measurement, ModelSpec
from gesturewire.training.distributed import DistributedContext
from gesturewire.training.loop import Schedule, fit
from gesturewire.training.options import Optimiser, Options
from gesturewire.training.papers.optimising import Optimising
from gesturewire.training.papers.preparing import Sampling, encode_once, prepare_pictures
from gesturewire.training.papers.starting import starting_network
from gesturewire.training.papers.task import WindowTask
from gesturewire.training.papers.tuning import tuned
from gesturewire.training.papers.windows import background_samples, labelled_samples
from gesturewire.training.saving import save_trained
from gesturewire.training.workspace import Workspace

_EPOCHS, _BATCH = 100, 8
_VALIDATION_SHARE = 0.12
_FEW_CLIPS = 2000  # A larger data set is varied enough with one row a tick, and three rows would take too much disk.


def train_paper_model(out: Path, options: Options, context: DistributedContext) -> None:
    if not options.data:
        raise UserError(f"{options.arch} needs --data: a folder of labelled clips.")
    clips = [clip for clip in read_clips(options.data) if clip.split is not Split.TEST]
    spec = _spec(out.resolve().name, clips, options)
    assert spec.input
    workspace = Workspace(out, options.cache, (options, clips), context)
    network = starting_network(spec, options.start_from, options.seed).to(context.device)
    network.reusable_part().requires_grad_(not options.freeze)
    for layer in network.modules():
        if isinstance(layer, nn.Dropout) and options.dropout is not None:
            layer.p = options.dropout

    sampling = Sampling(spec.input, spec.fps, 1 if options.freeze or len(clips) > _FEW_CLIPS else 3)
    files = prepare_pictures(clips, sampling, workspace.cache, context)
    prepared = list(
        zip(_with_validation(clips), encode_once(network, files, context) if options.freeze else files, strict=True)
    )
    training = [(clip, file) for clip, file in prepared if clip.split is not Split.VALIDATION]
    held_out = [(clip, file) for clip, file in prepared if clip.split is Split.VALIDATION]
    validation = held_out or training
    samples, checks = (
        [s for item in part for s in labelled_samples(*item, spec, sampling)] for part in (training, validation)
    )
    samples += background_samples(training, spec, sampling)

    optimiser = options.optimiser or (Optimiser.ADAM if options.arch is Architecture.MSMHA_VTN else Optimiser.SGD)
    optimising = Optimising([p for p in network.parameters() if p.requires_grad], optimiser, options.rate)
    task = WindowTask(network, options.freeze, spec.window_frames, sampling, samples, checks, optimising, context)
    schedule = Schedule(options.epochs or _EPOCHS, options.batch or _BATCH, options.seed)
    curves = fit(task, schedule, context, workspace.checkpoint("fit"))
    if context.is_main:
        data = "Its validation clips" if held_out else "Its training clips, which were too few to hold any out"
        right = round(curves[-1]["validation top-1"] * len(checks))
        spec = spec.model_copy(
            update={"accuracy": [Measurement(data=data, metric="top-1", value=right, out_of=len(checks))]}
        )
        save_trained(out, tuned(spec, network.eval(), validation, sampling, data), network.weights(), curves)
    workspace.remove()


def _spec(name: str, clips: Sequence[Clip], options: Options) -> ModelSpec:
    gestures = natsorted({span.label for clip in clips for span in clip.spans})
    if not gestures or all(clip.split is Split.VALIDATION for clip in clips):
        raise UserError(f"{options.data} has no gestures to train on.")
    background = natsorted({clip.background for clip in clips if not clip.spans}) or [BACKGROUND]
    spec = published_spec(options.arch, name, background, gestures)
    like = read_spec(options.start_from) if options.start_from else spec
    if like.architecture != spec.architecture or not like.input:
        raise UserError(f"--from names a model of architecture {like.architecture}, not {options.arch}.")
    if options.freeze and not options.start_from and options.arch is not Architecture.MSMHA_VTN:
        raise UserError("--freeze needs --from: RT3D has no pretrained weights to keep.")
    kind, side = options.modality or like.input.kind, {"width": options.size, "height": options.size}
    if (kind is InputKind.COLOUR_AND_FLOW) != (options.arch is Architecture.RT_FLOW):
        raise UserError("rt-flow reads colour+flow, and no other architecture does.")
    fps, frames = options.fps or like.fps, options.frames or like.window_frames
    changes = {
        "input": like.input.model_copy(update={"kind": kind} | (side if options.size else {})),
        "modalities": [kind.modality.label],
        "head_widths": EQUAL_WIDTHS if options.equal_heads else like.head_widths,
        "fps": fps,
        "window_frames": frames,
        "detector": spec.detector.model_copy(update={"cooldown_ms": round(1000 * frames / fps)}),
    }
    if options.start_from and changes["head_widths"] != like.head_widths:
        raise UserError("--equal-heads cannot start --from a model with multiscale heads.")
    return spec.model_copy(update=changes)


def _with_validation(clips: Sequence[Clip]) -> list[Clip]:
    """The clips with a validation split. If the data has none, a share of each label is held out as one."""
    if any(clip.split is Split.VALIDATION for clip in clips):
        return list(clips)
    groups: dict[str, list[Path]] = defaultdict(list)
    for clip in clips:
        groups[clip.spans[0].label if len(clip.spans) == 1 else clip.background].append(clip.path)
    rng = random.Random(0)
    held = {path for group in groups.values() for path in rng.sample(group, round(_VALIDATION_SHARE * len(group)))}
    return [replace(clip, split=Split.VALIDATION) if clip.path in held else clip for clip in clips]
