"""A paper's network behind the interface that every architecture shares."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gesturewire.arrays import Floats, Pixels
from gesturewire.backends import Backend, Device
from gesturewire.models.base import Cache, EncoderInput
from gesturewire.models.folder import check_shapes
from gesturewire.models.papers.catalogue import build_network
from gesturewire.models.papers.inputs import WORKING_SIDE, shrink, with_flow
from gesturewire.models.papers.network import WindowNetwork
from gesturewire.models.spec import Input, ModelSpec


@dataclass(slots=True)
class EncoderState:
    previous: Pixels | None = None


class PaperModel:
    working_side = WORKING_SIDE

    def __init__(self, network: WindowNetwork, shown: Input) -> None:
        self.network, self._input = network.eval(), shown
        self.name, self.modality = shown.kind.value, shown.kind.modality
        self.parameters = sum(parameter.numel() for parameter in network.parameters())
        self._device = next(network.parameters()).device

    def new_state(self) -> EncoderState:
        return EncoderState()

    @torch.inference_mode()
    def encode(self, inputs: Sequence[EncoderInput]) -> Tensor:
        pictures = []
        for frame in inputs:
            picture, previous = shrink(frame.pixels, self._input), frame.carry.previous
            pictures.append(with_flow(picture, picture if previous is None else previous, self._input.kind))
            frame.carry.previous = picture
        return self.network.encode(torch.from_numpy(np.stack(pictures)).to(self._device))

    @torch.inference_mode()
    def update_cache(self, caches: Sequence[Cache | None], features: Tensor) -> list[Cache]:
        return self.network.update_cache(caches, features)

    @torch.inference_mode()
    def classify(self, caches: Sequence[Cache]) -> Floats:
        return self.network.cached_logits(caches).softmax(1).cpu().numpy()

    def starts_afresh(self, carry: EncoderState) -> bool:
        return False

    def at_rest(self, carry: EncoderState) -> bool:
        return False

    def landmarks(self, carry: EncoderState) -> None:
        return None


def load_network(spec: ModelSpec, weights: dict[str, Floats]) -> WindowNetwork:
    network = build_network(spec)
    check_shapes(spec, weights, {name: tuple(value.shape) for name, value in network.state_dict().items()})
    network.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
    return network


def load_paper_model(spec: ModelSpec, weights: dict[str, Floats], backend: Backend) -> PaperModel:
    torch.set_num_threads(1)  # batches run side by side, a core each
    network = load_network(spec, weights).to("cuda" if backend.device is Device.CUDA else "cpu")
    network.encoder.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    assert spec.input
    return PaperModel(network, spec.input)
