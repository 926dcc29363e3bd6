"""Errors that the user can fix, and their messages."""

from collections.abc import Sequence

_MOST_NAMED = 20


class UserError(Exception):
    """An error whose message tells the user what to change, and is shown without a traceback."""


def describe_os_error(error: OSError) -> str:
    """The file, if the error names one, and the system's own words for what went wrong."""
    reason = error.strerror or str(error) or type(error).__name__
    return f"{error.filename}: {reason}" if error.filename else reason


def name_all(what: str, problems: Sequence[str]) -> None:
    """Raise one `UserError` that lists the problems, if there are any, so that they can be fixed in one go."""
    if problems:
        more = [f"and {len(problems) - _MOST_NAMED} more"] if len(problems) > _MOST_NAMED else []
        raise UserError("\n  ".join([f"Some {what}:", *problems[:_MOST_NAMED], *more]))
