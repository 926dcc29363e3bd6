"""A paper's network as a streaming model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gesturewire.arrays import Floats, Pixels
from gesturewire.backends import Device
from gesturewire.models.base import ModelInput
from gesturewire.models.folder import check_shapes
from gesturewire.models.papers.catalogue import build_network
from gesturewire.models.papers.inputs import WORKING_SIDE, shrink, with_flow
from gesturewire.models.papers.network import Cache, WindowNetwork
from gesturewire.models.spec import Input, ModelSpec


class PaperState(NamedTuple):
    previous: Pixels
    """The last frame's picture, from which optical flow is measured."""
    caches: tuple[Cache | None, ...]
    """A cache for each tick of a stride, newest last. They take the frames in turn, so that every tick has a window."""


class PaperModel:
    working_side = WORKING_SIDE
    reads_people = False

    def __init__(self, network: WindowNetwork, shown: Input, stride: int) -> None:
        self.network, self._input, self._stride = network.eval(), shown, stride
        self.name, self.modality = shown.kind.value, shown.kind.modality
        self.parameters = sum(parameter.numel() for parameter in network.parameters())
        self._device = next(network.parameters()).device

    @torch.inference_mode()
    def step(self, inputs: Sequence[ModelInput[PaperState]]) -> list[tuple[PaperState, Floats]]:
        pictures, shown = [], []
        for item in inputs:
            assert item.observation.pixels is not None
            pictures.append(picture := shrink(item.observation.pixels, self._input))
            shown.append(with_flow(picture, item.state.previous if item.state else picture, self._input.kind))
        features = self.network.encode(torch.from_numpy(np.stack(shown)).to(self._device))
        caches = self._advance([item.state.caches if item.state else (None,) for item in inputs], features)
        for tick in range(1, max(item.ticks for item in inputs)):
            behind = [index for index, item in enumerate(inputs) if item.ticks > tick]
            advanced = self._advance([caches[index] for index in behind], features[behind])
            for index, turns in zip(behind, advanced, strict=True):
                caches[index] = turns
        probabilities = self.network.cached_logits([turns[-1] for turns in caches]).softmax(1).cpu().numpy()
        return list(zip(map(PaperState, pictures, caches), probabilities, strict=True))

    def _advance(self, caches: Sequence[tuple[Cache | None, ...]], features: Tensor) -> list[tuple[Cache, ...]]:
        """Give each stream's frame to the cache whose turn it is. A stream's first frame fills all of its caches."""
        updated = self.network.update_cache([turns[0] for turns in caches], features)
        return [
            (new,) * self._stride if turns[0] is None else (*turns[1:], new)
            for turns, new in zip(caches, updated, strict=True)
        ]


def load_network(spec: ModelSpec, weights: dict[str, Floats]) -> WindowNetwork:
    network = build_network(spec)
    check_shapes(spec, weights, {name: tuple(value.shape) for name, value in network.state_dict().items()})
    network.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
    return network


def load_paper_model(spec: ModelSpec, weights: dict[str, Floats], device: Device) -> PaperModel:
    torch.set_num_threads(1)  # Batches run side by side, with a core each.
    network = load_network(spec, weights).to(device.torch_name)
    network.encoder.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    assert spec.input
    return PaperModel(network, spec.input, spec.stride or 1)
