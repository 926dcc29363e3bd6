"""The published configuration of each paper's architecture, and the function that builds a network from a spec."""

from typing import NamedTuple

from gesturewire.errors import UserError
from gesturewire.models.papers.inputs import channels
from gesturewire.models.papers.network import WindowNetwork
from gesturewire.models.papers.rt3d import EIGHT_FRAMES, SIXTEEN_FRAMES, Rt3d
from gesturewire.models.papers.vtn import MsmhaVtn
from gesturewire.models.spec import (
    PICTURE_FEATURES,
    Architecture,
    DetectorSettings,
    GestureSpec,
    Input,
    InputKind,
    ModelSpec,
)

MULTISCALE_WIDTHS = [512, 256, 128, 64, 32, 16, 8, 4]
EQUAL_WIDTHS = [64] * 8


class Published(NamedTuple):
    input: Input
    frames: int
    fps: float


PUBLISHED = {
    Architecture.RT3D_8F: Published(Input(kind=InputKind.COLOUR, width=96, height=96), 8, 3),
    Architecture.RT3D_16F: Published(Input(kind=InputKind.COLOUR, width=140, height=100), 16, 6),
    Architecture.RT_FLOW: Published(Input(kind=InputKind.COLOUR_AND_FLOW, width=140, height=100), 16, 6),
    Architecture.MSMHA_VTN: Published(Input(kind=InputKind.COLOUR, width=224, height=224), 40, 15),
}


def published_spec(architecture: Architecture, name: str, background: list[str], gestures: list[str]) -> ModelSpec:
    shown, frames, fps = PUBLISHED[architecture]
    return ModelSpec(
        name=name,
        architecture=architecture,
        features=PICTURE_FEATURES,
        labels=background + gestures,
        gestures=[GestureSpec(label=label, description="As in the clips it was trained on.") for label in gestures],
        input=shown,
        head_widths=MULTISCALE_WIDTHS if architecture is Architecture.MSMHA_VTN else [],
        fps=fps,
        window_frames=frames,
        detector=DetectorSettings(threshold=0.8, smoothing_ms=2000 / fps, cooldown_ms=1000 * frames / fps),
        licence="That of its training data",
    )


def build_network(spec: ModelSpec) -> WindowNetwork:
    if spec.input and spec.architecture == Architecture.MSMHA_VTN and spec.head_widths:
        return MsmhaVtn(spec.head_widths, spec.network_frames, len(spec.labels))
    shown, frames, _ = PUBLISHED[Architecture(spec.architecture)]
    if not spec.input or (spec.input.width, spec.input.height, spec.network_frames) != (
        shown.width,
        shown.height,
        frames,
    ):
        raise UserError(f"{spec.architecture} reads {frames} frames of {shown.width}x{shown.height}, and no other.")
    layout = EIGHT_FRAMES if spec.architecture == Architecture.RT3D_8F else SIXTEEN_FRAMES
    return Rt3d(layout, channels(spec.input.kind), len(spec.labels), spec.width_multiplier)
