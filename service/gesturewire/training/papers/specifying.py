"""Makes the spec of the model to be trained, from the options and the clips."""

from collections.abc import Sequence

import numpy as np
from natsort import natsorted

from gesturewire.datasets.clips import Clip, Split
from gesturewire.errors import UserError
from gesturewire.models.folder import read_spec
from gesturewire.models.papers.catalogue import EQUAL_WIDTHS, published_spec
from gesturewire.models.spec import BACKGROUND, Architecture, InputKind, ModelSpec
from gesturewire.training.options import Options
from gesturewire.training.papers.cached_clips import CachedClip

FEW_CLIPS = 2000
"""A data set of up to this many clips counts as small."""

_NARROW = 0.25  # On a small data set RT3D gets this width multiplier, which trains seven times as fast.
_LOWEST_ONLINE_FPS = 6.0  # At RT3D's 3 a second, a short gesture can end before any window has seen enough of it.
_COVERED = 70  # The window is fitted to this percentile of the gestures' lengths.
_SHORT = 10  # No gesture follows another sooner than this percentile of their lengths.
_QUIET_MS = 1000, 2000  # The lower limit is how long a gesture's probability stays up after its end.
_REARM_BELOW = 0.5


def initial_spec(name: str, clips: Sequence[Clip], options: Options) -> ModelSpec:
    """The spec as far as it is known before the clips are decoded. Its window reads every tick."""
    gestures = natsorted({span.label for clip in clips for span in clip.spans})
    if not any(clip.spans and clip.split is not Split.VALIDATION for clip in clips):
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
    adapts = options.online and not options.start_from
    narrow = adapts and len(clips) <= FEW_CLIPS and options.arch is not Architecture.MSMHA_VTN
    changes = {
        "input": like.input.model_copy(update={"kind": kind} | (side if options.size else {})),
        "modalities": [kind.modality.label],
        "head_widths": EQUAL_WIDTHS if options.equal_heads else like.head_widths,
        "width_multiplier": options.width or (_NARROW if narrow else like.width_multiplier),
        "fps": options.fps or (max(like.fps, _LOWEST_ONLINE_FPS) if adapts else like.fps),
        "window_frames": options.frames or like.network_frames,
    }
    if options.start_from and changes["head_widths"] != like.head_widths:
        raise UserError("--equal-heads cannot start --from a model with multiscale heads.")
    if options.start_from and changes["width_multiplier"] != like.width_multiplier:
        raise UserError(f"--from names a model of width {like.width_multiplier:g}: leave out --width.")
    return spec.model_copy(update=changes)


def fitted_spec(
    spec: ModelSpec, clips: Sequence[CachedClip], row_ms: float, stride: int | None, online: bool
) -> ModelSpec:
    """The initial spec with its window and its detector's pauses fitted to the lengths of the gestures."""
    # A gesture that repeats is made at least twice, and the window needs to hold it only once.
    lengths_ms = [(g.end - g.start) * row_ms / (2 if g.repeats else 1) for clip in clips for g in clip.gestures]
    short_ms, long_ms = np.percentile(lengths_ms, [_SHORT, _COVERED]).tolist()
    steps = spec.window_frames - 1
    stride = stride or (max(round(long_ms * spec.fps / 1000 / steps), 1) if online else 1)
    if online:
        quiet_ms = round(min(max(short_ms, _QUIET_MS[0]), _QUIET_MS[1]))
        pauses = {"cooldown_ms": quiet_ms, "quiet_ms": quiet_ms, "rearm_below": _REARM_BELOW}
    else:
        pauses = {"cooldown_ms": round(1000 * stride * spec.window_frames / spec.fps)}
    window = {"window_frames": steps * stride + 1, "stride": stride}
    return spec.model_copy(update=window | {"detector": spec.detector.model_copy(update=pauses)})
