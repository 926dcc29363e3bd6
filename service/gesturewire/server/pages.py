"""The demo, the browser library and its example: static files that need no token."""

from collections.abc import Callable
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse

# A wheel carries the files inside the package; an editable install reads them from the checkout.
_IN_WHEEL = Path(__file__).with_name("browser")
_FOLDER = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[3] / "clients" / "browser"

# A page on another origin cannot import a module without the first. The second keeps an upgrade from mixing versions.
_HEADERS = {"Access-Control-Allow-Origin": "*", "Cache-Control": "no-cache"}


def add_pages(app: FastAPI) -> set[str]:
    """Returns the paths that it added."""
    files = [*_FOLDER.glob("gesturewire.*"), *_FOLDER.glob("demo/*"), *_FOLDER.glob("examples/*")]
    pages = {f"/{file.relative_to(_FOLDER).as_posix()}": file for file in files}
    pages["/"] = pages.pop("/demo/index.html")
    for path, file in pages.items():
        app.get(path, include_in_schema=False)(_sender(file))
    return set(pages)


def _sender(file: Path) -> Callable[[], FileResponse]:
    return lambda: FileResponse(file, headers=_HEADERS)
