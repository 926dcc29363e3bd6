"""Checks a gesture by leave-one-out: each take is played through the engine, with only the other takes taught."""

from collections.abc import Sequence
from functools import partial
from itertools import compress

import numpy as np

from gesturewire.engine.engine import Engine
from gesturewire.events.candidates import Event
from gesturewire.teaching.distances import distances_from, examples_in
from gesturewire.teaching.drafts import Draft
from gesturewire.teaching.references import references
from gesturewire.teaching.report import GestureReport, TakeReport, TakeStatus
from gesturewire.teaching.steps import Steps, map_in_steps
from gesturewire_client.taught import TaughtGesture

_RECOGNISED_SHARE = 0.6
_CONFUSED_SHARE = 1 / 3
_CLEAR_MARGIN = 1.15  # Another gesture's take must be this many times as far from the new one as from its own kind.


def check(
    engine: Engine, draft: Draft, others: Sequence[TaughtGesture]
) -> Steps[tuple[GestureReport, TaughtGesture | None]]:
    """The report, and the gesture if it works. Takes that were not recognised are left out of it."""
    fired = {}
    if len(draft.templates) > 1:
        for name in draft.templates:
            fired[name] = yield from _fired(engine, draft, name, others)
    rivals = {gesture.label for gesture in [*engine.taught, *others]} - {draft.label}
    takes = [TakeReport.of(name, _status(draft, name, fired.get(name), rivals)) for name in draft.takes]
    good = [take.name for take in takes if take.status == "recognised"]
    gesture = draft.gesture(good or list(draft.templates)) if fired else None
    alike, built_in = (yield from _lookalikes(engine, gesture, draft.needed_distance, others)) if gesture else ([], [])
    beside = [label for labels in fired.values() for label in sorted(labels - {draft.label})]
    confused_with = list(dict.fromkeys([*alike, *beside, *built_in]))

    enough = len(good) >= max(2, _RECOGNISED_SHARE * len(fired))
    tally = f"{len(good)} of {len(takes)} takes were recognised from the others"
    if not gesture:
        problem = f"It needs two takes that show the gesture, and has {len(draft.templates)}."
    elif clashes := alike or ([] if enough else [label for label in confused_with if label in rivals]):
        problem = f"It is too like {', '.join(clashes)}. Choose another hand shape or movement."
    elif draft.is_too_tight or (draft.is_everyday and not enough):
        usual = f"{', '.join(built_in)} and everyday movement" if built_in else "everyday movement"
        problem = f"It is too like {usual}. Make it more unusual, and the same way each time."
    else:
        problem = "" if enough else f"Only {tally}. Record the others again."
    warning = f" It may be confused with {', '.join(confused_with)}." if confused_with else ""
    report = GestureReport(
        label=draft.label,
        kind=draft.kind,
        works=not problem,
        message=problem or f"{tally}.{warning}",
        takes=takes,
        confused_with=confused_with,
    )
    return report, None if problem else gesture


def _fired(engine: Engine, draft: Draft, name: str, others: Sequence[TaughtGesture]) -> Steps[set[str]]:
    take, gesture = draft.takes[name], draft.gesture([other for other in draft.templates if other != name])
    assert take
    # The others get no more templates than this one is left with, or they would have the advantage.
    level = [other.model_copy(update={"templates": other.templates[: len(gesture.templates)]}) for other in others]
    stream = engine.stream(taught=[*level, gesture])
    events: list[Event] = []
    for time_ms, seen in take.recording:
        events += stream.push(seen, time_ms).gestures
        yield
    return {event.label for event in events + stream.flush()}


def _status(draft: Draft, name: str, fired: set[str] | None, rivals: set[str]) -> TakeStatus:
    if not draft.takes[name]:
        return "no_hand"
    if name not in draft.templates:
        return "no_movement" if draft.kind == "motion" else "no_pose"
    if fired is None:
        return "unchecked"
    if fired & rivals:
        return "confused"
    return "recognised" if draft.label in fired else "missed"


def _lookalikes(
    engine: Engine, gesture: TaughtGesture, max_distance: float, others: Sequence[TaughtGesture]
) -> Steps[tuple[list[str], list[str]]]:
    """The labels of the taught gestures that this one would take over, and of the built-in ones that it covers."""
    taken_over = yield from map_in_steps(partial(_takes_over, gesture), others)
    covered = yield from map_in_steps(partial(_covers, gesture, max_distance), engine.spec.gesture_labels)
    return [other.label for other in compress(others, taken_over)], list(compress(engine.spec.gesture_labels, covered))


def _covers(gesture: TaughtGesture, max_distance: float, built_in: str) -> bool:
    """True when simulated performances of a built-in gesture are often as near to this one as its own takes."""
    examples = references().get(built_in)
    if not examples:
        return False
    return bool(np.mean(distances_from(gesture, examples).min(axis=1) < max_distance) >= _CONFUSED_SHARE)


def _takes_over(gesture: TaughtGesture, other: TaughtGesture) -> bool:
    """True when most of another gesture's takes are about as near to this one as they are to each other."""
    examples = examples_in(other)
    own = distances_from(other, examples)
    np.fill_diagonal(own, np.inf)
    reach = np.minimum(_CLEAR_MARGIN * own.min(axis=1), gesture.max_distance)
    return bool(np.mean(distances_from(gesture, examples).min(axis=1) < reach) > 0.5)
