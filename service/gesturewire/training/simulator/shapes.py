"""Hand shapes and bearings, each drawn afresh with a person's variation."""

from gesturewire.training.simulator.dice import Dice
from gesturewire.training.simulator.skeleton import Pose


def shape(dice: Dice, curls: tuple[float, ...], knuckles: float = 0, spread: float = 0.3, thumb: float = 0) -> Pose:
    """`thumb` runs from -1, across the palm, to 1, stretched out."""
    fingers = zip(("index", "middle", "ring", "little"), curls, strict=True)
    pose = {name: curl + dice.about(0.03) for name, curl in fingers}
    return pose | {"knuckles": knuckles, "spread": spread, "thumb_out": max(thumb, 0), "thumb_in": max(-thumb, 0)}


def flat(dice: Dice) -> Pose:
    return shape(dice, (dice(-0.03, 0.1),) * 4, dice(-8, 14), dice(0, 1) ** 2, dice(0, 0.9))


def spread_open(dice: Dice) -> Pose:
    return shape(dice, (dice(-0.03, 0.14),) * 4, dice(-8, 15), dice(0.3, 1.3), dice(0.3, 1))


def relaxed(dice: Dice) -> Pose:
    curl, rise = dice(0.18, 0.55), dice(0, 0.09)
    return shape(dice, tuple(curl + rise * i for i in range(4)), dice(0, 20), dice(0.1, 0.8), dice(-0.4, 0.45))


def fist(dice: Dice) -> Pose:
    return shape(dice, (dice(0.78, 1.05),) * 4, thumb=dice(-1, -0.3))


def bunched(dice: Dice) -> Pose:
    """Fingertips meeting the thumb."""
    return shape(dice, (dice(0.2, 0.5),) * 4, dice(25, 55), 0, dice(-0.9, -0.4))


def closed(dice: Dice) -> Pose:
    return dice.pick(fist, fist, bunched)(dice)


def thumb_out(dice: Dice) -> Pose:
    return shape(dice, (dice(0.68, 1.05),) * 4, dice(-15, 5), thumb=dice(0.7, 1.15))


def pointing(dice: Dice) -> Pose:
    curl = dice(0.65, 1)
    return shape(dice, (0.05, dice.pick(0.05, curl), curl, curl), dice(0, 30), dice(0, 1), dice(-1, 0.2))


def two_fingers(dice: Dice) -> Pose:
    curl = dice(0.45, 0.95)
    return shape(dice, (0.05, 0.05, curl, curl), dice(0, 15), dice(0, 0.5), dice(-0.5, 0.8))


def other_sign(dice: Dice) -> Pose:
    """Counting, OK, rock, call me: deliberate shapes that mean nothing here."""
    curls, thumb = dice.pick(
        ((0, 0, 1, 1), dice(-1, 1)),
        ((0, 1, 1, 1), dice(-1, 1)),
        ((0, 0, 0, 1), -1),
        ((0, 0, 0, 0), -1.1),
        ((0.6, 0.1, 0, 0), -0.5),
        ((0, 1, 1, 0), dice(-1, 1)),
        ((1, 1, 1, 0), 1),
        ((1, 1, 1, 1), dice(-1, 0)),
    )
    return shape(dice, tuple(curl * dice(0.8, 1) for curl in curls), dice(0, 10), dice(0, 1.2), thumb)


def bearing(roll: float = 0, pitch: float = 0, yaw: float = 0, twist: float = 0) -> Pose:
    return {"roll": roll, "pitch": pitch, "yaw": yaw, "twist": twist}


def facing_camera(dice: Dice) -> Pose:
    return bearing(dice.about(13), dice(-15, 28), 0, dice.about(17))


def turned_away(dice: Dice) -> Pose:
    """Any way that people hold a hand, but for upright with the palm to the camera."""
    return dice.pick(
        bearing(dice(-20, 40), dice(0, 60), dice(-10, 50), dice(75, 130)),
        bearing(dice(-20, 20), dice(60, 115), dice(-50, 70), dice(-10, 180)),
        bearing(dice(0, 80), dice(-10, 40), 0, dice(130, 190)),
    )
