"""Runs perception on a batch of colour frames: the motion maps first, and then the hand tracker that they guide."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gesturewire.arrays import Pixels
from gesturewire.backends import Backend
from gesturewire.perception.budget import InferenceBudget
from gesturewire.perception.hand_networks import Hand, HandNetworks
from gesturewire.perception.hand_tracker import Track, track_hands
from gesturewire.perception.motion import MotionState, make_thumbnail, update_motion
from gesturewire.perception.motion_regions import FrameMotion
from gesturewire.perception.observation import Observation, Person, TrackedHand
from gesturewire.perception.optical_flow import FlowPatch
from gesturewire.perception.tracker_weights import ensure_tracker_weights

_SAME_SHAPE = 0.02  # Two frames whose aspect ratios differ by less than this share show the same view.


class PerceptionState(NamedTuple):
    """What perception keeps of one stream between frames."""

    width: int
    height: int
    track: Track
    motion: MotionState | None = None

    @property
    def is_active(self) -> bool:
        """True when the last frame had a hand, or enough motion to search for one."""
        return bool(self.track.hand) or not self.track.search.since_motion_ms


class PerceptionInput(NamedTuple):
    pixels: Pixels
    elapsed_ms: float
    state: PerceptionState | None
    """None for a stream's first frame."""


class Perceiver:
    """It holds no stream's state, so threads and streams can share it."""

    def __init__(self, backend: Backend, weights_dir: Path | None, budget: InferenceBudget) -> None:
        self._networks, self._budget = HandNetworks(backend, ensure_tracker_weights(weights_dir)), budget
        self._compile_kernels()

    def perceive(self, inputs: Sequence[PerceptionInput]) -> list[tuple[PerceptionState, Observation]]:
        """Each stream's new state, and what its frame shows."""
        states, maps, frames = [], [], []
        for pixels, elapsed_ms, earlier in inputs:
            state = self._fitted(earlier, pixels)
            motion, frame_maps = update_motion(state.motion, make_thumbnail(pixels), elapsed_ms)
            states.append((state, motion))
            maps.append(frame_maps)
            frames.append(FrameMotion(pixels, frame_maps[0], elapsed_ms))
        tracks = track_hands(self._networks, [state.track for state, _ in states], frames)
        return [
            (
                state._replace(track=track, motion=motion),
                Observation(
                    state.width / state.height,
                    frame.pixels,
                    _people(track, state.height),
                    frame_maps,
                    new_view=state.motion is None,
                ),
            )
            for (state, motion), track, frame, frame_maps in zip(states, tracks, frames, maps, strict=True)
        ]

    def _fitted(self, state: PerceptionState | None, pixels: Pixels) -> PerceptionState:
        """The state for a frame of this size. A change of resolution keeps the hand, and a change of shape loses it."""
        height, width = pixels.shape[:2]
        if not state:
            return PerceptionState(width, height, Track(self._budget))
        if (width, height) == (state.width, state.height):
            return state
        if abs(width * state.height / (height * state.width) - 1) < _SAME_SHAPE:
            return PerceptionState(width, height, state.track.rescaled(height / state.height), state.motion)
        return PerceptionState(width, height, Track(state.track.budget, state.track.id))

    def _compile_kernels(self) -> None:
        """Follows a made-up hand for one frame, so that no stream has to wait for the compiler."""
        pixels, hand = np.zeros((64, 64, 3), np.uint8), Hand(np.arange(21) * (1 + 1j), 1, 0)
        track = Track(self._budget, hand=hand, region=hand.region(), flow_patch=FlowPatch.of(pixels, hand.region()))
        self.perceive([PerceptionInput(pixels, 50, PerceptionState(64, 64, track)), PerceptionInput(pixels, 50, None)])


def _people(track: Track, height: int) -> tuple[Person, ...]:
    if not track.hand:
        return ()
    return (Person(track.id, (TrackedHand(track.hand.points / height, track.hand.handedness),)),)
