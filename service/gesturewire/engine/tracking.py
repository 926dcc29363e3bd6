"""How often the hand tracker's networks may run."""

from enum import StrEnum


class Tracking(StrEnum):
    AUTO = "auto"
    """Full, except for the live sessions of a busy server."""
    FULL = "full"
    ECONOMY = "economy"
