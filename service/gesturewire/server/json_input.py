"""Parses a client's long JSON, so that no text within the size limits can cost much memory or stall the cameras."""

import json
from collections.abc import Collection
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from gesturewire.errors import UserError
from gesturewire.teaching.steps import Steps
from gesturewire_client.protocol import describe_problems

Model = TypeVar("Model", bound=BaseModel)

MAX_VALUES = 1_000_000
MAX_ENTRIES = 1024
"""The most entries in one object or array. Validation would make an error of a kilobyte for each wrong one."""
MAX_KEY_LENGTH = 256
"""An error repeats the key, several times over."""


class TooManyValues(UserError):
    pass


def parse_json(model: type[Model], text: bytes) -> Steps[Model]:
    """Raise a `UserError` that says what is wrong, unless the text is a valid `model`."""
    # The time and the memory of parsing go by the number of values, and not of bytes.
    if sum(map(text.count, (b",", b"[", b"{"))) > MAX_VALUES:
        raise TooManyValues(f"The JSON has over {MAX_VALUES} values: send fewer takes or gestures, or shorter ones.")
    try:
        # A parser holds the GIL, and so stalls every camera, until it calls Python code such as this hook.
        fields = json.loads(text, object_hook=_with_landmarks_as_tuples)
    except (ValueError, RecursionError) as error:
        raise UserError(f"Invalid JSON: {error}") from None
    yield from _check_entries(fields)
    return validate(model, fields)


def validate(model: type[Model], fields: object, place: str = "") -> Model:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise UserError(place + describe_problems(error)) from None


def _with_landmarks_as_tuples(entries: dict[str, object]) -> dict[str, object]:
    """The garbage collector ignores tuples of numbers. Walking a request's lists would stall every camera for 0.1 s."""
    points = entries.get("landmarks")
    if isinstance(points, list) and all(isinstance(point, list) for point in points):
        entries["landmarks"] = tuple(map(tuple, points))
    return entries


def _check_entries(fields: object) -> Steps[None]:
    unchecked: list[Collection[object]] = [fields] if isinstance(fields, dict | list) else []
    while unchecked:
        yield
        container = unchecked.pop()
        if len(container) > MAX_ENTRIES:
            kind = "object" if isinstance(container, dict) else "array"
            raise UserError(f"An {kind} in the JSON has {len(container)} entries, over the limit of {MAX_ENTRIES}.")
        if isinstance(container, dict) and max(map(len, container), default=0) > MAX_KEY_LENGTH:
            raise UserError(f"A key in the JSON is over the limit of {MAX_KEY_LENGTH} characters.")
        entries = container.values() if isinstance(container, dict) else container
        unchecked += [entry for entry in entries if isinstance(entry, (dict, list, tuple))]
