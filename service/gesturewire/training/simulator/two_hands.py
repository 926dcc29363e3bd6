"""Two-handed movements, in which one hand mirrors the other. None is a gesture, even if it would be with one hand."""

from gesturewire.training.simulator import gestures, shapes, swipes
from gesturewire.training.simulator.actor import Actor
from gesturewire.training.simulator.shapes import bearing


def both_hands(actor: Actor) -> None:
    rng, began, annotations = actor.rng, actor.now, list(actor.annotations)
    if actor.camera.distance > 0.7:
        rng.pick(_flail, _flail, _hold_together, gestures.circle, gestures.wave, swipes.sideways, gestures.zoom)(actor)
    else:
        rng.pick(_flail, _hold_together)(actor)
    actor.lower()
    actor.annotations = annotations
    actor.two_handed.append((began - 0.3, actor.now))


def _flail(actor: Actor) -> None:
    """Move the arms about, as in clapping, shrugging or stretching."""
    rng = actor.rng
    for _ in range(rng.pick(2, 3, 4, 5)):
        place = actor.stage.at(0, rng(0.2, 1)) | {"x": rng(max(actor.stage.left, -0.5), -0.04)}
        far = actor.camera.distance > 1 and rng.chance(0.5)
        turn = shapes.facing_camera(rng) | {"roll": rng(-80, 10)} if far else shapes.turned_away(rng)
        actor.move(rng(0.3, 0.9), place | turn | rng.pick(shapes.flat, shapes.relaxed, shapes.closed)(rng))
        actor.wait(rng(-0.1, 0.3))


def _hold_together(actor: Actor) -> None:
    """Hold the palms together, or open like a book."""
    rng = actor.rng
    place = actor.stage.at(0, rng(0.3, 0.9)) | {"x": rng(-0.06, -0.02)}
    actor.prepare(place | shapes.flat(rng) | bearing(rng(-5, 25), rng(0, 45), 0, rng(65, 110)))
    for _ in range(rng.pick(1, 2, 3)):
        actor.wait(rng(0.2, 1.2))
        actor.move(rng(0.3, 0.8), {"twist": rng(70, 170), "roll": rng(-15, 20)})
