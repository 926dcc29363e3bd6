"""Hand shapes and orientations. Each call draws a new random variation, as between people."""

from gesturewire.training.simulator.rng import Rng
from gesturewire.training.simulator.skeleton import Pose


def shape(rng: Rng, curls: tuple[float, ...], knuckles: float = 0, spread: float = 0.3, thumb: float = 0) -> Pose:
    """A hand shape with these finger curls. `thumb` runs from -1 (across the palm) to 1 (stretched out)."""
    fingers = zip(("index", "middle", "ring", "little"), curls, strict=True)
    pose = {name: curl + rng.about(0.03) for name, curl in fingers}
    thumb_pose = {"thumb_out": max(thumb, 0), "thumb_in": max(-thumb, 0), "thumb_opposed": 0.0}
    return pose | thumb_pose | {"knuckles": knuckles, "spread": spread}


def flat(rng: Rng) -> Pose:
    return shape(rng, (rng(-0.03, 0.1),) * 4, rng(-8, 14), rng(0, 1) ** 2, rng(0, 0.9))


def spread_open(rng: Rng) -> Pose:
    return shape(rng, (rng(-0.03, 0.14),) * 4, rng(-8, 15), rng(0.3, 1.3), rng(0.3, 1))


def relaxed(rng: Rng) -> Pose:
    curl, rise = rng(0.18, 0.55), rng(0, 0.09)
    return shape(rng, tuple(curl + rise * i for i in range(4)), rng(0, 20), rng(0.1, 0.8), rng(-0.4, 0.45))


def fist(rng: Rng) -> Pose:
    return shape(rng, (rng(0.78, 1.05),) * 4, thumb=rng(-1, -0.3))


def bunched(rng: Rng) -> Pose:
    """A hand whose fingertips meet the thumb."""
    return shape(rng, (rng(0.2, 0.5),) * 4, rng(25, 55), 0, rng(-0.9, -0.4))


def beak(rng: Rng) -> Pose:
    """A hand whose nearly straight fingers meet the thumb, in front of the palm."""
    return shape(rng, (rng(0.12, 0.35),) * 4, rng(40, 65), rng(-0.2, 0.1)) | {"thumb_opposed": rng(0.8, 1.1)}


def closed(rng: Rng) -> Pose:
    return rng.pick(fist, fist, fist, fist, bunched, beak)(rng)


def pinch(rng: Rng, fingers: int, others: float, gap: float) -> Pose:
    """The thumb against one or two fingers at a `gap` of 0, and in an L with them at 1. `others` is the rest's curl."""
    curl = (1 - gap) * rng(0.25, 0.6)
    curls = (curl,) * fingers + (others,) * (4 - fingers)
    pose = shape(rng, curls, (1 - gap) * rng(15, 50) + rng(-5, 12), rng(0, 0.4), gap * rng(0.7, 1.05))
    return pose | {"thumb_opposed": (1 - gap) * rng(0.6, 1.05) + gap * rng(0, 0.45)}


def finger_heart(rng: Rng) -> Pose:
    """A fist whose thumb crosses the index finger, which is bent mostly at its knuckle."""
    others = rng(0.6, 0.95)
    pose = shape(rng, (rng(0.15, 0.52), others, others, others), rng(38, 68), 0.2)
    # Below zero, `thumb_in` straightens the thumb up past the index finger.
    return pose | {"thumb_out": rng(-0.3, 0.9), "thumb_in": rng(-0.9, 0), "thumb_opposed": rng(0.6, 1.2)}


def heart_turn(rng: Rng) -> Pose:
    """A turn at which a finger heart's thumb points up."""
    return bearing(-rng(20, 80), rng(-5, 62), 0, rng(40, 115))


def palm_without_finger(rng: Rng) -> Pose:
    """The tracker reads a missing finger as a folded one. The thumb is out, which it is not in counting."""
    # A folded index finger is left out, since it looks like the sign for OK.
    return spread_open(rng) | {rng.pick("middle", "ring", "little"): rng(0.4, 1), "thumb_out": rng(0.5, 1)}


def thumb_out(rng: Rng) -> Pose:
    return shape(rng, (rng(0.68, 1.05),) * 4, rng(-15, 5), thumb=rng(0.7, 1.15))


def pointing(rng: Rng) -> Pose:
    curl = rng(0.65, 1)
    return shape(rng, (0.05, rng.pick(0.05, curl), curl, curl), rng(0, 30), rng(0, 1), rng(-1, 0.2))


def one_finger(rng: Rng) -> Pose:
    curl = rng(0.7, 1.05)
    return shape(rng, (0.05, curl, curl, curl), rng(0, 15), 0.2, rng(-1, 0.2))


def two_fingers(rng: Rng) -> Pose:
    curl = rng(0.45, 0.95)
    return shape(rng, (0.05, 0.05, curl, curl), rng(0, 15), rng(0, 0.5), rng(-1, 0.6))


def counting(rng: Rng, number: int) -> Pose:
    """One to four fingers. Three has three forms, and a finger that is down can be half curled."""
    forms = {1: [(0, 1, 1, 1)], 2: [(0, 0, 1, 1)], 3: [(0, 0, 0, 1), (0, 0, 0, 1), (0, 0, 1, 1), (1, 0, 0, 0)]}
    down = rng.pick(*forms.get(number, [(0, 0, 0, 0)]))
    thumb = rng(0.5, 1) if number == 3 and sum(down) == 2 else rng(-1.2, -0.8 if number == 4 else -0.4)
    curls = tuple(rng(0.55, 1) if finger else rng(-0.03, 0.12) for finger in down)
    return shape(rng, curls, rng(-5, 12), rng(0.1, 1.3), thumb)


def other_sign(rng: Rng) -> Pose:
    """A deliberate sign that is not in the vocabulary, such as counting, OK, rock or call me."""
    curls, thumb = rng.pick(
        ((0, 0, 1, 1), rng(-1, 1)),
        ((0, 1, 1, 1), rng(-1, 1)),
        ((0, 0, 0, 1), -1),
        ((0, 0, 0, 0), -1.1),
        ((0.6, 0.1, 0, 0), -0.5),
        ((0, 1, 1, 0), rng(-1, 1)),
        ((1, 1, 1, 0), 1),
        ((1, 1, 1, 1), rng(-1, 0)),
    )
    return shape(rng, tuple(curl * rng(0.8, 1) for curl in curls), rng(0, 10), rng(0, 1.2), thumb)


def bearing(roll: float = 0, pitch: float = 0, yaw: float = 0, twist: float = 0) -> Pose:
    """A hand orientation, in degrees."""
    return {"roll": roll, "pitch": pitch, "yaw": yaw, "twist": twist}


def facing_camera(rng: Rng) -> Pose:
    return bearing(rng.about(13), rng(-15, 28), 0, rng.about(17))


def turned_away(rng: Rng) -> Pose:
    """Any common orientation other than upright with the palm to the camera."""
    return rng.pick(
        bearing(rng(-20, 40), rng(0, 60), rng(-10, 50), rng(75, 130)),
        bearing(rng(-20, 20), rng(60, 115), rng(-50, 70), rng(-10, 180)),
        bearing(rng(0, 80), rng(-10, 40), 0, rng(130, 190)),
    )
