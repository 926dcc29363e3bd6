"""Swipes by a hand that stays up like a remote control: each leaves a resting place, and comes back to it."""

from gesturewire.training.marks import stroke_mark
from gesturewire.training.simulator import gestures, shapes
from gesturewire.training.simulator.actor import Actor
from gesturewire.training.simulator.dice import Dice
from gesturewire.training.simulator.shapes import bearing
from gesturewire.training.simulator.skeleton import Pose

_WAYS = {"swipe_left": 1, "swipe_right": -1, "swipe_up": -1j, "swipe_down": 1j}


def flick_fingers(actor: Actor) -> None:
    """The fingers rest pointing at the camera, and swing from the wrist and the knuckles."""
    dice, label = actor.dice, actor.dice.pick(*_WAYS)
    home, swing = _flick_poses(dice, label)
    actor.prepare(gestures.somewhere(actor) | dice.pick(shapes.flat, shapes.two_fingers)(dice) | home)
    actor.wait(dice(0.4, 1.8))
    change = {name: angle - home[name] for name, angle in swing.items()}
    _repeat(actor, label, change | _shift(dice, label, dice(0, 1) ** 2 * 0.06), dice(0.2, 0.55))


def glide_palm(actor: Actor) -> None:
    """A palm that has been shown, and so has fired `stop`, slides a short way."""
    dice, label = actor.dice, actor.dice.pick(*_WAYS)
    gestures.stop(actor)
    lean = {"roll": _WAYS[label].real * dice(-5, 25), "z": dice.about(0.025)}
    _repeat(actor, label, lean | _shift(dice, label, dice(0.09, 0.24)), dice(0.45, 0.95))


def _flick_poses(dice: Dice, label: str) -> tuple[Pose, Pose]:
    if _WAYS[label].real:
        home = bearing(dice(-10, 15), dice(45, 100), dice(-25, 25), dice(65, 110)) | {"knuckles": dice(5, 45)}
        if label == "swipe_left":
            return home, {"yaw": home["yaw"] + dice(20, 70), "knuckles": home["knuckles"] + dice(10, 45)}
        return home, {"yaw": home["yaw"] - dice(40, 85), "knuckles": dice(-15, 10)}
    palm_up = label == "swipe_up" and dice.chance(0.3)
    home = bearing(dice(-10, 15), dice(50, 95), dice(-15, 25), 170 * palm_up + dice(-15, 35)) | {
        "knuckles": dice(0, 45)
    }
    if label == "swipe_up":
        return home, {"pitch": dice(-5, 30), "knuckles": dice(20, 60) if palm_up else dice(-10, 15)}
    return home, {"pitch": home["pitch"] + dice(40, 85), "knuckles": dice(10, 50)}


def _shift(dice: Dice, label: str, metres: float) -> Pose:
    way = _WAYS[label] * metres * complex(1, dice.about(0.16))
    return {"x": way.real, "y": way.imag}


def _repeat(actor: Actor, label: str, change: Pose, seconds: float) -> None:
    dice, home = actor.dice, {name: actor.pose[name] for name in change}
    # Until it slows in view, a palm that slides down may just be leaving.
    late = 0.25 * seconds if label == "swipe_down" and change["y"] > 0.08 else 0
    while actor.now < 8:
        size, pace = dice(0.85, 1.15), dice(0.85, 1.15)
        actor.marks.append(stroke_mark(label, actor.now + late, pace * seconds))
        actor.move(pace * seconds, {name: home[name] + size * amount for name, amount in change.items()})
        actor.wait(dice(0, 0.7))
        actor.move(seconds * dice(0.85, 1.6), home)
        actor.wait(dice(0.7, 2.3))
        if dice.chance(0.25):
            return
