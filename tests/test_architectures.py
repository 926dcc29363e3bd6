"""Every architecture is trained, saved, loaded and served, and no way of running it changes its probabilities."""

import json

import numpy as np
import pytest
import torch

from gesturewire.backends import Device, open_backend
from gesturewire.datasets.clips import Clip
from gesturewire.engine.engine import Frame, Recognizer
from gesturewire.engine.stream import GestureStream
from gesturewire.models.base import EncoderInput
from gesturewire.models.hands import head
from gesturewire.models.hands.features import MIRROR
from gesturewire.models.hands.vocabulary import MIRRORED_COLUMNS
from gesturewire.models.loading import load_model
from gesturewire.models.spec import Architecture
from gesturewire.perception.decoding import decode_frame
from gesturewire.perception.perceiver import observe
from gesturewire.training import dispatch
from gesturewire.training.distributed import DistributedContext
from gesturewire.training.hands import recipe as hands_recipe
from gesturewire.training.options import Options
from gesturewire.training.papers import recipe as paper_recipe
from gesturewire.training.papers.preparing import Sampling, prepare_pictures
from gesturewire.training.papers.windows import Sample
from gesturewire_client import Start
from gesturewire_client.sources import SourceFrame
from support import NEEDS_CUDA, SWIPES, Wire, recognise, serving, swipe_frames, write_frames

SMALL = {Architecture.HANDS: {"clips": 12}, Architecture.MSMHA_VTN: {"size": 64, "frames": 6}}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """For each architecture, its folder, and the task as training left it in memory."""
    root, tasks, real_fit = tmp_path_factory.mktemp("models"), [], paper_recipe.fit
    for label in SWIPES:
        write_frames(root / "data" / label / "clip", [frame.image for frame in swipe_frames(label)[36:52:2]])

    def fit(task, *arguments):
        tasks.append(task)
        return real_fit(task, *arguments)

    with pytest.MonkeyPatch.context() as patch:
        for recipe in (hands_recipe, paper_recipe):
            patch.setattr(recipe, "fit", fit)
        for arch in Architecture:
            data = None if arch is Architecture.HANDS else root / "data"
            # At the usual rate, one step on three like clips leaves a model that is sure of one answer.
            options = Options(arch, data, epochs=1, batch=3, rate=1e-6, **SMALL.get(arch, {}))
            dispatch.train(root / f"my-{arch}", options, Device.CPU, None)
    return {arch: (root / f"my-{arch}", task) for arch, task in zip(Architecture, tasks, strict=True)}


@pytest.fixture(scope="module")
def all_served(trained):
    with serving(
        "--device", "cpu", *(part for folder, _ in trained.values() for part in ("--model", folder))
    ) as server:
        yield server


@torch.no_grad()
def as_in_training(task, model, images, ticks, folder):
    """The windows that end at `ticks`, each computed whole: no session, no cache, and never saved."""
    if model.spec.architecture == Architecture.HANDS:
        [member] = model.members
        carry, weights = member.new_state(), task.state_dict()["weights"]
        seen = [observe(member.networks, [EncoderInput(decode_frame(i, 640), 1000 / 15, carry)]) for i in images]
        features, maps = (torch.tensor(np.concatenate(part)) for part in zip(*seen, strict=True))
        views = [
            head.embed(weights, features, maps),
            head.embed(weights, features * torch.tensor(MIRROR), maps.flip(3)),
        ]
        padded = torch.nn.functional.pad(torch.stack(views), (0, 0, head.WINDOW_FRAMES - 1, 0))
        plain, mirrored = head.sequence_logits(weights, padded)[:, ticks]
        return ((plain + mirrored[:, MIRRORED_COLUMNS]) / 2).softmax(1)
    clip = Clip(write_frames(folder / "frames", images), fps=model.spec.fps)
    [file] = prepare_pictures(
        [clip], Sampling(model.spec.input, model.spec.fps, 1), folder, DistributedContext(torch.device("cpu"))
    )
    windows = [Sample(file, 0, tick, tick, tick).read(model.spec.window_frames, 1, None) for tick in ticks]
    return task.network.eval()(torch.tensor(np.stack(windows))).softmax(1)


@pytest.mark.parametrize("device", [Device.CPU, pytest.param(Device.CUDA, marks=NEEDS_CUDA)])
@pytest.mark.parametrize("arch", Architecture)
def test_cached_batched_and_served_all_equal_training(trained, all_served, tmp_path, arch, device):
    folder, task = trained[arch]
    model = load_model(str(folder), open_backend(device))
    recognizer, count = Recognizer(model), model.spec.window_frames + 2
    images = [frame.image for label in SWIPES for frame in swipe_frames(label)[10::2]][:count]
    frames = [SourceFrame(image, 1000 * tick / model.spec.fps) for tick, image in enumerate(images)]
    solo = np.log([result.probabilities for result in recognise(recognizer, frames)])
    tolerance = 1e-4 if device is Device.CPU else 0.1
    assert len(solo) == count
    assert np.ptp(solo, axis=0).max() > 3e-3, "the frames must matter, or anything would pass"

    ticks = [2, count - 1]
    np.testing.assert_allclose(solo[ticks], as_in_training(task, model, images, ticks, tmp_path).log(), atol=tolerance)

    # Beside it, a session that joins late and misses every second tick.
    first, second, batched = GestureStream(model, Start()), GestureStream(model, Start(mirrored=True)), []
    for tick, frame in enumerate(frames[:8]):
        sessions = [second, first] if tick % 2 else [first]
        batch = [(session, Frame(frame.image, session.clock.admit(frame.time_ms))) for session in sessions]
        batched.append([result.probabilities for result in recognizer.step(batch)])
    np.testing.assert_allclose(np.log([results[-1] for results in batched]), solo[:8], atol=tolerance)
    late = [result.probabilities for result in recognise(recognizer, frames[1:8:2], mirrored=True)]
    np.testing.assert_allclose(np.log([results[0] for results in batched[1::2]]), np.log(late), atol=tolerance)

    with Wire(all_served.port) as wire:
        assert wire.start(model=folder.name, mode="lossless", scores=True)["fps"] == model.spec.fps
        wire.play(frames)
        wire.finish()
    served = [list(ack["scores"].values()) for ack in wire.of("ack")]
    np.testing.assert_allclose(served, np.exp(solo), atol=tolerance)


def test_every_model_is_listed_and_the_first_is_the_default(trained, all_served):
    listing = all_served.get("/v1/models").json()
    assert [model["architecture"] for model in listing["models"]] == list(Architecture)
    assert listing["default"] == "my-hands"


def test_a_trained_folder_has_curves_and_a_tuned_detector_and_nothing_is_left_beside_it(trained):
    folder, _ = trained[Architecture.RT3D_8F]
    assert {path.name for path in folder.iterdir()} == {"model.json", "weights.safetensors", "curves.csv", "curves.png"}
    spec = json.loads((folder / "model.json").read_text())
    assert spec["labels"] == ["none", *SWIPES]
    assert "Levenshtein" in spec["accuracy"][-1]["metric"]
    assert not list(folder.parent.glob("*.training"))
