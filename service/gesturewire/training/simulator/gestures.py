"""Scripts for the poses, the waves of the hand, and the circles."""

import numpy as np

from gesturewire.arrays import Floats
from gesturewire.training.annotations import Annotation, pose_annotation, wave_annotation
from gesturewire.training.simulator import shapes
from gesturewire.training.simulator.actor import SECONDS, Actor
from gesturewire.training.simulator.shapes import bearing
from gesturewire.training.simulator.skeleton import Pose


def somewhere(actor: Actor) -> Pose:
    """A random position on the actor's stage."""
    return actor.stage.at(actor.rng(0.1, 0.8), actor.rng(0.15, 0.9)) | {"elbow_out": actor.rng(0, 0.4)}


def hold(actor: Actor, label: str, pose: Pose) -> None:
    """Form a pose somewhere on the stage, annotate it and hold it."""
    rng = actor.rng
    target = somewhere(actor) | pose
    if rng.chance(0.25):  # The hand first gets roughly there, and then presents the pose.
        actor.prepare(
            target | {"x": target["x"] + rng.about(0.03), "y": target["y"] + rng(0, 0.07), "z": target["z"] + 0.05}
        )
        actor.move(rng(0.3, 0.6), target)
    else:
        actor.prepare(target)
    if rng.chance(0.7):  # People push a sign towards whoever it is for, and take a while to settle.
        settled = {axis: actor.pose[axis] + rng.about(0.016) for axis in "xy"} | {"z": actor.pose["z"] - rng(0, 0.14)}
        actor.move(rng(0.3, 1.2), settled, advance=0)
    held = rng(0.6, 1.8) if rng.chance(0.8) else rng(2, 7)
    actor.annotations.append(pose_annotation(label, actor.now, held))
    actor.wait(held)
    if rng.chance(0.2):  # The hand slackens and drifts aside before it goes.
        aside = {
            "x": actor.pose["x"] + rng(-0.08, 0.04),
            "y": actor.pose["y"] + rng(0, 0.04),
            "z": actor.pose["z"] + 0.04,
        }
        actor.move(rng(0.3, 0.7), aside | {"twist": actor.pose["twist"] + rng(0, 40)})
        actor.wait(rng(0, 0.6))


def stop(actor: Actor) -> None:
    # A raised hand first relaxes and turns away. Opening from a fist would be `zoom_in`, and a palm that is already
    # open would form no new pose.
    if not actor.resting:
        actor.move(0.7, shapes.relaxed(actor.rng) | shapes.turned_away(actor.rng))
    palm = actor.rng.weighted({shapes.flat: 6, shapes.spread_open: 3.3, shapes.palm_without_finger: 0.7})(actor.rng)
    hold(actor, "stop", palm | shapes.facing_camera(actor.rng))


def thumb_up(actor: Actor) -> None:
    rng = actor.rng
    turn = bearing(rng.about(15), rng(40, 100), rng(-75, 90), rng(68, 112))
    hold(actor, "thumb_up", shapes.thumb_out(rng) | turn)


def thumb_down(actor: Actor) -> None:
    rng = actor.rng
    turn = bearing(rng.about(14), rng(60, 130), rng(-30, 100), rng(-115, -55))
    hold(actor, "thumb_down", shapes.thumb_out(rng) | turn | {"elbow_out": rng(0.5, 1.3)})


def thumb_from_fist(actor: Actor) -> None:
    """Hold a fist, which is no gesture, and then stretch the thumb out of it."""
    rng = actor.rng
    up = bearing(rng(-5, 15), rng(45, 100), rng(-75, 90), rng(72, 108))
    sideways = bearing(rng(-90, -35), rng(-10, 30), 0, rng(-20, 30))
    down = bearing(rng.about(14), rng(60, 130), rng(-30, 100), rng(-115, -55)) | {"elbow_out": rng(0.5, 1.3)}
    label, turn = rng.pick(("thumb_up", up), ("thumb_up", sideways), ("thumb_down", down), ("thumb_down", down))
    hand = shapes.thumb_out(rng)
    actor.prepare(somewhere(actor) | turn | hand | {"thumb_out": rng(0, 0.1), "thumb_in": rng(0, 0.6)})
    actor.wait(rng(0.3, 1.5))
    actor.move(rng(0.2, 0.7), hand, advance=0.7)
    actor.annotations.append(pose_annotation(label, actor.now, held := rng(0.7, 2)))
    actor.wait(held)


def wave(actor: Actor) -> None:
    rng = actor.rng
    actor.prepare(somewhere(actor) | rng.pick(shapes.spread_open, shapes.flat)(rng) | shapes.facing_camera(rng))
    actor.wait(rng(-0.15, 0.6))
    period, side = rng.log(0.17, 0.9), rng.sign()
    seconds = max(period * rng(2, 5), rng(0.7, 1.2))
    swing = rng.weighted({"wrist": 5, "arm": 4, "twist": 2})
    sizes = {
        "x": rng(0.03, 0.12) * min(period / 0.5, 1) if swing == "arm" else rng(0, 0.025),
        "roll": rng(-8, 20) if swing == "twist" else rng.log(6, 38),
        "twist": rng(25, 70) if swing == "twist" else rng.about(10),
    }
    if swing == "twist":
        loose = shapes.shape(rng, (rng(0, 0.3),) * 4, rng(0, 20), rng(0.3, 1.2), rng(0, 0.8))
        actor.move(0.2, loose | {"twist": rng(15, 80), "pitch": rng(-5, 40)}, advance=0)
    actor.overlay(seconds, lambda t: {k: side * size * np.sin(2 * np.pi * t / period) for k, size in sizes.items()})
    actor.annotations.append(wave_annotation(actor.now, period, seconds - 0.1))
    actor.wait(seconds + rng(-0.1, 0.6))


