"""Depth, infrared and their fusion, from training to the socket. The depth is made from a real clip's brightness."""

import json
import shutil

import numpy as np
import pytest

from gesturewire.backends import Device
from gesturewire.errors import UserError
from gesturewire.models.folder import read_spec, write_model
from gesturewire.models.fusion import fuse
from gesturewire.models.loading import DEFAULT_MODEL_FOLDER, load_model
from gesturewire.models.papers.catalogue import build_network, published_spec
from gesturewire.models.spec import Architecture, InputKind
from gesturewire.perception.decoding import decode_frame
from gesturewire.training import dispatch
from gesturewire.training.options import Options, RecipeName
from gesturewire.training.workspace import Workspace
from gesturewire_client.sources import encode_depth
from support import ROOT, SWIPES, Wire, run_cli, serving, swipe_frames, write_frames

KINDS = [InputKind.FLOW, InputKind.NORMALS, InputKind.INFRARED]  # These read modalities 0, 1 and 2.


def footage(label):
    colour = [frame.image for frame in swipe_frames(label)[36:52:2]]
    depth = [encode_depth(900 + decode_frame(image, 160)[..., 0].astype(int)) for image in colour]
    return colour, depth, colour


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root, rows = tmp_path_factory.mktemp("fusion"), ["file,depth,infrared,label"]
    for label in SWIPES:
        for modality, images in enumerate(footage(label)):
            write_frames(root / "data" / f"{label}{modality}", images)
        rows.append(f"{label}0,{label}1,{label}2,{label}")
    (root / "data/labels.csv").write_text("\n".join(rows))
    small = {"size": 64, "frames": 4, "epochs": 8, "batch": 3, "recipe": RecipeName.PAPER}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Workspace, "checkpoint", lambda *_: None)  # Saving would take longer than training.
        for kind in KINDS:
            options = Options(Architecture.MSMHA_VTN, root / "data", freeze=True, modality=kind, **small)
            dispatch.train(root / kind, options, Device.CPU, None)
    assert run_cli("fuse", *(root / kind for kind in KINDS), "--out", root / "fused").returncode == 0
    return root


@pytest.fixture(scope="module")
def fused_server(root):
    with serving(
        "--device", "cpu", *(part for name in ("fused", *KINDS) for part in ("--model", root / name))
    ) as server:
        yield server


def last_scores(server, model, modalities_at):
    with Wire(server.port) as wire:
        wire.start(model=model, mode="lossless", scores=True)
        sent = []
        for tick, images in enumerate(zip(*footage("swipe_left"), strict=True)):
            for modality in modalities_at(tick):
                wire.seq = tick
                wire.frame(images[modality], tick * 1000 / 15, modality)
                sent.append((tick, modality))
        wire.finish()
    assert [(ack["seq"], ack.get("modality", 0)) for ack in wire.of("ack")] == sent
    return np.array(list(wire.of("ack")[-1]["scores"].values()))


def test_the_fused_model_averages_its_members_and_carries_on_without_one(fused_server):
    alone = [last_scores(fused_server, kind, lambda _, own=modality: [own]) for modality, kind in enumerate(KINDS)]
    assert np.ptp(alone, axis=0).max() > 0.002
    for modalities_at, present in [
        (lambda _: [0, 1, 2], [0, 1, 2]),
        (lambda _: [2, 0], [0, 2]),
        (lambda tick: [0, 1] if tick < 2 else [1], [1]),
    ]:
        expected = np.mean([alone[modality] for modality in present], axis=0)
        np.testing.assert_allclose(last_scores(fused_server, "fused", modalities_at), expected, atol=2e-4)


def test_an_8_bit_picture_is_not_taken_for_depth(fused_server):
    with Wire(fused_server.port) as wire:
        assert wire.start()["modalities"] == ["colour", "depth", "infrared"]
        wire.frame(footage("swipe_left")[0][0], 0, modality=1)
        assert "16-bit" in wire.read()["message"]


def test_the_client_sends_every_modality(root, fused_server):
    colour, depth, infrared = (root / "data" / f"swipe_right{modality}" for modality in range(3))
    run = run_cli("stream", colour, "--depth", depth, "--infrared", infrared, "--url", fused_server.url)
    assert "frames: 24 processed\n" in run.stderr


def test_evaluate_ranks_every_combination_of_modalities(root, fused_server):
    command = "evaluate", "--data", root / "data", "--model", root / "fused", "--json"
    rankings = json.loads(run_cli(*command).stdout)["rankings"]
    [served] = json.loads(run_cli(*command, "--url", fused_server.url).stdout)["rankings"]
    assert served["top1"] == rankings[-1]["top1"]
    assert len({frozenset(row["modalities"]) for row in rankings}) == 7
    assert rankings[-1]["top1"]["right"] == rankings[-1]["top1"]["total"] == 2


def test_models_that_do_not_match_are_not_fused(root, tmp_path):
    for folders, cause in [([root / "flow", DEFAULT_MODEL_FOLDER], "labels"), ([root / "flow"] * 2, "each modality")]:
        with pytest.raises(UserError, match=cause):
            fuse(folders, tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_fusing_keeps_taught_gestures_and_the_detectors_pauses(tmp_path):
    hands = shutil.copytree(DEFAULT_MODEL_FOLDER, tmp_path / "hands")
    shutil.copytree(ROOT / "tests/released/taught-1", hands / "taught")
    own, depth = read_spec(hands), published_spec(Architecture.RT3D_8F, "depth", [], ["wave"])
    shown = depth.input.model_copy(update={"kind": InputKind.DEPTH})
    depth = depth.model_copy(update={"labels": own.labels, "gestures": own.gestures, "fps": own.fps, "input": shown})
    (tmp_path / "depth").mkdir()
    write_model(tmp_path / "depth", depth, build_network(depth).weights())
    fuse([hands, tmp_path / "depth"], tmp_path / "fused")
    fused = load_model(tmp_path / "fused", Device.CPU)
    assert [gesture.label for gesture in fused.taught] == ["horns", "vee"]
    assert fused.tracker == own.tracker.model_copy(update={"find_faces": False})
    assert fused.spec.detector.quiet_ms == own.detector.quiet_ms > 0
    assert fused.spec.detector.rearm_below == own.detector.rearm_below > 0
