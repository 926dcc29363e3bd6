"""Structured logging, as text or as JSON. Lines about a socket include its session's id."""

import json
import logging
from contextvars import ContextVar
from datetime import UTC, datetime
from enum import StrEnum

session_id: ContextVar[str] = ContextVar("session_id", default="")

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message", "websocket"}


class LogFormat(StrEnum):
    TEXT = "text"
    JSON = "json"


class _Formatter(logging.Formatter):
    def __init__(self, style: LogFormat) -> None:
        super().__init__()
        self._as_json = style is LogFormat.JSON

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        fields = {"session": session} if (session := session_id.get()) else {}
        fields |= {name: value for name, value in vars(record).items() if name not in _STANDARD}
        trace = {"exception": self.formatException(record.exc_info)} if record.exc_info else {}
        if self._as_json:
            line = {"time": time, "level": record.levelname, "message": record.getMessage()}
            return json.dumps(line | fields | trace, default=str)
        pairs = (f"{name}={json.dumps(value, default=str)}" for name, value in fields.items())
        return "\n".join([" ".join([time, record.levelname, record.getMessage(), *pairs]), *trace.values()])


def start_logging(style: LogFormat = LogFormat.TEXT) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(style))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("gesturewire").setLevel(logging.INFO)
