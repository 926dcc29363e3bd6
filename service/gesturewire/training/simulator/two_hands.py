"""Movements that the other hand mirrors. None is a gesture, even where one hand alone would have made one."""

from gesturewire.training.simulator import gestures, shapes, swipes
from gesturewire.training.simulator.actor import Actor
from gesturewire.training.simulator.shapes import bearing


def both_hands(actor: Actor) -> None:
    dice, began, marks = actor.dice, actor.now, list(actor.marks)
    if actor.camera.distance > 1:
        dice.pick(_flail, _flail, _hold_together, gestures.circle, gestures.wave, swipes.sideways)(actor)
    else:
        dice.pick(_flail, _hold_together)(actor)
    actor.lower()
    actor.marks = marks
    actor.two_handed.append((began - 0.3, actor.now))


def _flail(actor: Actor) -> None:
    """Clapping, shrugging, stretching."""
    dice = actor.dice
    for _ in range(dice.pick(2, 3, 4, 5)):
        place = actor.stage.at(0, dice(0.2, 1)) | {"x": dice(max(actor.stage.left, -0.5), -0.04)}
        far = actor.camera.distance > 1 and dice.chance(0.5)
        turn = shapes.facing_camera(dice) | {"roll": dice(-80, 10)} if far else shapes.turned_away(dice)
        actor.move(dice(0.3, 0.9), place | turn | dice.pick(shapes.flat, shapes.relaxed, shapes.closed)(dice))
        actor.wait(dice(-0.1, 0.3))


def _hold_together(actor: Actor) -> None:
    """Palms together, or open like a book."""
    dice = actor.dice
    place = actor.stage.at(0, dice(0.3, 0.9)) | {"x": dice(-0.06, -0.02)}
    actor.prepare(place | shapes.flat(dice) | bearing(dice(-5, 25), dice(0, 45), 0, dice(65, 110)))
    for _ in range(dice.pick(1, 2, 3)):
        actor.wait(dice(0.2, 1.2))
        actor.move(dice(0.3, 0.8), {"twist": dice(70, 170), "roll": dice(-15, 20)})
