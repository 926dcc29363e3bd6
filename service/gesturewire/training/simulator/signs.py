"""Deliberate hand signs that are not commands: counting on the fingers, and made-up words of sign language."""

from gesturewire.training.annotations import stroke_annotation
from gesturewire.training.simulator import shapes
from gesturewire.training.simulator.actor import Actor
from gesturewire.training.simulator.distractions import fidget, oscillate
from gesturewire.training.simulator.gestures import somewhere
from gesturewire.training.simulator.shapes import bearing
from gesturewire.training.simulator.skeleton import Pose


def count(actor: Actor) -> None:
    """Open a fist to a number of fingers. Only all five are `zoom_in`."""
    rng = actor.rng
    actor.prepare(somewhere(actor) | shapes.fist(rng) | shapes.facing_camera(rng))
    for _ in range(rng.pick(1, 1, 2)):
        actor.wait(rng(0.15, 1.2))
        number, seconds = rng.weighted({1: 2, 2: 3, 3: 5, 4: 2, 5: 4}), rng.log(0.15, 0.8)
        if number == 5:
            actor.annotations.append(stroke_annotation("zoom_in", actor.now, seconds))
        actor.move(seconds, shapes.spread_open(rng) if number == 5 else shapes.counting(rng, number))
        actor.wait(rng(0.5, 2))
        if rng.chance(0.5):
            return
        actor.move(rng(0.2, 0.6), shapes.fist(rng))
    actor.wait(rng(0, 0.6))


def show_count(actor: Actor) -> None:
    """Raise a hand that already shows a number, and then close it or put it down."""
    rng = actor.rng
    actor.prepare(somewhere(actor) | shapes.counting(rng, rng.pick(1, 2, 3, 4)) | shapes.facing_camera(rng))
    actor.wait(rng(0.2, 1.3))
    if rng.chance(0.5):
        actor.move(rng(0.2, 0.6), shapes.fist(rng))
        actor.wait(rng(0.2, 1))
    else:
        actor.lower()


def touch_head(actor: Actor) -> None:
    """Hold a hand of any shape against the temple, the cheek or the chin, as in a salute or in leaning on a fist."""
    rng, began = actor.rng, actor.now
    temple = {"x": rng(-0.24, -0.13), "y": rng(-0.32, -0.16), "elbow_out": rng(0.8, 1.6)}
    temple |= bearing(rng(35, 125), rng(-15, 30), 0, rng(-70, 130))
    cheek = {"x": rng(-0.14, -0.07), "y": rng(-0.12, 0)} | bearing(rng(-10, 40), rng(-15, 40), 0, rng(50, 190))
    chin = {"x": rng(-0.12, -0.02), "y": rng(-0.04, 0.08)} | bearing(rng(0, 90), rng(-10, 50), 0, rng(70, 190))
    hand = rng.pick(shapes.closed, shapes.closed, shapes.flat, shapes.pointing, shapes.relaxed, shapes.other_sign)(rng)
    hand |= {"thumb_out": rng(0, 0.8), "thumb_in": 0} if rng.chance(0.5) else {}
    actor.prepare(rng.pick(temple, cheek, chin) | hand | {"z": rng(-0.13, -0.03)})
    size = rng(0, 0.015)
    fidget(actor, rng(0.4, 2), rng(0.5, 2.5), {"x": size, "y": size, "twist": 900 * size})
    if rng.chance(0.2):
        actor.two_handed.append((began - 0.4, actor.now))


def nearly_thumb(actor: Actor) -> None:
    """Hold a hand as for a thumb up or down, but with the thumb in, or with other fingers out too."""
    rng = actor.rng
    turn = bearing(rng.about(20), rng(45, 120), rng(-60, 90), rng.pick(rng(60, 120), rng(-120, -40), rng(-40, 60)))
    tucked = shapes.shape(rng, (rng(0.65, 1.05),) * 4, thumb=rng(-0.8, 0.15))
    hand = rng.pick(tucked, tucked, shapes.bunched(rng), shapes.pointing(rng), shapes.two_fingers(rng))
    actor.prepare(somewhere(actor) | hand | turn | {"elbow_out": rng(0, 1.3)})
    actor.wait(rng(0.4, 1.8))


def heart(actor: Actor) -> None:
    """Hold up a finger heart, whose thumb points up as for `thumb_up`."""
    rng = actor.rng
    actor.prepare(somewhere(actor) | shapes.finger_heart(rng) | shapes.heart_turn(rng))
    actor.wait(rng(0.6, 2.5))


def word(actor: Actor) -> None:
    """Sign at the face, the chest or in front of it, with short movements that follow each other without a rest."""
    rng, began, both = actor.rng, actor.now, actor.rng.chance(0.5)
    at_face = {"x": rng(-0.16, -0.02), "y": rng(-0.2, 0.03), "z": rng(-0.16, -0.07)}
    at_chest = {"x": rng(-0.22, -0.04), "y": rng(0.05, 0.25), "z": rng(-0.3, -0.1)}
    place = rng.pick(at_face, at_chest, at_chest) | {"elbow_out": rng(0, 0.9)}
    actor.move(rng(0.3, 0.7), place | _sign_shape(actor, both), advance=rng(0.85, 1.2))
    actor.resting = False
    for _ in range(rng.pick(1, 1, 2, 3)):
        reach = 0.08 if both else 0.04
        step = {"x": rng.about(reach), "y": rng.about(reach), "z": rng.about(0.07)}
        if rng.chance(0.5):
            step |= {rng.pick("pitch", "twist", "roll", "knuckles"): rng.about(25)}
            period = rng(0.25, 0.6)
            oscillate(actor, step, period, period * rng.pick(1, 2, 2, 3))
        else:
            reshaped = _sign_shape(actor, both) if rng.chance(0.6) else {}
            actor.move(rng(0.2, 0.6), {axis: actor.pose[axis] + way for axis, way in step.items()} | reshaped)
        actor.wait(rng(0, 0.35))
    if both:
        actor.two_handed.append((began - 0.2, actor.now + 0.3))
    if both or rng.chance(0.7):
        actor.lower()


def _sign_shape(actor: Actor, both: bool) -> Pose:
    """Any shape and turn, except that a single open palm does not face the camera."""
    rng = actor.rng
    any_turn = bearing(rng(-20, 90), rng(-20, 100), rng(-20, 70), rng(-20, 190))
    if rng.chance(0.45):
        hand = rng.pick(shapes.flat, shapes.flat, shapes.spread_open, shapes.relaxed)(rng)
        return hand | (rng.pick(any_turn, shapes.facing_camera(rng)) if both else shapes.turned_away(rng))
    hand = rng.pick(shapes.other_sign, shapes.other_sign, shapes.pointing, shapes.closed)(rng)
    return (shapes.thumb_out(rng) if both and rng.chance(0.15) else hand) | any_turn
