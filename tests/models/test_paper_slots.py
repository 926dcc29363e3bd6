"""The slots in which the papers' models keep their streams' caches."""

import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from gesturewire.models.base import ModelInput
from gesturewire.models.papers.catalogue import build_network, published_spec
from gesturewire.models.papers.model import PaperModel
from gesturewire.models.papers.slots import Slots
from gesturewire.models.spec import Architecture
from gesturewire.perception.observation import Observation

CPU, AGES = torch.device("cpu"), [3, 1, 0]


@pytest.mark.parametrize("stride", [1, 3])
def test_streams_that_come_and_go_on_several_threads_recall_only_their_own_past(stride):
    slots = Slots(CPU, stride)

    def serve(seed):
        rng, streams = np.random.default_rng(seed), []
        for _ in range(150):
            streams = [stream for stream in streams if rng.random() > 0.04]
            streams += [(slots.take(), []) for _ in range(rng.random() < 0.3)]
            if batch := [stream for stream in streams if rng.random() < 0.7]:
                recall = slots.recall_at([slot for slot, _ in batch], [len(past) for _, past in batch])
                values = torch.from_numpy(rng.random(len(batch)))
                for (_, past), new, recalled in zip(batch, values, recall("x", values, AGES).T, strict=True):
                    past.append(new.item())
                    assert recalled.tolist() == [past[max(len(past) - 1 - stride * age, 0)] for age in AGES]

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(serve, range(3)))


def test_an_ended_streams_slot_is_reused_and_the_last_one_frees_the_memory():
    slots = Slots(CPU, 1)
    first, second = slots.take(), slots.take()
    slots.recall_at([first, second], [0, 0])("x", torch.ones(2), AGES)
    buffer = weakref.ref(first.buffers["x"])
    del first
    assert (slots.take().row, buffer() is None) == (0, False)
    del second
    assert buffer() is None


def test_a_frame_after_a_gap_scores_the_same_when_its_batch_is_tried_again():
    spec = published_spec(Architecture.RT3D_16F, "test", [], ["a", "b"]).model_copy(update={"width_multiplier": 0.25})
    model, rng, state = PaperModel(build_network(spec), spec.input, 1), np.random.default_rng(0), None
    for ticks in [1] * 17 + [5]:
        seen = Observation.of_whole_frame(1, np.full((96, 96, 3), rng.integers(256, size=3), np.uint8))
        last = [ModelInput(seen, seen.people[0], 0, ticks, state)]
        [(state, scores)] = model.step(last)
    np.testing.assert_array_equal(model.step(last)[0][1], scores)


class Counting(TorchDispatchMode):
    operations = 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        self.operations += 1
        return operation(*args, **kwargs or {})


@torch.no_grad()
@pytest.mark.parametrize(("arch", "shape"), [(Architecture.RT3D_8F, (64, 6, 6)), (Architecture.MSMHA_VTN, (512,))])
def test_a_batch_takes_as_many_operations_for_many_streams_as_for_two(arch, shape):
    spec = published_spec(arch, "test", [], ["a", "b"]).model_copy(update={"width_multiplier": 0.25})
    network, counts = build_network(spec).eval(), set()
    for streams in (2, 9):
        slots = Slots(CPU, 2)
        taken = [slots.take() for _ in range(streams)]
        with Counting() as counted:
            network.cached_logits(torch.rand(streams, *shape), slots.recall_at(taken, [0] * streams))
        counts.add(counted.operations)
    assert len(counts) == 1
