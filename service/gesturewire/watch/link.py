"""Whether a camera, a server or an output is working. The log gets each change, and not each new attempt."""

import logging

log = logging.getLogger(__name__)


class Link:
    def __init__(self, camera: str, part: str) -> None:
        self.part, self._fields = part, {"camera": camera, "part": part}
        self.problem: str | None = None

    def fail(self, problem: str) -> None:
        if problem != self.problem:
            log.warning("%s", problem, extra=self._fields)
        self.problem = problem

    def work(self) -> None:
        if self.problem:
            log.info("Working again", extra=self._fields)
        self.problem = None
