"""Parses a client's long JSON, so that no text within the size limits can cost much memory."""

from codecs import BOM_UTF8
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from gesturewire.errors import UserError
from gesturewire_client.protocol import describe_problems

Model = TypeVar("Model", bound=BaseModel)

MAX_VALUES = 1_000_000
MAX_ENTRIES = 1024
"""The most entries in one object or array. Validation would make an error of a kilobyte for each wrong one."""

_MAX_MESSAGE_LENGTH = 500  # A message names the wrong keys, which can be of any length.


class TooManyValues(UserError):
    pass


def parse_json(model: type[Model], text: bytes) -> Model:
    """Raise a `UserError` that says what is wrong, unless the text is a valid `model`."""
    # The time and the memory of parsing go by the number of values, and not of bytes.
    if sum(map(text.count, (b",", b"[", b"{"))) > MAX_VALUES:
        raise TooManyValues(f"The JSON has over {MAX_VALUES} values: send fewer takes or gestures, or shorter ones.")
    try:
        fields = from_json(text.removeprefix(BOM_UTF8))
    except ValueError as error:
        raise UserError(f"Invalid JSON: {error}") from None
    _check_entries(fields)
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise UserError(describe_problems(error)[:_MAX_MESSAGE_LENGTH]) from None


def _check_entries(fields: object) -> None:
    unchecked = [fields] if isinstance(fields, dict | list) else []
    while unchecked:
        container = unchecked.pop()
        if len(container) > MAX_ENTRIES:
            kind = "object" if isinstance(container, dict) else "array"
            raise UserError(f"An {kind} in the JSON has {len(container)} entries, over the limit of {MAX_ENTRIES}.")
        entries = container.values() if isinstance(container, dict) else container
        unchecked += [entry for entry in entries if isinstance(entry, (dict, list))]
