"""Finds faces and follows them, with ids that last.

The whole frame is scanned once a second. A large frame is also scanned in tiles, since a distant face is too small to
find otherwise. A new face counts only once a close-up confirms it, and close-ups then keep track of it.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gesturewire.arrays import Pixels
from gesturewire.perception.config import FaceConfig
from gesturewire.perception.face_network import Face, FaceNetwork
from gesturewire.perception.observation import Box
from gesturewire.regions import Crop, Region

MAX_FACES = 16

_TILE_PIXELS = 480  # A face of 30 pixels, the least whose hand can be followed, is found in a tile of this side.
_MAX_TILE_SHARE = 0.62  # A smaller frame has smaller tiles, so that a bystander is found even if their hands are not.
_TILE_OVERLAP = 0.1
_CLOSE_UP_WIDTHS = 6.0
_MAX_CONFIRMATIONS = 4  # This bounds the work on one frame of a crowd.


class TrackedFace(NamedTuple):
    id: int
    centre: complex
    width: float
    """The centre and the width are in frame heights."""
    turn: float = 0
    roll: float = 0
    score: float = 1
    unseen_ms: float = 0
    unchecked_ms: float = 0

    @classmethod
    def of(cls, face_id: int, face: Face) -> "TrackedFace":
        return cls(face_id, face.centre, face.width, face.turn, face.roll, face.score)

    @property
    def is_missing(self) -> bool:
        """True when the last close-up did not find it."""
        return self.unseen_ms > self.unchecked_ms

    @property
    def box(self) -> Box:
        x, y, half = self.centre.real, self.centre.imag, self.width / 2
        return Box(x - half, y - half, x + half, y + half)


class FaceTracks(NamedTuple):
    faces: tuple[TrackedFace, ...] = ()
    next_id: int = 0
    since_scan_ms: float = math.inf
    since_tile_ms: float = math.inf
    tiles_scanned: int = 0


class FaceInput(NamedTuple):
    tracks: FaceTracks
    pixels: Pixels
    reduced: Pixels
    """The same frame at about 640 pixels, which the whole-frame scan reads without aliasing."""
    elapsed_ms: float
    stray_motion: complex | None
    """A place, in frame heights, where something moved that belongs to nobody."""
    kept: frozenset[int]
    """The ids of faces that must not be forgotten, because their hand is being followed."""
    covered: frozenset[int]
    """The ids of faces behind a hand. They stay as they are, since the detector would find a face in the fingers."""
    slowdown: float


def track_faces(network: FaceNetwork, inputs: Sequence[FaceInput], config: FaceConfig) -> list[FaceTracks]:
    """Each stream's faces after its frame. The network runs as two batches across the streams."""
    planned = [_plan_scans(item, config) for item in inputs]
    scanned = _find_in_each(network, [crops for _, crops in planned])
    matched = [
        _match(t, faces, item.covered, config) for (t, _), faces, item in zip(planned, scanned, inputs, strict=True)
    ]
    checks = [_plan_close_ups(*pair, item, config) for pair, item in zip(matched, inputs, strict=True)]
    checked = _find_in_each(network, [crops for _, crops in checks])
    return [
        _add_new(*_match(tracks, faces, item.covered, config), item.kept, config)
        for (tracks, _), faces, item in zip(checks, checked, inputs, strict=True)
    ]


def _find_in_each(network: FaceNetwork, crops: Sequence[list[Crop]]) -> list[list[Face]]:
    found = iter(network.find_faces([crop for own in crops for crop in own]))
    return [[face for _ in own for face in next(found)] for own in crops]


def _plan_scans(item: FaceInput, config: FaceConfig) -> tuple[FaceTracks, list[Crop]]:
    """Ages the tracks by a frame, and chooses at most one scan for it."""
    faces = tuple(
        face._replace(unseen_ms=face.unseen_ms + item.elapsed_ms, unchecked_ms=face.unchecked_ms + item.elapsed_ms)
        for face in item.tracks.faces
        if face.unseen_ms < config.forget_after_ms or not face.is_missing or face.id in item.kept
    )
    slowed_ms, someone_came = item.elapsed_ms / item.slowdown, not faces and item.stray_motion is not None
    tracks = item.tracks._replace(
        faces=faces,
        since_scan_ms=item.tracks.since_scan_ms + (item.elapsed_ms if someone_came else slowed_ms),
        since_tile_ms=item.tracks.since_tile_ms + slowed_ms,
    )
    if tracks.since_scan_ms >= config.scan_every_ms:
        height, width = item.reduced.shape[:2]
        return tracks._replace(since_scan_ms=0), [
            (item.reduced, Region(complex(width, height) / 2, max(width, height)))
        ]
    height, width = item.pixels.shape[:2]
    side = min(_TILE_PIXELS, _MAX_TILE_SHARE * max(width, height))
    if not (tiles := _tiles(width, height, side)):
        return tracks, []
    # A new stream has all of its tiles scanned at once, one in each frame.
    if tracks.tiles_scanned < len(tiles) or tracks.since_tile_ms >= config.tile_every_ms:
        centre = tiles[tracks.tiles_scanned % len(tiles)]
        tracks = tracks._replace(tiles_scanned=tracks.tiles_scanned + 1)
    elif item.stray_motion is not None and tracks.since_tile_ms >= config.motion_tile_every_ms:
        centre = item.stray_motion * height
    else:
        return tracks, []
    return tracks._replace(since_tile_ms=0), [(item.pixels, Region(centre, side))]


