"""The papers' networks, their inputs and their augmentation."""

import math

import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torch import nn

from gesturewire.models.papers.catalogue import MULTISCALE_WIDTHS, build_network, published_spec
from gesturewire.models.papers.inputs import ZERO, shrink, surface_normals, with_flow
from gesturewire.models.papers.vtn import MultiscaleAttention
from gesturewire.models.spec import Architecture, Input, InputKind
from gesturewire.training.papers.augmenting import PAPER_AUGMENTATION, augment
from gesturewire.training.papers.starting import imagenet_file, starting_network


def spec_of(arch):
    return published_spec(arch, "test", [], [str(number) for number in range(27)])


@pytest.mark.parametrize(
    ("arch", "megabytes", "without_linear_norms"),
    [(Architecture.RT3D_8F, 32.4, 8_092_315), (Architecture.RT3D_16F, 118.1, 29_526_427)],
)
def test_rt3d_has_the_papers_size(arch, megabytes, without_linear_norms):
    network = build_network(spec_of(arch))
    count = sum(parameter.numel() for parameter in network.parameters())
    norms = sum(2 * layer.num_features for layer in network.modules() if isinstance(layer, nn.BatchNorm1d))
    assert 4 * count / 1e6 == pytest.approx(megabytes, rel=0.001)
    assert count - norms == without_linear_norms


def test_multiscale_attention_equals_a_plain_loop_over_heads():
    torch.manual_seed(0)
    attention, x = MultiscaleAttention(MULTISCALE_WIDTHS), 3 * torch.randn(2, 40, 512)
    weights, biases = attention.query_key_value.weight.view(3, -1, 512), attention.query_key_value.bias.view(3, -1)
    heads, start = [], 0
    for width in (512, 256, 128, 64, 32, 16, 8, 4):
        query, key, value = (
            x @ weights[i, start : start + width].T + biases[i, start : start + width] for i in range(3)
        )
        heads.append((query @ key.mT / math.sqrt(width)).softmax(-1) @ value)
        start += width
    assert start == weights.shape[1]
    torch.testing.assert_close(attention(x), attention.join(torch.cat(heads, -1)), atol=1e-4, rtol=0)


@torch.no_grad()
def test_the_vtn_starts_from_a_resnet_that_knows_imagenet():
    network, published = (
        starting_network(spec_of(Architecture.MSMHA_VTN), None, 0, True).eval(),
        load_file(imagenet_file()),
    )
    assert sum(isinstance(layer, MultiscaleAttention) for layer in network.modules()) == 6
    rows, columns = np.mgrid[:224, :224]
    stripes = np.repeat(255 * (np.sin(columns / 2.5 + 2 * np.sin(rows / 18 + columns / 40)) > 0)[None, ..., None], 3, 3)
    logits = network.encode(torch.tensor(stripes)) @ published["fc.weight"].T + published["fc.bias"]
    assert 340 in logits.topk(5).indices, "zebra"


def test_normals_are_unit_vectors_of_the_slope_and_zero_where_depth_is_missing():
    depths = (1000 + 2 * np.arange(8)[None, :] - np.arange(8)[:, None]).astype(np.uint16)
    depths[5, 5] = 0
    normals = surface_normals(depths)
    np.testing.assert_allclose(normals[2, 2], np.array([-2, 1, 1]) / math.sqrt(6), atol=1e-6)
    assert not normals[[5, 5, 4], [5, 4, 5]].any()


def test_depth_looks_the_same_in_any_unit():
    depths = np.random.default_rng(0).integers(0, 200, (48, 48), np.uint16)
    wanted = Input(kind=InputKind.DEPTH, width=48, height=48)
    assert np.abs(shrink(depths, wanted).astype(int) - shrink(257 * depths, wanted)).max() <= 1


def test_flow_points_the_way_that_the_picture_moved():
    picture = cv2.resize(np.random.default_rng(0).integers(0, 256, (20, 28, 3), np.uint8), (140, 100))
    x, y, _ = np.median(with_flow(np.roll(picture, 3, axis=1), picture, InputKind.FLOW), axis=(0, 1))
    assert (x - ZERO, y - ZERO) == pytest.approx((3 * 800 / 140, 0), abs=2)


def test_a_clip_is_turned_as_a_whole_and_its_vectors_turn_with_it():
    torch.manual_seed(3)
    clips = torch.full((6, 2, 40, 60, 3), ZERO, dtype=torch.uint8)
    # The clips hold a vector and a slope, both along x.
    clips[..., 0], clips[..., 2] = ZERO + 100, 4 * torch.arange(60)
    varied = augment(clips, InputKind.NORMALS, PAPER_AUGMENTATION)
    assert torch.equal(varied[:, 0], varied[:, 1])
    vector = torch.complex(*(varied[:, 0, 20, 30, :2] - ZERO).T)
    slope = torch.complex(
        varied[:, 0, 20, 31, 2] - varied[:, 0, 20, 29, 2], varied[:, 0, 21, 30, 2] - varied[:, 0, 19, 30, 2]
    )
    torch.testing.assert_close(vector.angle(), slope.angle(), atol=0.01, rtol=0)
    assert 0.1 < vector.angle().abs().max() <= math.radians(20)
