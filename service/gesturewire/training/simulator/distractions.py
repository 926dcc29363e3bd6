"""What hands do when nothing should fire."""

import numpy as np

from gesturewire.training.simulator import shapes
from gesturewire.training.simulator.actor import Actor
from gesturewire.training.simulator.gestures import somewhere
from gesturewire.training.simulator.shapes import bearing


def _fidget(actor: Actor, seconds: float, hertz: float, sizes: dict[str, float]) -> None:
    actor.overlay(seconds, lambda t: {k: size * actor.dice.drift(t, hertz)[:, 0] for k, size in sizes.items()}, 0.3)
    actor.wait(seconds)


def talk(actor: Actor) -> None:
    dice, began = actor.dice, actor.now
    for _ in range(dice.pick(1, 2, 3)):
        place = somewhere(actor) if actor.resting else {k: actor.pose[k] + dice.about(0.05) for k in "xy"}
        hand = dice.pick(shapes.relaxed, shapes.relaxed, shapes.flat, shapes.pointing, shapes.bunched)(dice)
        actor.prepare(place | hand | shapes.turned_away(dice))
        size = dice(0.2, 1)
        sizes = {"x": 0.022, "y": 0.028, "z": 0.02, "roll": 9, "pitch": 13, "twist": 16, "knuckles": 12}
        _fidget(actor, dice(0.3, 1.8), dice(0.6, 1.6), {name: size * amount for name, amount in sizes.items()})
    if dice.chance(0.5):
        actor.two_handed.append((began, actor.now))


def point(actor: Actor) -> None:
    """Steering an imaginary cursor."""
    dice = actor.dice
    if actor.resting or actor.pose["little"] < 0.5 or actor.pose["index"] > 0.3:
        turn = bearing(dice(-15, 45), dice(10, 65), dice(-10, 60), dice(-10, 70))
        actor.prepare(somewhere(actor) | shapes.pointing(dice) | turn)
    for _ in range(dice.pick(1, 1, 2, 3)):
        across, place = dice(-1, 1), somewhere(actor)
        aim = {axis: actor.pose[axis] + dice(0.1, 0.5) * (place[axis] - actor.pose[axis]) for axis in "xy"}
        turn = {"roll": 12 + 35 * across, "yaw": 15 + 50 * across, "pitch": dice(10, 75)}
        actor.move(dice(0.33, 0.9) + actor.distance_to(aim), aim | turn)
        actor.wait(dice(0, 0.5))


def roll(actor: Actor) -> None:
    """The forearm lies across the body and turns like a crank."""
    dice, stage = actor.dice, actor.stage
    radius = dice(0.04, 0.16)
    level = dice.pick(
        bearing(dice(-35, 10), 90, dice(45, 100), dice(-30, 60)), bearing(dice(55, 100), dice(0, 30), 0, dice(40, 190))
    )
    place = stage.at(0, dice(0.4, 1)) | {"x": dice(-0.22, -0.02), "elbow_out": dice(0.7, 1.6)}
    place["y"] -= dice(0.03, 0.1)
    actor.prepare(place | level | dice.pick(shapes.flat, shapes.flat, shapes.relaxed)(dice))
    actor.wait(dice(-0.2, 0.6))
    period, way, phase, began = dice(0.6, 2.2), dice.sign(), dice(0, 2 * np.pi), actor.now
    seconds, tilt, sideways, twist = period * dice(1, 3), dice(0, 30), dice.about(0.25), dice(0, 50)

    def crank(since: np.ndarray) -> dict[str, np.ndarray]:
        rise, reach = np.sin(2 * np.pi * since / period + phase), way * np.cos(2 * np.pi * since / period + phase)
        place = {"y": -radius * rise, "z": 0.7 * radius * reach, "x": sideways * radius * reach}
        return place | {"roll": -tilt * rise, "twist": twist * reach}

    actor.overlay(seconds, crank, fade=0.3 * period)
    actor.wait(seconds)
    if dice.chance(0.2):
        actor.two_handed.append((began, actor.now))


