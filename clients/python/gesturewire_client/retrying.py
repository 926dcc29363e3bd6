"""How long to wait before connecting again, to a camera or to a server."""

import random

STEADY_S = 5.0
"""A connection that ends sooner has failed too, even if it carried some frames."""
SHORTEST_WAIT_S = 0.1

_LONGEST_WAIT_S = 10.0


class Backoff:
    """Waits that double up to ten seconds, with jitter so that clients do not all return together."""

    def __init__(self) -> None:
        self._wait_s = SHORTEST_WAIT_S

    def after(self, worked_s: float) -> float:
        """The wait after a connection that worked for this long. A steady one starts the waits afresh."""
        wait_s = SHORTEST_WAIT_S if worked_s >= STEADY_S else self._wait_s
        self._wait_s = min(2 * wait_s, _LONGEST_WAIT_S)
        return max(wait_s * random.uniform(0.5, 1), SHORTEST_WAIT_S)
