"""The parts of the papers' training recipes: windows and their targets, the best epoch, tuning and the report."""

from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

from gesturewire.datasets.clips import Clip, Span
from gesturewire.errors import UserError
from gesturewire.evaluation.playback import Playback
from gesturewire.models.papers.catalogue import published_spec
from gesturewire.models.papers.network import WindowNetwork
from gesturewire.models.spec import Architecture
from gesturewire.training.distributed import DistributedContext
from gesturewire.training.options import Optimiser, Options, RecipeName
from gesturewire.training.papers.cached_clips import cached_clip
from gesturewire.training.papers.optimising import hyperparameters
from gesturewire.training.papers.reporting import TrainingReport
from gesturewire.training.papers.specifying import fitted_spec, initial_spec
from gesturewire.training.papers.starting import starting_network
from gesturewire.training.papers.task import WindowTask
from gesturewire.training.papers.tuning import tuned_detector
from gesturewire.training.papers.windows import Windows

SPEC = published_spec(Architecture.RT3D_8F, "test", ["none"], ["nod", "wave"]).model_copy(update={"fps": 10})
ROW_MS = 100
ONLINE, PAPER = Windows(SPEC, 1, online=True), Windows(SPEC, 1, online=False)


@pytest.fixture
def numbered(tmp_path):
    """Makes a cached clip whose rows hold their own numbers, counted from `first`."""

    def make(last, *spans, first=0):
        np.save(file := tmp_path / f"{first}-{last}.npy", first + np.arange(last + 2.0))
        return cached_clip(Clip(file, list(spans)), file, ROW_MS)

    return make


def test_a_gesture_is_background_until_it_is_nearly_complete_and_again_soon_after(numbered):
    clip = numbered(100, Span("wave", 2000, 2800))
    presence = {end: t.presence * (t.label == 2) for end in range(100) for t in [ONLINE.target(clip, end)]}
    assert [end for end in presence if presence[end] == 1] == list(range(27, 34))
    assert [end for end in presence if presence[end]] == list(range(25, 38))
    assert ONLINE.target(clip, 24).naming > 0.5, "which gesture it is can be learned sooner"


def test_a_long_or_repeated_gesture_is_complete_long_before_its_end(numbered):
    long, repeated = numbered(100, Span("wave")), numbered(100, Span("wave", repeats=True))
    assert [ONLINE.target(long, end).presence for end in (4, 9, 100)] == [0, 1, 1]
    assert ONLINE.target(repeated, 4).presence == 1


@pytest.mark.parametrize("windows", [ONLINE, PAPER])
def test_continuous_clips_give_background_from_every_gap_without_swamping_the_gestures(numbered, windows):
    clip = numbered(3000, *(Span("wave", 50_000 * n, 50_000 * n + 2000) for n in range(1, 6)))
    samples = windows.samples([clip])
    quiet = [sample for sample in samples if sample.latest - sample.earliest > 100]
    assert {round(sample.earliest / 500) for sample in quiet} == set(range(6))
    assert len(quiet) <= len(samples) - len(quiet) + 1
    assert {windows.target(clip, end).label for _, first, last in quiet for end in (first + 1, last - 1)} == {0}


def test_the_papers_recipe_shows_whole_gestures_and_learns_none_from_first_moments(numbered):
    clip = numbered(20, Span("nod"))
    whole, beginning = PAPER.samples([clip])
    assert (whole.earliest, whole.latest) == (7, 20)
    assert [PAPER.target(clip, end).presence for end in (beginning.latest, 7, 20)] == [0, 1, 1]


def test_a_window_stands_still_outside_its_clip_unless_another_leads_in(numbered):
    clip, other = numbered(4, Span("nod")), numbered(30, Span("wave"), first=100)
    assert ONLINE.read(clip, 6).tolist() == [0, 0, 1, 2, 3, 4, 5, 5]
    wide, rng = Windows(SPEC.model_copy(update={"window_frames": 29, "stride": 4}), 1, True), np.random.default_rng(0)
    varied = np.array([wide.read_varied(clip, 4, other, rng) for _ in range(200)])
    assert (varied[:, -1] == 4).all()
    assert 0.05 < (varied[:, 0] > 100).mean() < 0.3


def test_a_gesture_past_the_end_is_cut_and_one_that_starts_there_is_refused(numbered):
    assert numbered(10, Span("nod", 500, 9000)).gestures[0].end == 10
    with pytest.raises(UserError, match="cut short"):
        numbered(10, Span("nod", 2000, 3000))


@pytest.mark.parametrize(("rows", "stride", "expected"), [(3, None, 1), (29, None, 4), (29, 2, 2)])
def test_the_window_is_fitted_to_the_gestures(numbered, rows, stride, expected):
    spec = fitted_spec(SPEC, [numbered(rows, Span("nod"))], ROW_MS, stride, online=True)
    assert (spec.window_frames, spec.network_frames) == (7 * expected + 1, 8)
    assert spec.detector.quiet_ms >= 1000


