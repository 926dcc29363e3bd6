"""The options of `start` where they arrive as text: in a camera file, or in a URL's query."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, ConfigDict

from gesturewire_client.protocol import Start


def _whole_number(value: object) -> object:
    return int(value) if isinstance(value, str) and value.isdecimal() else value


class TextOptions(Start):
    model_config = ConfigDict(strict=False)

    rotation: Annotated[Literal[0, 90, 180, 270], BeforeValidator(_whole_number)] = 0

    def to_start(self) -> Start:
        """The protocol's own message, without any fields that a subclass adds."""
        return Start.model_validate({name: getattr(self, name) for name in Start.model_fields})