def shake(actor: Actor) -> None:
    """Make a short, loose wave from the forearm, in which the hand flips between side-on and facing the camera."""
    rng = actor.rng
    loose = shapes.shape(rng, (rng(0, 0.33),) * 4, rng(0, 25), rng(0.3, 1.3), rng(0, 0.9))
    actor.prepare(somewhere(actor) | loose | bearing(rng.about(12), rng(-10, 50), 0, rng(20, 85)))
    actor.wait(rng(-0.25, 0.2))
    period, side = rng.log(0.17, 0.55), rng.sign()
    seconds, lag = max(period * rng(2, 4), rng(0.65, 1.1)), rng(0, 1.5)
    sizes = {"twist": rng(25, 70), "roll": rng(-10, 22), "x": rng(-0.005, 0.015)}
    flop, spread = rng(0, 18), rng(0, 0.5)

    def offsets(since: Floats) -> dict[str, Floats]:
        phase = side * (2 * np.pi * since / period + 0.6 * rng.drift(since, 1)[:, 0])
        trailing = {"knuckles": flop * np.sin(phase - side * lag), "spread": -spread * np.sin(phase)}
        return trailing | {name: size * np.sin(phase) for name, size in sizes.items()}

    actor.overlay(seconds, offsets, fade=0.1)
    actor.annotations.append(wave_annotation(actor.now, period, seconds))
    actor.wait(seconds + rng(-0.15, 0.3))


def circle(actor: Actor) -> None:
    rng, stage = actor.rng, actor.stage
    # The y axis points down, so a growing angle is clockwise for the camera and counterclockwise for the performer.
    label, way = rng.pick(("circle_counterclockwise", 1), ("circle_clockwise", -1))
    from_wrist = rng.chance(0.3)
    radius = rng(0.005, 0.04) if from_wrist else min(rng(0.06, 0.33), max(0.7 * min(stage.height, stage.width), 0.055))
    period, turns = rng(0.7, 1.5) + 2.5 * radius * rng(0, 1), rng.pick(rng(1, 1.25), rng(1, 3), rng(3, 8))
    first = rng.pick(-np.pi / 2, np.pi / 2, rng(-np.pi, np.pi))
    squash = rng.log(0.75, 1.35) ** 0.5
    lean = rng(0, 35) if rng.chance(0.7) and not from_wrist else 0
    cone = rng(18, 42) if from_wrist else 0  # Fingers that point at the camera go round this many degrees from it.

    def offsets(angle: Floats) -> dict[str, Floats]:
        return {
            "x": radius * squash * np.cos(angle),
            "y": radius / squash * np.sin(angle),
            "roll": lean * np.cos(angle),
            "yaw": cone * squash * np.cos(angle),
            "pitch": cone / squash * np.sin(angle),
        }

    hand = rng.pick(shapes.flat, shapes.spread_open, shapes.pointing, shapes.relaxed)(rng)
    hand = rng.pick(hand, shapes.one_finger(rng), shapes.two_fingers(rng)) if from_wrist else hand
    pitch = rng(45, 85) if from_wrist else rng(0, 60)
    centre = stage.at(rng(0.15, 0.65), rng(0.35, 0.7)) | bearing(rng(-30, 15), pitch, 0, rng(-15, 50))
    start = {name: centre[name] + float(offset) for name, offset in offsets(np.array(first)).items()}
    actor.prepare(centre | start | hand)
    actor.wait(rng(-0.15, 0.3))
    seconds = turns * period + 0.2
    speed = np.clip((SECONDS - actor.now) / 0.2, 0, 1) * np.clip((actor.now + seconds - SECONDS) / 0.2, 0, 1)
    turned = np.cumsum(speed * (1 + 0.15 * rng.drift(SECONDS, 0.8)[:, 0])) * (SECONDS[1] / period)
    actor.overlay(seconds, lambda t: dict(zip("xy", 0.12 * radius * rng.drift(t, 0.6, 2).T, strict=True)))
    # Later turns fire as the hand nears the top of the circle. By then the starting point has left the head's window,
    # but the top can always be recognised.
    to_top = (way * (-np.pi / 2 - first) / (2 * np.pi) - 0.12) % 1
    for count in [0.85, *(n + to_top for n in range(1, 9) if n + to_top > 1.5)]:
        if count < turned[-1]:
            at = float(SECONDS[np.searchsorted(turned, count)])
            times = at - 0.85 * period, at, at + 0.22 * period, 0.14 * period
            actor.annotations.append(Annotation(label, *times, shows_in_motion=radius > 0.12))
    actor.trace(seconds, lambda _: offsets(first + way * 2 * np.pi * turned))
    actor.wait(rng(-0.1, 0.4))
