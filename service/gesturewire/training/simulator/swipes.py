"""Swipes, in the styles that people use, with their wind-ups and return strokes."""

from functools import partial

import numpy as np

from gesturewire.arrays import Floats
from gesturewire.training.marks import stroke_mark
from gesturewire.training.simulator import shapes
from gesturewire.training.simulator.actor import Actor
from gesturewire.training.simulator.distractions import point
from gesturewire.training.simulator.gestures import somewhere
from gesturewire.training.simulator.shapes import bearing
from gesturewire.training.simulator.skeleton import Pose


def sideways(actor: Actor) -> None:
    dice, stage = actor.dice, actor.stage
    style = dice.weighted({"edge": 5, "palm": 2, "flick": 2.6})
    travel = min(dice(0.17, 0.6), stage.width * dice(0.65, 1.25))
    if style == "edge":
        outer = bearing(dice(-30, 15), dice(-10, 50), dice(-60, 5), dice(60, 100))
        inner = bearing(dice(5, 70), dice(-10, 55), dice(0, 80), dice(70, 115))
    elif style == "palm":
        outer = bearing(dice(-30, 10), dice(-5, 30), 0, dice(-20, 30))
        inner = bearing(dice(-10, 45), dice(-5, 30), 0, dice(-10, 60))
    else:
        travel, twist, outer_yaw = dice(0, 1) ** 2 * 0.16, dice.pick(dice(65, 105), dice(0, 105)), dice(-90, 10)
        outer = bearing(dice(-15, 10), dice(30, 90), outer_yaw, twist)
        inner = bearing(dice(-10, 20), dice(45, 95), min(outer_yaw + dice(55, 130), 95), twist + dice(-10, 25))
    left = stage.left + dice(0.1, 0.9) * (stage.width - travel)
    place = stage.at(0, dice(0.1, 1.1))
    outer |= place | {"x": left, "y": place["y"] + dice.about(0.1 * travel)}
    inner |= place | {"x": left + travel, "y": place["y"] + dice.about(0.12 * travel), "z": stage.z + dice(-0.03, 0.08)}
    label, start, end = dice.pick(("swipe_left", outer, inner), ("swipe_right", inner, outer))
    if style == "flick":
        _flick(actor, label, start, end)
    else:
        seconds = float(np.clip(travel / dice.log(0.27, 1.6), 0.22, 1.25))
        _perform(actor, label, start, end, seconds, shows_palm=style == "palm")


def upwards(actor: Actor) -> None:
    dice = actor.dice
    style = dice.weighted({"scoop": 3.5, "palm": 2.5, "flick": 3})
    low, high, travel = _vertical_ends(actor, flick=style == "flick")
    if style == "palm":
        low |= shapes.facing_camera(dice)
        high |= shapes.facing_camera(dice)
    else:
        twist = dice(150, 195) if style == "scoop" or dice.chance(0.35) else dice(-10, 40)
        low |= bearing(dice(-10, 15), dice(70, 115), dice(-10, 35), twist)
        high |= bearing(dice(-10, 25), dice(-15, 35), 0, twist)
    if style == "flick":
        _flick(actor, "swipe_up", low, high)
    else:
        seconds = float(np.clip(travel / dice.log(0.28, 1.2), 0.25, 1.0))
        # Only the pause in view tells it from raising the hand.
        _perform(actor, "swipe_up", low, high, seconds, shows_palm=style == "palm", least_pause=0.15)


def downwards(actor: Actor) -> None:
    dice = actor.dice
    style = dice.weighted({"pat": 3.5, "palm": 3, "flick": 2.5})
    low, high, travel = _vertical_ends(actor, flick=style == "flick")
    pitch = dice(-15, 85 if style == "flick" else 35)
    high |= bearing(dice(-12, 45), pitch, 0, dice(-15, 35))
    low |= bearing(dice(-10, 20), dice(0, 40) if style == "palm" else pitch + dice(55, 100), dice(0, 20), dice(-10, 30))
    if style != "palm" and dice.chance(0.5):  # fingers that point at the camera are often read as curled
        low |= shapes.shape(dice, (dice(0.2, 0.8),) * 4, knuckles=dice(0, 35), thumb=dice(-0.6, 0.4))
        low["y"] += 0.04
    if style == "flick":
        _flick(actor, "swipe_down", high, low)
    else:
        low["y"] += dice(0, 0.1)
        seconds = float(np.clip(travel / dice.log(0.28, 1.3), 0.22, 0.9))
        _perform(actor, "swipe_down", high, low, seconds, shows_palm=True, least_pause=-0.05)