def test_the_papers_recipe_keeps_the_published_settings(numbered):
    options, clip = Options(Architecture.RT3D_8F, recipe=RecipeName.PAPER), numbered(60, Span("nod"))
    recipe = hyperparameters(options, spec := initial_spec("test", [clip.clip], options))
    assert spec.width_multiplier == 1
    assert (recipe.optimiser, recipe.rate, recipe.dropout, recipe.epochs) == (Optimiser.SGD, 1e-3, 0.7, 200)
    spec = fitted_spec(spec, [clip], ROW_MS, None, recipe.online)
    assert (spec.fps, spec.window_frames, spec.detector.quiet_ms, spec.detector.rearm_below) == (3, 8, 0, None)


@pytest.mark.parametrize(("clips", "width", "expected"), [(50, None, 0.25), (50, 1, 1), (3000, None, 1)])
def test_rt3d_is_narrow_by_default_only_on_a_small_data_set(numbered, clips, width, expected):
    options = Options(Architecture.RT3D_8F, width=width)
    spec = initial_spec("test", [numbered(9, Span("nod")).clip] * clips, options)
    assert spec.width_multiplier == expected
    assert starting_network(spec, None, 0, online=True).classes.in_features == 1024 * expected


@pytest.mark.parametrize(("online", "blind"), [(True, 48), (False, 0)])
def test_most_of_rt3ds_first_kernels_start_blind_to_a_still_scene(online, blind):
    network = starting_network(SPEC.model_copy(update={"width_multiplier": 0.25}), None, 0, online)
    convolution, scene = network.blocks[0].convolution, torch.rand(1, 64, 1, 6, 6).repeat(1, 1, 3, 1, 1)
    responses = (convolution(scene) - convolution(0 * scene))[0, :, 1]
    assert (responses.abs().amax((1, 2)) < 1e-4).sum() == blind


class Biases(WindowNetwork):
    """A network whose logits are its biases."""

    def __init__(self):
        super().__init__()
        self.encoder, self.classes = nn.Identity(), nn.Linear(1, 3)

    def logits(self, windows):
        return self.classes(torch.zeros(len(windows), 1))


def new_task(clips):
    recipe = hyperparameters(Options(Architecture.RT3D_8F), SPEC)
    return WindowTask(Biases(), True, ONLINE, clips, clips, recipe, DistributedContext(torch.device("cpu")))


def test_the_best_epochs_weights_are_kept_through_a_resume(numbered):
    task, resumed = (new_task([numbered(20, Span("nod"))]) for _ in range(2))
    for biases in ([0.0, 0, 0], [0.0, 2, -2], [0.0, -2, 2]):
        task.network.classes.bias.data = torch.tensor(biases)
        task.end_epoch()
    resumed.load_state_dict(task.state_dict())
    assert resumed.restore_best() == 2
    assert resumed.network.classes.bias.tolist() == [0, 2, -2]


@pytest.mark.parametrize(("clips", "best"), [(7, 3), (200, 2)])
def test_an_early_peak_counts_only_when_enough_clips_show_it(numbered, monkeypatch, clips, best):
    task, accuracies = new_task([numbered(20, Span("nod"))] * clips), iter([0.3, 0.7, 0.6, 0.5])
    monkeypatch.setattr(task, "_validate", lambda: (1.0, next(accuracies)))
    for _ in range(4):
        task.end_epoch()
    assert task.restore_best() == best


def test_only_the_final_report_gives_a_top_1(numbered):
    assert list(new_task([numbered(20, Span("nod"))]).end_epoch()) == ["validation loss", "window accuracy", "rate"]


def played(name, label, *peaks):
    """A clip in which each (column, probability) of `peaks` holds for a second in turn."""
    rows = [np.eye(3)[column] * p + np.eye(3)[0] * (1 - p) for column, p in peaks for _ in range(10)]
    return Playback(Clip(Path(name), [Span(label)]), timeline=[(100.0 * tick, row) for tick, row in enumerate(rows)])


def test_the_threshold_stays_usual_on_thin_evidence_and_moves_on_more():
    assert tuned_detector(SPEC, [played("a", "nod", (1, 1.0))]).threshold == 0.5
    lucky = [played("a", "nod", (1, 0.22)), played("b", "nod", (1, 1.0))]
    assert tuned_detector(SPEC, lucky).threshold == 0.5
    weak = [played(str(number), "nod", (1, 0.42)) for number in range(8)]
    assert tuned_detector(SPEC, weak).threshold < 0.4
    misled = [played(str(number), "nod", (2, 0.62), (1, 1.0)) for number in range(8)]
    assert tuned_detector(SPEC, misled).threshold > 0.65


def test_the_report_names_the_confused_pairs_and_warns_near_chance():
    right, wrong, weak = (played("a", "nod", peak) for peak in [(1, 0.9), (2, 0.9), (1, 0.1)])
    text = "\n".join(TrainingReport.of(SPEC, [right, weak, wrong, wrong], held_out=True).lines())
    for part in "Top-1: 2/4", "streams: 1/4", "nod taken for wave (2), nod missed (1)", "near chance, which is 50%":
        assert part in text
    assert "chance" not in "".join(TrainingReport.of(SPEC, [right] * 4, held_out=True).lines())
