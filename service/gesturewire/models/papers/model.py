"""A paper's network as a streaming model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gesturewire.arrays import Floats, Pixels
from gesturewire.backends import Device
from gesturewire.models.base import ModelInput, check_shapes
from gesturewire.models.papers.catalogue import build_network
from gesturewire.models.papers.inputs import WORKING_SIDE, shrink, with_flow
from gesturewire.models.papers.network import WindowNetwork
from gesturewire.models.papers.slots import Slot, Slots
from gesturewire.models.spec import Input, ModelSpec


class PaperState(NamedTuple):
    previous: Pixels
    """The last frame's picture, from which optical flow is measured."""
    slot: Slot
    tick: int
    """The last frame's tick, counted from the stream's first."""


class PaperModel:
    working_side = WORKING_SIDE
    reads_people = False

    def __init__(self, network: WindowNetwork, shown: Input, stride: int) -> None:
        self.network, self._input = network.eval(), shown
        self.name, self.modality = shown.kind.value, shown.kind.modality
        self.parameters = sum(parameter.numel() for parameter in network.parameters())
        self._device = next(network.parameters()).device
        self._slots = Slots(self._device, stride)

    @torch.inference_mode()
    def step(self, inputs: Sequence[ModelInput[PaperState]]) -> list[tuple[PaperState, Floats]]:
        pictures, shown = [], []
        for item in inputs:
            assert item.observation.pixels is not None
            pictures.append(picture := shrink(item.observation.pixels, self._input))
            shown.append(with_flow(picture, item.state.previous if item.state else picture, self._input.kind))
        features = self.network.encode(torch.from_numpy(np.stack(shown)).to(self._device))
        slots = [item.state.slot if item.state else self._slots.take() for item in inputs]
        ticks = [item.state.tick + item.ticks if item.state else 0 for item in inputs]
        self._fill_gaps(features, slots, ticks)
        logits = self.network.cached_logits(features, self._slots.recall_at(slots, ticks))
        for slot, tick in zip(slots, ticks, strict=True):
            slot.next_tick = tick + 1
        return list(zip(map(PaperState, pictures, slots, ticks), logits.softmax(1).cpu().numpy(), strict=True))

    def _fill_gaps(self, features: Tensor, slots: Sequence[Slot], ticks: Sequence[int]) -> None:
        """Let a frame that follows a gap stand for the ticks that were missed, oldest first.

        The slots count their own ticks, so that a failed batch's retry does not read what its first try overwrote.
        """
        while behind := {index: slot for index, slot in enumerate(slots) if slot.next_tick < ticks[index]}:
            missed = [slot.next_tick for slot in behind.values()]
            self.network.store(features[list(behind)], self._slots.recall_at(list(behind.values()), missed))
            for slot in behind.values():
                slot.next_tick += 1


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
    return PaperModel(network, spec.input, spec.stride)
