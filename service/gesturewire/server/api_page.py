"""The `/docs` page: the HTTP routes and the WebSocket's messages as plain HTML, which needs no script or network."""

import json
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import Any

from gesturewire_client.protocol import STREAM_PATH, message_schema

_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8"><title>gesturewire API</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<style>
body { font: 16px/1.5 system-ui; max-width: 56rem; margin: auto; padding: 1rem }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; vertical-align: top; padding: .3rem .6rem .3rem 0; border-bottom: 1px solid #8884 }
td + td { overflow-wrap: anywhere }
</style>"""


def api_page(openapi: dict[str, Any], open_paths: set[str]) -> str:
    routes = (
        (f"{method.upper()} {path}", details.get("description", ""), "no" if path in open_paths else "yes")
        for path, methods in openapi["paths"].items()
        for method, details in methods.items()
    )
    parts = [
        _HEAD,
        f"<h1>gesturewire {escape(openapi['info']['version'])}</h1>",
        '<p>Machine-readable forms: <a href="openapi.json">OpenAPI</a> and <a href="v1/schema">JSON Schema</a>.</p>',
        "<h2>HTTP</h2><p>A token goes in the header <code>Authorization: Bearer TOKEN</code>.</p>",
        _table(("Route", "Answer", "Needs the token"), routes),
        f"<h2>WebSocket</h2><p>Connect to <code>{STREAM_PATH}</code> and send each JPEG, PNG or WebP frame as a binary "
        "message. Text messages are JSON: a client sends Start, Reset and End, and the server sends the others.</p>",
    ]
    for name, definition in message_schema()["$defs"].items():
        parts += [f"<h3>{escape(name)}</h3>", _table(("Field", "Type", "Default"), _fields(definition))]
    return "\n".join(parts)


def _fields(definition: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    for name, field in definition["properties"].items():
        required = name in definition.get("required", [])
        yield name, _type_name(field), "required" if required else json.dumps(field.get("default"))


def _type_name(field: dict[str, Any]) -> str:
    if "anyOf" in field:
        return " or ".join(map(_type_name, field["anyOf"]))
    if "enum" in field or "const" in field:
        return " or ".join(map(json.dumps, field.get("enum") or [field["const"]]))
    return str(field.get("type") or field["$ref"].rpartition("/")[2])


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    return "<table>" + row("th", headings) + "".join(row("td", cells) for cells in rows) + "</table>"
