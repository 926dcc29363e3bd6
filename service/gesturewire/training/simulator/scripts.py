"""Scripts what one person's two arms do in a clip: give commands among other movements, talk, or sign."""

from collections.abc import Callable
from dataclasses import replace

from gesturewire.models.hands.vocabulary import mirrored_label
from gesturewire.training.simulator import (
    arms,
    distractions,
    flicks,
    gestures,
    homing,
    signs,
    swipes,
    talk,
    two_hands,
    zooms,
)
from gesturewire.training.simulator.actor import SECONDS, Actor

Action = Callable[[Actor], None]

_GESTURES: dict[Action, float] = {
    swipes.sideways: 44,
    swipes.upwards: 14,
    swipes.downwards: 12,
    flicks.flick: 20,
    flicks.throw: 14,
    flicks.unfurl: 8,
    homing.flick_fingers: 6,
    homing.glide_palm: 3,
    homing.wake_and_swipe: 3,
    gestures.stop: 12,
    gestures.thumb_up: 5,
    gestures.thumb_down: 6,
    gestures.thumb_from_fist: 3,
    zooms.zoom: 10,
    zooms.pinch: 9,
    gestures.wave: 10,
    gestures.shake: 5,
    arms.wave: 4,
    gestures.circle: 11,
}
_LOOK_ALIKES: dict[Action, float] = {
    zooms.wake_and_close: 4,
    homing.show_and_withdraw: 1.5,
    homing.show_and_shift: 1.5,
    distractions.explain: 4,
    talk.phrase: 3,
    signs.word: 7,
    signs.count: 8,
    signs.show_count: 5,
    signs.touch_head: 5,
    signs.nearly_thumb: 4,
    signs.heart: 3,
    distractions.point: 7,
    distractions.point_and_close: 4,
    distractions.roll: 8,
    distractions.touch_self: 5,
    distractions.other_sign: 4,
    distractions.squeeze: 2,
    distractions.turn_over: 2,
    distractions.drum: 2,
    distractions.raise_loosely: 6,
    distractions.stray: 1.5,
    arms.reach_about: 3,
    two_hands.both_hands: 8,
    two_hands.rub_hands: 2,
    distractions.keep_still: 3,
}
_ACTIONS = _GESTURES | _LOOK_ALIKES
_DISTANT_ACTIONS = _ACTIONS | {arms.sweep: 22, arms.wave: 28, arms.reach_about: 35, arms.stretch: 10}
_CLOSE_UP_ACTIONS = _ACTIONS | {
    signs.count: 60,
    signs.show_count: 20,
    signs.heart: 14,
    gestures.thumb_up: 12,
    gestures.thumb_down: 12,
    gestures.thumb_from_fist: 10,
    flicks.flick: 45,
    flicks.throw: 20,
    flicks.unfurl: 50,
    zooms.zoom: 20,
    zooms.pinch: 15,
}
_TALK: dict[Action, float] = {
    talk.phrase: 10,
    talk.look_alike: 7,
    distractions.touch_self: 1,
    signs.touch_head: 1,
    distractions.keep_still: 1,
}


def command(actor: Actor, other: Actor, looks_away: bool) -> None:
    """Make gestures and look-alikes, mostly with the first arm. The second can be up, or take a turn."""
    rng, camera = actor.rng, actor.camera
    actions = _CLOSE_UP_ACTIONS if camera.close_up else _DISTANT_ACTIONS if camera.is_distant else _ACTIONS
    if looks_away:  # Someone who stands side-on is taken to mean only what they do with a raised hand.
        actor.keep_between(-0.6, 1)
    takes_turns = not (looks_away or camera.close_up) and rng.chance(0.12)
    if not takes_turns and not camera.close_up and rng.chance(0.12):
        other.now = -2
        other.prepare(other.rest_pose() | other.stage.at(rng(0.2, 0.7), rng(0.5, 1.3)))
    actor.wait(rng(0.1, 0.8))
    while actor.now < SECONDS[-1]:
        rng.weighted(actions)(actor)
        if not actor.resting and rng.chance(0.75):
            actor.lower()
            actor.wait(rng(0, 0.6))
        elif not actor.resting:
            actor.wait(rng(0.2, 0.6))
        if takes_turns and actor.now < SECONDS[-1]:
            _take_turn(other, actor)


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
    other.rng.pick(swipes.sideways, swipes.sideways, gestures.stop, gestures.thumb_up, zooms.zoom)(other)
    other.lower()
    actor.now = other.now
    actor.annotations += [replace(a, label=a.label and mirrored_label(a.label), arm=1) for a in other.annotations]