@lru_cache(maxsize=64)
def _tiles(width: int, height: int, side: float) -> list[complex]:
    """The centres of overlapping tiles that cover a frame. A small frame needs none."""

    def centres(length: int) -> list[float]:
        count = 1 + math.ceil((length - side) / (side * (1 - _TILE_OVERLAP)))
        half = side / 2
        return np.linspace(half, length - half, count).tolist() if count > 1 else [length / 2]

    if max(width, height) < _TILE_PIXELS:
        return []
    return [complex(x, y) for y in centres(height) for x in centres(width)]


def _match(
    tracks: FaceTracks, detections: list[Face], covered: frozenset[int], config: FaceConfig
) -> tuple[FaceTracks, list[Face]]:
    """Moves each track to its nearest detection. Returns the detections that are nobody's, too."""
    if not detections:
        return tracks, []
    faces, moved, used = list(tracks.faces), set[int](), set[int]()
    pairs = (
        (abs(found.centre - face.centre) / face.width, i, j)
        for i, face in enumerate(faces)
        for j, found in enumerate(detections)
        if _alike(found, face, config) and face.id not in covered
    )
    for step, i, j in sorted(pairs):
        if step < config.max_step_widths and i not in moved and j not in used:
            found = detections[j]
            faces[i] = TrackedFace(
                faces[i].id, found.centre, (faces[i].width + found.width) / 2, found.turn, found.roll, found.score
            )
            moved.add(i)
            used.add(j)
    new = [found for found in detections if not any(_overlap(found, face) for face in faces)]
    return tracks._replace(faces=tuple(faces)), new


def _plan_close_ups(
    tracks: FaceTracks, new: list[Face], item: FaceInput, config: FaceConfig
) -> tuple[FaceTracks, list[Crop]]:
    """Close-ups of the new detections, and of the tracked face that has gone longest without a check."""
    wanted: list[Face | TrackedFace] = list(new[:_MAX_CONFIRMATIONS])
    visible = (face for face in tracks.faces if face.id not in item.covered)
    stalest = max(visible, key=lambda face: face.unchecked_ms, default=None)
    # A missing face is checked again promptly even in economy, since a second miss means that its owner has left.
    slowdown = 1 if stalest and stalest.is_missing else (1 + item.slowdown) / 2
    if stalest and stalest.unchecked_ms > config.close_up_every_ms * slowdown:
        wanted.append(stalest)
        faces = (face._replace(unchecked_ms=0) if face is stalest else face for face in tracks.faces)
        tracks = tracks._replace(faces=tuple(faces))
    pixels, height = item.pixels, len(item.pixels)
    return tracks, [(pixels, Region(face.centre * height, _CLOSE_UP_WIDTHS * face.width * height)) for face in wanted]


def _add_new(tracks: FaceTracks, new: list[Face], kept: frozenset[int], config: FaceConfig) -> FaceTracks:
    """Adds the confirmed faces. One that is the size of a missing face is taken to be that face, after a quick move."""
    faces, next_id = {face.id: face for face in tracks.faces}, tracks.next_id
    for found in new:
        if found.score < config.new_face_score or any(_overlap(found, face) for face in faces.values()):
            continue
        missing = (
            face for face in faces.values() if face.is_missing and face.id not in kept and _alike(found, face, config)
        )
        if moved := min(missing, key=lambda face: abs(face.centre - found.centre), default=None):
            faces[moved.id] = TrackedFace.of(moved.id, found)
        elif len(faces) < MAX_FACES:
            faces[next_id] = TrackedFace.of(next_id, found)
            next_id += 1
    return tracks._replace(faces=tuple(faces.values()), next_id=next_id)


def _alike(found: Face, face: TrackedFace, config: FaceConfig) -> bool:
    return 1 / config.max_growth < found.width / face.width < config.max_growth


def _overlap(found: Face, face: TrackedFace) -> bool:
    return abs(found.centre - face.centre) < 0.5 * (found.width + face.width)
