"""The gestures other than swipes."""

import numpy as np

from gesturewire.arrays import Floats
from gesturewire.training.marks import Mark, pose_mark, stroke_mark
from gesturewire.training.simulator import shapes
from gesturewire.training.simulator.actor import SECONDS, Actor
from gesturewire.training.simulator.shapes import bearing
from gesturewire.training.simulator.skeleton import Pose


def somewhere(actor: Actor) -> Pose:
    return actor.stage.at(actor.dice(0.1, 0.8), actor.dice(0.15, 0.9)) | {"elbow_out": actor.dice(0, 0.4)}


def hold(actor: Actor, label: str, pose: Pose) -> None:
    dice = actor.dice
    target = somewhere(actor) | pose
    if dice.chance(0.25):  # in two goes: roughly there, and then presented
        actor.prepare(
            target | {"x": target["x"] + dice.about(0.03), "y": target["y"] + dice(0, 0.07), "z": target["z"] + 0.05}
        )
        actor.move(dice(0.3, 0.6), target)
    else:
        actor.prepare(target)
    if dice.chance(0.7):  # people push a sign towards whoever it is for, and take a while to settle
        settled = {axis: actor.pose[axis] + dice.about(0.016) for axis in "xy"} | {"z": actor.pose["z"] - dice(0, 0.12)}
        actor.move(dice(0.3, 1.2), settled, advance=0)
    held = dice(0.8, 2) if dice.chance(0.8) else dice(2, 7)
    actor.marks.append(pose_mark(label, actor.now, held))
    actor.wait(held)


def stop(actor: Actor) -> None:
    if not actor.resting:  # from a fist it would be zoom_in, and from an open palm nothing
        actor.move(0.7, shapes.relaxed(actor.dice) | shapes.turned_away(actor.dice))
    hold(
        actor,
        "stop",
        actor.dice.pick(shapes.flat, shapes.flat, shapes.spread_open)(actor.dice) | shapes.facing_camera(actor.dice),
    )


def thumb_up(actor: Actor) -> None:
    dice = actor.dice
    turn = bearing(dice.about(13), dice(45, 100), dice(-75, 85), dice(72, 108))
    hold(actor, "thumb_up", shapes.thumb_out(dice) | turn)


def thumb_down(actor: Actor) -> None:
    dice = actor.dice
    turn = bearing(dice.about(14), dice(60, 130), dice(-30, 100), dice(-115, -55))
    hold(actor, "thumb_down", shapes.thumb_out(dice) | turn | {"elbow_out": dice(0.5, 1.3)})


def zoom(actor: Actor) -> None:
    dice = actor.dice
    shut, spread = shapes.closed(dice), shapes.spread_open(dice)
    label, start, end = dice.pick(("zoom_in", shut, spread), ("zoom_out", spread, shut))
    actor.prepare(somewhere(actor) | start | shapes.facing_camera(dice) | {"twist": dice(-20, 50)})
    actor.wait(dice(0.1, 0.9 if label == "zoom_in" else 0.55))
    while actor.now < 8:
        seconds = dice.log(0.15, 0.8)
        actor.marks.append(stroke_mark(label, actor.now, seconds))
        sway = {axis: actor.pose[axis] + dice.about(0.012) for axis in "xyz"}
        actor.move(seconds, end | sway | {"pitch": dice(-10, 35)})
        actor.wait(dice(0.3, 1.2))
        if dice.chance(0.65):
            actor.wait(dice(0, 1) ** 3 * 2)
            return
        actor.move(seconds * dice(1, 1.6), start)
        actor.wait(dice(0.4, 2))
        if dice.chance(0.4):
            return


def wave(actor: Actor) -> None:
    dice = actor.dice
    actor.prepare(somewhere(actor) | shapes.spread_open(dice) | shapes.facing_camera(dice))
    actor.wait(dice(-0.15, 0.4))
    period, side = dice.log(0.17, 0.72), dice.sign()
    seconds = max(period * dice(2, 5), dice(0.7, 1.2))
    swing = dice.weighted({"wrist": 4, "arm": 3, "twist": 5})
    sizes = {
        "x": dice(0.03, 0.12) * min(period / 0.5, 1) if swing == "arm" else dice(0, 0.025),
        "roll": dice(-8, 20) if swing == "twist" else dice(11, 32),
        "twist": dice(25, 70) if swing == "twist" else dice.about(10),
    }
    if swing == "twist":
        loose = shapes.shape(dice, (dice(0, 0.3),) * 4, dice(0, 20), dice(0.3, 1.2), dice(0, 0.8))
        actor.move(0.2, loose | {"twist": dice(15, 80), "pitch": dice(-5, 40)}, advance=0)
    actor.overlay(seconds, lambda t: {k: side * size * np.sin(2 * np.pi * t / period) for k, size in sizes.items()})
    actor.marks.append(Mark("wave", actor.now, actor.now + 1.3 * period + 0.1, actor.now + seconds, 0.4 * period))
    actor.wait(seconds + dice(-0.1, 0.6))