def throw(actor: Actor) -> None:
    """A closed hand springs open towards where it is thrown. It often breaks into pointing, and goes back to it."""
    dice, amid_pointing = actor.dice, actor.dice.chance(0.6)
    if amid_pointing:
        point(actor)
    label, way, turn = dice.pick(
        *[("swipe_left", 1, bearing(dice(-15, 15), dice(65, 100), dice(50, 95), dice(40, 120)))] * 2,
        *[("swipe_right", -1, bearing(dice(-10, 20), dice(65, 100), dice(-95, -45), dice(-20, 90)))] * 2,
        ("swipe_up", -1j, bearing(dice(-10, 20), dice(-15, 25), 0, dice(150, 190))),
        ("swipe_down", 1j, bearing(dice(-10, 20), dice(120, 165), 0, dice(-15, 30))),
    )
    here = somewhere(actor) if actor.resting else actor.pose
    back, ahead = complex(dice.about(0.02), dice.about(0.02)) - way * dice(0, 0.13), way * dice(0.02, 0.22)
    start = turn | {"x": here["x"] + back.real, "y": here["y"] + back.imag, "z": here["z"]} | shapes.closed(dice)
    if way.real:
        start |= {"yaw": -way.real * dice(-15, 85), "pitch": dice(10, 90), "twist": turn["twist"] + dice.about(25)}
    else:
        start["pitch"] += way.imag * -dice(55, 110)
    end = turn | {"x": start["x"] + ahead.real, "y": start["y"] + ahead.imag + dice.about(0.015)} | shapes.flat(dice)
    if actor.resting:
        actor.prepare(start)
    else:
        actor.move(dice(0.3, 0.7), start)
    actor.wait(dice(0.05, 0.9))
    seconds = dice(0.14, 0.42)
    end["knuckles"] = dice(-5, 45)
    for again in range(dice.pick(1, 1, 1, 2, 3)):
        if again:
            actor.wait(dice(0, 1) ** 2 * 0.5)
            actor.move(dice(0.35, 0.7), start)
            actor.wait(dice(0, 1) ** 2 * 0.6)
        actor.marks.append(stroke_mark(label, actor.now, seconds))
        actor.move(seconds, end)
    actor.wait(dice(0.1, 0.8))
    if amid_pointing:
        aim = {"x": here["x"], "y": here["y"]} | bearing(dice(0, 40), dice(20, 65), dice(-10, 50), dice(0, 60))
        actor.move(dice(0.2, 0.6), aim | shapes.pointing(dice))
        point(actor)


def _flick(actor: Actor, label: str, start: Pose, end: Pose) -> None:
    dice = actor.dice
    if dice.chance(0.3):  # with two fingers, and then only its snap tells it from pointing
        hand, seconds, least_pause = shapes.two_fingers(dice), dice(0.1, 0.24), 0.4
    else:
        hand, seconds, least_pause = shapes.flat(dice), dice(0.12, 0.45), 0.2
    bent = {"knuckles": dice(5, 55)}
    start, end = (start | bent, end) if label in ("swipe_right", "swipe_up") else (start, end | bent)
    _perform(actor, label, hand | start, hand | end, seconds, start["pitch"] < 30, least_pause)


def _lifted(height: float, since: Floats) -> dict[str, Floats]:
    return {"y": np.full_like(since, -height)}


def _vertical_ends(actor: Actor, flick: bool) -> tuple[Pose, Pose, float]:
    dice, stage = actor.dice, actor.stage
    travel = dice(0, 1) ** 2 * 0.1 if flick else max(min(dice(0.16, 0.45), stage.height * dice(0.8, 1.5)), 0.11)
    low = stage.at(dice(0.1, 0.75), 0) | {"y": stage.bottom - dice(0, 0.7) * max(stage.height - travel, 0.04)}
    return low, low | {"y": low["y"] - travel, "x": low["x"] + dice.about(0.13 * travel)}, travel


def _perform(
    actor: Actor,
    label: str,
    start: Pose,
    end: Pose,
    seconds: float,
    shows_palm: bool,
    least_pause: float = -0.12,
) -> None:
    dice = actor.dice
    hand = shapes.flat(dice) | {"elbow_out": dice(0, 0.4)}
    start, end = hand | start, hand | {"knuckles": dice(-5, 30)} | end
    if not actor.resting and dice.chance(0.5):  # from where the hand already is
        shift = {axis: dice(0.6, 1) * (actor.pose[axis] - start[axis]) for axis in "xy"}
        start, end = (pose | {axis: pose[axis] + shift[axis] for axis in "xy"} for pose in (start, end))
    actor.prepare(start)
    longest_pause = dice.pick(0.45, 0.45, 0.8) if shows_palm else 1.3
    actor.wait(least_pause + dice(0, 1) ** 1.6 * (longest_pause - least_pause))
    while True:
        if dice.chance(0.25):
            actor.move(dice(0.15, 0.3), {k: start[k] - dice(0.04, 0.16) * (end[k] - start[k]) for k in start}, 0.85)
        actor.marks.append(stroke_mark(label, actor.now, seconds))
        arc = dice(-0.06, 0.22) * abs(end["x"] - start["x"])
        actor.overlay(seconds, partial(_lifted, arc), fade=seconds / 2)
        actor.move(seconds, end)
        sequel = dice.weighted({"leave": 5, "return": 2, "repeat": 2.5})
        hurried = sequel == "repeat" and dice.chance(0.3 if shows_palm else 0.55)
        actor.wait(dice(0, 0.1) if hurried else dice(0, 1) ** 1.4)
        if sequel == "leave":
            return
        back = start | (shapes.relaxed(dice) if dice.chance(0.2) else {})
        actor.move(
            max(seconds * dice(1, 1.4), dice(0.36, 0.55)) if hurried else seconds * dice(1, 2) + dice(0, 0.3), back
        )
        if sequel == "return":
            actor.wait(dice(0, 2.5))
            return
        actor.move(0.2, start, advance=0)
        actor.wait(dice(0.1 if shows_palm else 0, 0.3) if hurried else dice(0.25, 1.8))
        if actor.now > 8:
            return
