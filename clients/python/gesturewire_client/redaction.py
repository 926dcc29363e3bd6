"""Names a source in messages without its secrets. Cameras put passwords in an address's user, path and query."""

import os
import re
from pathlib import Path

# An "@" after the host does not match: it may end a password that has a "/" in it, whose start would pass for the host.
_URL = re.compile(
    r"(?P<scheme>[a-z][a-z0-9+]*://) ([^/?\#]*@)? (?P<host>[\w.-]+|\[[0-9a-f:.]+\]) (?P<port>:\d{1,5})? ([/?\#][^@]*)?",
    re.IGNORECASE | re.VERBOSE,
)


def redact_url(url: str) -> str:
    """Return a URL's scheme, host and port, or none of it when they cannot be told from the rest."""
    match = _URL.fullmatch(url)
    return match.expand(r"\g<scheme>\g<host>\g<port>") if match else "the address"


def may_be_address(missing: Path) -> bool:
    """Return whether a path that does not exist may be a mistyped address, which no message may repeat."""
    if missing.is_absolute():
        return missing.anchor == "//" or any(part.endswith(":") for part in missing.parts[1:])
    starts_with_host = len(missing.parts) > 1 and not os.path.isdir(missing.parts[0])  # noqa: PTH112
    return starts_with_host or any(sign in str(missing) for sign in ":@?=&")
