"""A short training of the pose network."""

import numpy as np

from gesturewire.backends import Device
from gesturewire.models.poses.network import PoseNetwork, shipped_network
from gesturewire.models.spec import Architecture
from gesturewire.training import dispatch
from gesturewire.training.options import Options
from gesturewire.training.poses.examples import make_examples
from support import data_path


def accuracy(network):
    hands, truth = make_examples(300, {}, seed=99)
    return np.mean([network.probabilities(points).argmax() for points in hands] == truth)


def test_training_gives_a_network_that_serving_can_read(tmp_path):
    options = Options(Architecture.HANDS, data_path("landmarks"), epochs=6, batch=64, clips=1500, poses=True)
    dispatch.train(tmp_path / "poses", options, Device.CPU, None)
    assert 0.6 < accuracy(PoseNetwork(tmp_path / "poses/weights.safetensors")) < accuracy(shipped_network())
