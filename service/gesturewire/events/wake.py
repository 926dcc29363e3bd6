"""Keeps track of who is awake: who has made the wake gesture, or used a control, within the last `awake_ms`."""

from collections.abc import Sequence
from dataclasses import dataclass

from gesturewire.events.detector import Event
from gesturewire.perception.observation import Person
from gesturewire_client.protocol import Attention

_GONE_MS = 1000.0  # In a crowd, someone can lose their place among those followed for a moment.


@dataclass(slots=True)
class _Awake:
    woke_ms: float
    active_ms: float
    seen_ms: float


class Wakefulness:
    def __init__(self, awake_ms: float) -> None:
        self._awake_ms = awake_ms
        self._people: dict[int, _Awake] = {}

    def __contains__(self, person: int) -> bool:
        return person in self._people

    def wake(self, event: Event) -> list[Attention]:
        """Wake the gesture's maker. If they are awake already, their time starts again and there is no message."""
        before, time_ms = self._people.get(event.person), event.time_ms
        # The head and the pose network can both report one pose, and it counts once.
        if not before or event.start_ms > before.woke_ms:
            self._people[event.person] = _Awake(time_ms, time_ms, time_ms)
        return [] if before else [Attention(person=event.person, awake=True, time_ms=time_ms)]

    def keep_awake(self, person: int, time_ms: float) -> None:
        if awake := self._people.get(person):
            awake.active_ms = time_ms

    def expire(self, time_ms: float, people: Sequence[Person]) -> list[Attention]:
        """Put to sleep those whose time is up, and those who have left."""
        messages, in_view, left = [], {person.id for person in people}, {person.former_id for person in people}
        for person, awake in list(self._people.items()):
            awake.seen_ms = time_ms if person in in_view else awake.seen_ms
            if person in left or time_ms - awake.active_ms >= self._awake_ms or time_ms - awake.seen_ms > _GONE_MS:
                del self._people[person]
                messages.append(Attention(person=person, awake=False, time_ms=time_ms))
        return messages
