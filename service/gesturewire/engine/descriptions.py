"""Describes a frame's hands and faces for an ack, in fractions of the client's own picture."""

from collections.abc import Sequence

import numpy as np

from gesturewire.events.follower import FollowedHand
from gesturewire.events.pinch import pinch_strength
from gesturewire.events.poses import PoseReader
from gesturewire.perception.observation import Person
from gesturewire.perception.region_of_interest import RegionOfInterest
from gesturewire_client.protocol import FaceInfo, HandInfo


def describe_hand(hand: FollowedHand, reader: PoseReader, region: RegionOfInterest, aspect: float) -> HandInfo:
    depths = hand.tracked.depths / aspect * region.width
    return HandInfo(
        person=hand.person.id,
        hand=hand.side,
        landmarks=np.column_stack([region.to_client(hand.tracked.points, aspect), depths]).round(4).tolist(),
        pose=reader.pose(hand),
        pinch=round(pinch_strength(hand, reader), 2),
        too_low=hand.is_too_low,
    )


def describe_faces(people: Sequence[Person], region: RegionOfInterest, aspect: float) -> list[FaceInfo]:
    faces = []
    for person in people:
        if face := person.face:
            corners = region.to_client(np.array([face.left + 1j * face.top, face.right + 1j * face.bottom]), aspect)
            box = np.concatenate([corners.min(axis=0), np.ptp(corners, axis=0)])
            faces.append(FaceInfo(person=person.id, box=box.round(4).tolist()))
    return faces