def shake(actor: Actor) -> None:
    """A short, loose wave from the forearm, in which the hand flips between side-on and facing."""
    dice = actor.dice
    loose = shapes.shape(dice, (dice(0, 0.33),) * 4, dice(0, 25), dice(0.3, 1.3), dice(0, 0.9))
    actor.prepare(somewhere(actor) | loose | bearing(dice.about(12), dice(-10, 50), 0, dice(20, 85)))
    actor.wait(dice(-0.25, 0.2))
    period, side = dice.log(0.17, 0.55), dice.sign()
    seconds, lag = max(period * dice(2, 4), dice(0.65, 1.1)), dice(0, 1.5)
    sizes = {"twist": dice(25, 70), "roll": dice(-10, 22), "x": dice(-0.005, 0.015)}
    flop, spread = dice(0, 18), dice(0, 0.5)

    def offsets(since: Floats) -> dict[str, Floats]:
        phase = side * (2 * np.pi * since / period + 0.6 * dice.drift(since, 1)[:, 0])
        trailing = {"knuckles": flop * np.sin(phase - side * lag), "spread": -spread * np.sin(phase)}
        return trailing | {name: size * np.sin(phase) for name, size in sizes.items()}

    actor.overlay(seconds, offsets, fade=0.1)
    actor.marks.append(Mark("wave", actor.now, actor.now + 1.3 * period + 0.1, actor.now + seconds + 0.1, 0.4 * period))
    actor.wait(seconds + dice(-0.15, 0.3))


def circle(actor: Actor) -> None:
    dice, stage = actor.dice, actor.stage
    # y is down, so a growing angle is clockwise for the camera, and so counterclockwise for the performer.
    label, way = dice.pick(("circle_counterclockwise", 1), ("circle_clockwise", -1))
    radius = min(dice(0.06, 0.25), max(0.6 * min(stage.height, stage.width), 0.055))
    period, turns = dice(0.7, 1.5) + 2.5 * radius * dice(0, 1), dice.pick(dice(1, 1.25), dice(1, 3), dice(3, 8))
    first = dice.pick(-np.pi / 2, np.pi / 2, dice(-np.pi, np.pi))
    squash = dice.log(0.75, 1.35) ** 0.5
    lean = dice(0, 35) if dice.chance(0.7) else 0

    def offsets(angle: Floats) -> dict[str, Floats]:
        return {
            "x": radius * squash * np.cos(angle),
            "y": radius / squash * np.sin(angle),
            "roll": lean * np.cos(angle),
        }

    hand = dice.pick(shapes.flat, shapes.spread_open, shapes.pointing, shapes.relaxed)(dice)
    centre = stage.at(dice(0.15, 0.65), dice(0.35, 0.7)) | bearing(dice(-30, 15), dice(0, 60), 0, dice(-15, 50))
    start = {name: centre[name] + float(offset) for name, offset in offsets(np.array(first)).items()}
    actor.prepare(centre | start | hand)
    actor.wait(dice(-0.15, 0.3))
    seconds = turns * period + 0.2
    speed = np.clip((SECONDS - actor.now) / 0.2, 0, 1) * np.clip((actor.now + seconds - SECONDS) / 0.2, 0, 1)
    turned = np.cumsum(speed * (1 + 0.15 * dice.drift(SECONDS, 0.8)[:, 0])) * (SECONDS[1] / period)
    for name, values in offsets(first + way * 2 * np.pi * turned).items():
        actor.channels[name] += values - values[0]
        actor.pose[name] += values[-1] - values[0]
    actor.overlay(seconds, lambda t: dict(zip("xy", 0.12 * radius * dice.drift(t, 0.6, 2).T, strict=True)))
    # Later turns count as the hand nears the top: the start has left the window by then, but the top is always known.
    to_top = (way * (-np.pi / 2 - first) / (2 * np.pi) - 0.12) % 1
    for count in [0.85, *(n + to_top for n in range(1, 9) if n + to_top > 1.5)]:
        if count < turned[-1]:
            at = float(SECONDS[np.searchsorted(turned, count)])
            actor.marks.append(Mark(label, at - 0.85 * period, at, at + 0.22 * period, 0.14 * period))
    actor.wait(seconds + dice(-0.1, 0.4))
