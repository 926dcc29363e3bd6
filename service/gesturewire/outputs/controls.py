"""The stages after the detector, which a client asks for in `start`."""

from collections.abc import Collection, Sequence

from gesturewire.outputs.detector import Event
from gesturewire.outputs.wake import Wakefulness
from gesturewire.perception.observation import Person
from gesturewire_client.pairing import OpenControls
from gesturewire_client.protocol import Control, Start


class Controls:
    def __init__(self, options: Start, reported: Collection[str]) -> None:
        self._options, self._reported, self._open = options, reported, OpenControls()
        self._awake = Wakefulness(options.awake_ms)

    def update(
        self, time_ms: float, people: Sequence[Person], events: Sequence[Event]
    ) -> tuple[list[Event], list[Control]]:
        """The gestures to report out of the detector's events, and the control messages that go before them."""
        wake, gestures = self._options.wake, []
        messages: list[Control] = [*self._awake.expire(time_ms, [person.id for person in people])]
        for event in events:
            if event.label == wake:
                messages += self._awake.wake(event.person, time_ms)
            elif event.label in self._reported and (not wake or event.person in self._awake):
                self._awake.keep_awake(event.person, time_ms)
                gestures.append(event)
        for message in messages:
            self._open.note(message)
        return gestures, messages

    def close(self, time_ms: float) -> list[Control]:
        """Forget everyone, and return the messages that end whatever is open."""
        self._awake = Wakefulness(self._options.awake_ms)
        return self._open.close(time_ms)
