"""What the tracker's networks may cost. Runs are counted, never timed."""

import io

import numpy as np
import pytest
from PIL import Image

from gesturewire import Engine
from gesturewire.datasets.footage import resampled
from gesturewire.perception.budget import CAPACITY, ECONOMY_RATE
from gesturewire.perception.hand_networks import HandNetworks
from gesturewire_client.sources import SourceFrame, read_frames
from support import SWIPES, data_path, encoded, fired, real_swipe_frames, recognise


@pytest.fixture(scope="module")
def engine(engine):
    return Engine(device=engine.backend, tracking="economy")


def signing():
    paths = sorted(data_path("clips").glob("sign_*"))[:5]
    pictures = (Image.open(io.BytesIO(frame.image)) for path in paths for frame in resampled(read_frames(path), 15))
    return [encoded(picture.resize((640, 480))) for picture in pictures]


@pytest.mark.parametrize("fps", [15, 8])
def test_movement_that_never_stops_keeps_to_the_budget_and_to_two_networks_a_frame(engine, monkeypatch, fps):
    def counting(method, cost):
        real = getattr(HandNetworks, method)

        def counted(self, views, *size):
            runs[-1] += [cost(*size)] * len(views)
            return real(self, views, *size)

        monkeypatch.setattr(HandNetworks, method, counted)

    counting("find_landmarks", lambda: 1)
    counting("find_palms", {128: 0.9, 192: 2}.get)
    stream, runs, seen = engine.stream(max_people=1), [], []
    for number, image in enumerate(signing()):
        runs.append([])
        seen.append(bool(stream.push(image, 1000 * number / fps).people))
    overdraft = 2  # a search and its landmarks begin with one run in hand
    earned = ECONOMY_RATE * len(runs) / fps
    assert earned < sum(map(sum, runs)) <= earned + CAPACITY + overdraft
    assert max(map(len, runs)) == 2
    assert np.mean(seen) > 0.3


@pytest.mark.parametrize("label", SWIPES)
def test_a_swipe_straight_after_long_movement_is_caught(engine, label):
    before = [SourceFrame(image, (number - 90) * 1000 / 15) for number, image in enumerate(signing()[:90])]
    assert fired(recognise(engine, before + real_swipe_frames(label))[90:]) == [label]