def touch_self(actor: Actor) -> None:
    """The face, the hair or the chest: scratching, drinking, leaning on a hand."""
    dice = actor.dice
    place = {"x": dice(-0.15, 0.03), "y": dice(-0.22, 0.04), "z": dice(-0.16, -0.04), "elbow_out": dice(0, 0.8)}
    turn = bearing(dice(-5, 60), dice(-25, 25), 0, dice(90, 190))
    if dice.chance(0.3):
        place, turn = place | {"y": dice(0.08, 0.25)}, turn | {"roll": dice(45, 100)}
    actor.prepare(place | turn | dice.pick(shapes.relaxed, shapes.flat, shapes.closed, shapes.pointing)(dice))
    size = dice(0, 0.02)
    _fidget(actor, dice(0.2, 2.5), dice(0.5, 2.5), {"x": size, "y": size, "knuckles": 600 * size})
    if dice.chance(0.3):  # and away again, palm up
        away = {"y": actor.pose["y"] + dice(0.04, 0.2), "z": actor.pose["z"] - dice(0.05, 0.2), "pitch": dice(40, 90)}
        actor.move(dice(0.4, 0.9), away | {"twist": dice(130, 190)})
        actor.wait(dice(0, 0.5))


def other_sign(actor: Actor) -> None:
    dice = actor.dice
    turn = shapes.facing_camera(dice) if dice.chance(0.65) else shapes.turned_away(dice)
    actor.prepare(somewhere(actor) | shapes.other_sign(dice) | turn)
    actor.wait(dice(0.4, 2.5))


def squeeze(actor: Actor) -> None:
    """Fingers that work while the hand is side-on or palm up."""
    dice = actor.dice
    turn = bearing(dice(-10, 30), dice(30, 95), dice(0, 60), dice(85, 180))
    actor.prepare(somewhere(actor) | shapes.relaxed(dice) | turn)
    for _ in range(dice.pick(1, 2, 3)):
        for hand in (shapes.closed, shapes.relaxed):
            actor.move(dice(0.15, 0.5), hand(dice))
            actor.wait(dice(0, 0.3))


def drum(actor: Actor) -> None:
    dice = actor.dice
    actor.prepare(somewhere(actor) | shapes.relaxed(dice) | bearing(dice(-10, 20), dice(10, 90), 0, dice(-10, 40)))
    _fidget(
        actor, dice(0.8, 2.5), dice(1.5, 3.5), dict.fromkeys(("index", "middle", "ring", "little"), dice(0.06, 0.2))
    )


def raise_loosely(actor: Actor) -> None:
    """Up and down again, reaching for the screen, or just staying up."""
    dice = actor.dice
    hand = dice.pick(shapes.relaxed, shapes.flat)(dice) | shapes.turned_away(dice)
    if dice.chance(0.15):
        hand = shapes.shape(dice, (dice(0.3, 0.6),) * 4, dice(5, 25)) | shapes.facing_camera(dice)
    actor.prepare(somewhere(actor) | hand)
    if dice.chance(0.3):
        actor.move(dice(0.4, 1), {"z": actor.pose["z"] - dice(0.05, 0.2)})
    actor.wait(dice(0, 1) ** 1.5 * 2.5)
    if dice.chance(0.7):
        actor.move(0.3, shapes.relaxed(dice), advance=0.5)


def stray(actor: Actor) -> None:
    """An open hand that moves too slowly to be a swipe."""
    dice = actor.dice
    actor.prepare(somewhere(actor) | shapes.flat(dice) | shapes.turned_away(dice))
    actor.wait(dice(0, 1))
    target = somewhere(actor)
    actor.move(0.8 + actor.distance_to(target) / dice(0.08, 0.17), target)


def keep_still(actor: Actor) -> None:
    if not actor.resting:
        actor.lower()
    _fidget(actor, actor.dice(1, 4), 0.8, {"x": 0.015, "y": 0.01, "pitch": 6})
