"""Initialises a network for training: randomly, with an encoder pretrained on ImageNet, or from another model."""

import os
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from gesturewire.errors import UserError
from gesturewire.models.folder import read_spec, read_weights
from gesturewire.models.papers.catalogue import build_network
from gesturewire.models.papers.model import load_network
from gesturewire.models.papers.network import WindowNetwork
from gesturewire.models.papers.rt3d import Rt3d
from gesturewire.models.spec import Architecture, ModelSpec

_IMAGENET = "timm/resnet18.a1_in1k"
_DIFFERENCE_SHARE = 0.75  # The other kernels are left to see poses.


def starting_network(spec: ModelSpec, start_from: Path | None, seed: int, online: bool) -> WindowNetwork:
    torch.manual_seed(seed)
    network = build_network(spec)
    if start_from:
        base = read_spec(start_from)
        weights = load_network(base, read_weights(start_from, base)).state_dict()
        if base.labels != spec.labels:
            weights |= network.classes.state_dict(prefix="classes.")
        network.load_state_dict(weights)
    elif spec.architecture == Architecture.MSMHA_VTN:
        try:
            weights = load_file(file := imagenet_file())
        except SafetensorError as error:
            raise UserError(f"{Path(file).resolve()} is damaged: remove it, and it is fetched again.") from error
        network.encoder.load_state_dict({k: v for k, v in weights.items() if not k.startswith("fc.")})
    elif online and isinstance(network, Rt3d):
        _start_from_differences(network)
    return network


@torch.no_grad()
def _start_from_differences(network: Rt3d) -> None:
    """Make most of the first 3D kernels sum to zero over time, so that they ignore whatever stands still.

    Random kernels respond mostly to the scene. In colour, a small moving hand then takes many epochs to be noticed.
    """
    kernels = network.get_parameter("blocks.0.convolution.weight")
    differences = kernels[: round(_DIFFERENCE_SHARE * len(kernels))]
    differences -= differences.mean(2, keepdim=True)


def imagenet_file() -> str:
    """The path of ResNet-18's ImageNet weights, which are downloaded from the Hugging Face hub if not cached."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # huggingface_hub reads this when it is imported.
    from huggingface_hub import hf_hub_download

    try:
        return hf_hub_download(_IMAGENET, "model.safetensors")
    except OSError as error:
        raise UserError(
            f"Could not get ResNet-18's weights ({_IMAGENET}) from the Hugging Face hub: "
            "connect once, or copy the hub's cache to this machine and set HF_HOME."
        ) from error
