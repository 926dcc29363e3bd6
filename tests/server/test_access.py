"""Host names, tokens in headers, and the pages that need neither."""

import mimetypes
import re
from urllib.parse import quote

import httpx
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from gesturewire.server.pages import add_pages
from gesturewire.server.settings import Settings
from support import Wire, serving, serving_in_process

KIOSK = "https://kiosk.example"
GUARDED = "/metrics", "/v1/models", "/v1/models/hands"


@pytest.mark.parametrize("host", ["rebound.example", "localhost.example:8000", "127.0.0.1.example", "a.local.example"])
def test_without_a_token_a_registrable_host_name_is_refused(server, host):
    answers = [server.get(path, headers={"Host": host}) for path in (*GUARDED, "/healthz")]
    assert [answer.status_code for answer in answers] == [403, 403, 403, 200]
    assert "--allow-origin" in answers[0].text


@pytest.mark.parametrize("host", ["localhost:1", "[::1]:8000", "192.168.1.9", "gesturewire:8000", "Pi.local"])
def test_addresses_and_local_names_are_accepted(server, host):
    assert [server.get(path, headers={"Host": host}).status_code for path in GUARDED] == [200] * 3


@pytest.fixture(scope="module")
def for_kiosk():
    with serving("--device", "cpu", "--allow-origin", KIOSK) as server:
        yield server


def test_an_allowed_origins_host_is_accepted(for_kiosk):
    statuses = [for_kiosk.get("/metrics", headers={"Host": f"{name}.example"}).status_code for name in ("kiosk", "x")]
    assert statuses == [200, 403]


def call_from_page(url, method, origin, **headers):
    """The status that a page of this origin can read, after its browser's preflight, or None."""
    asking = {"Access-Control-Request-Method": method, "Access-Control-Request-Headers": "authorization,content-type"}
    preflight = httpx.options(url, headers={"Origin": origin, **asking}, timeout=60)
    answer = httpx.request(method, url, headers={"Origin": origin, **headers}, timeout=60)
    readable = all(response.headers.get("access-control-allow-origin") == "*" for response in (preflight, answer))
    return answer.status_code if preflight.is_success and readable else None


@pytest.mark.parametrize(
    ("method", "path", "allowed", "stranger"),
    [
        ("GET", "/v1/models", 200, 403),
        ("GET", "/metrics", 200, 403),
        ("GET", "/readyz", 200, None),
        ("POST", "/v1/recognize", 400, 403),
        ("POST", "/v1/teach", 400, 403),
    ],
)
def test_an_allowed_page_can_use_every_route_and_any_other_is_told_why_not(for_kiosk, method, path, allowed, stranger):
    origins = KIOSK, "http://localhost:8080", "https://example.com", "null"
    statuses = [call_from_page(for_kiosk.url + path, method, origin) for origin in origins]
    assert statuses == [allowed, allowed, stranger, stranger]


def test_a_page_on_disk_is_refused_with_advice_that_can_be_followed(server):
    with Wire(server.port, origin="null") as wire:
        error = wire.read()
    assert error["code"] == "bad_origin"
    assert "http.server" in error["message"]
    assert "--allow-origin" not in error["message"]


def test_with_a_token_the_api_page_is_open_and_self_contained_and_any_token_fits_a_header(engine):
    token = "ключ+1%41"
    with (
        serving_in_process(engine, Settings(token)) as (_, port),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as server,
    ):
        page = server.get("/docs").text
        links = re.findall(r'(?:href|src)="([^"]*)"', page)
        assert [server.get(f"/{link}").status_code for link in links] == [200, 200]
        assert all(word in page for word in ("GET /v1/models", "POST /v1/recognize", "cooldown_ms", "SessionWarning"))
        headers = {"Authorization": f"Bearer {quote(token)}", "Host": "any.example"}
        assert server.get("/v1/models", headers=headers).status_code == 200
        assert server.get("/v1/models", headers={"Authorization": "Bearer %FF"}).status_code == 401
        models = f"http://127.0.0.1:{port}/v1/models"
        assert [call_from_page(models, "GET", KIOSK, **given) for given in (headers, {})] == [200, 401]


def test_scripts_keep_their_type_when_the_system_calls_them_plain_text(monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    assert mimetypes.guess_type("a.js")[0] == "text/plain"
    add_pages(app := FastAPI(), None)
    assert TestClient(app).get("/gesturewire.js").headers["content-type"].startswith("text/javascript")
