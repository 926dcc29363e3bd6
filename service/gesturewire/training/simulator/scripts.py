"""Scripts what one person's two arms do in a clip: give commands among other movements, talk, or sign."""

from collections.abc import Callable
from dataclasses import replace

from gesturewire.models.hands.vocabulary import mirrored_label
from gesturewire.training.simulator import distractions, gestures, homing, signs, swipes, talk, two_hands
from gesturewire.training.simulator.actor import SECONDS, Actor

Action = Callable[[Actor], None]

_ACTIONS: dict[Action, float] = {
    swipes.sideways: 30,
    swipes.throw: 9,
    swipes.upwards: 7,
    swipes.downwards: 7,
    homing.flick_fingers: 7,
    homing.glide_palm: 4,
    homing.wake_and_swipe: 4,
    gestures.stop: 11,
    gestures.thumb_up: 5,
    gestures.thumb_down: 5,
    gestures.zoom: 7,
    gestures.wave: 5,
    gestures.shake: 9,
    gestures.circle: 8,
    distractions.explain: 3,
    talk.phrase: 2,
    signs.word: 4,
    signs.count: 7,
    signs.touch_head: 4,
    signs.nearly_thumb: 3,
    distractions.point: 6,
    distractions.roll: 7,
    distractions.touch_self: 4,
    distractions.other_sign: 3,
    distractions.squeeze: 1.5,
    distractions.drum: 1,
    distractions.raise_loosely: 5,
    distractions.stray: 1.5,
    two_hands.both_hands: 7,
    distractions.keep_still: 3,
}
_CLOSE_UP_ACTIONS = _ACTIONS | {signs.count: 90, gestures.thumb_up: 15, gestures.thumb_down: 15, gestures.zoom: 15}
_CONFUSABLE: dict[Action, float] = {
    gestures.zoom: 6,
    gestures.wave: 2,
    swipes.sideways: 4,
    swipes.upwards: 2,
    swipes.downwards: 3,
    gestures.circle: 6,
    gestures.thumb_from_fist: 6,
    signs.word: 2,
    homing.wake_and_swipe: 3,
    homing.show_and_withdraw: 3,
    homing.show_and_shift: 3,
    two_hands.rub_hands: 4,
}
_TALK: dict[Action, float] = {
    talk.phrase: 10,
    talk.look_alike: 7,
    distractions.touch_self: 1,
    signs.touch_head: 1,
    distractions.keep_still: 1,
}


def command(actor: Actor, other: Actor, looks_away: bool, only: Action | None) -> None:
    """Make gestures and look-alikes, mostly with the first arm. The second can be up, or take a turn."""
    rng, actions = actor.rng, _CLOSE_UP_ACTIONS if actor.camera.close_up else _ACTIONS
    if looks_away:  # Someone who stands side-on is taken to mean only what they do with a raised hand.
        actor.keep_between(-0.6, 1)
    takes_turns = not (looks_away or actor.camera.close_up) and rng.chance(0.12)
    if not takes_turns and not actor.camera.close_up and rng.chance(0.12):
        other.now = -2
        other.prepare(other.rest_pose() | other.stage.at(rng(0.2, 0.7), rng(0.5, 1.3)))
    actor.wait(rng(0.1, 1))
    while actor.now < SECONDS[-1]:
        (only or rng.weighted(actions))(actor)
        if not actor.resting and rng.chance(0.75):
            actor.lower()
            actor.wait(rng(0.1, 1))
        elif not actor.resting:
            actor.wait(rng(0.2, 0.6))
        if takes_turns and actor.now < SECONDS[-1]:
            _take_turn(other, actor)


def be_confusable(actor: Actor) -> None:
    """Make one of the movements whose start is easily taken for another gesture."""
    actor.rng.weighted(_CONFUSABLE)(actor)


def converse(actor: Actor, other: Actor, highest: float) -> None:
    """Gesticulate, mostly no higher than this many face widths below the face."""
    rng = actor.rng
    for arm in (actor, other):
        arm.keep_between(highest, highest + rng(0.4, 1))
    for arm in (actor, other) if rng.chance(0.35) else (actor,):
        arm.wait(rng(-1.5, 1))
        while arm.now < SECONDS[-1]:
            rng.weighted(_TALK)(arm)
            if rng.chance(0.3):
                arm.lower()
                arm.wait(rng(0, 1))


def sign(actor: Actor, other: Actor) -> None:
    """Sign words. The second hand mirrors the first, rests, or is held up for the first to work against."""
    rng = actor.rng
    if rng.chance(0.25):
        other.wait(rng(0, 1))
        while other.now < SECONDS[-1]:
            signs.word(other)
    actor.wait(rng(0, 1))
    while actor.now < SECONDS[-1]:
        rng.weighted({signs.word: 6, signs.touch_head: 3, signs.nearly_thumb: 1})(actor)
        actor.wait(rng(0, 0.8) * actor.resting)


def _take_turn(other: Actor, actor: Actor) -> None:
    other.now, other.annotations = actor.now, []
    other.rng.pick(swipes.sideways, swipes.sideways, gestures.stop, gestures.thumb_up, gestures.zoom)(other)
    other.lower()
    actor.now = other.now
    actor.annotations += [replace(a, label=a.label and mirrored_label(a.label), arm=1) for a in other.annotations]
