"""Who is let in. These requests go to the app in this process, and not over a network."""

import socket

import pytest
from fastapi.testclient import TestClient
from PIL import Image

from binvqa.editor.app import create_app
from tests.editor.support import open_desk
from tests.support import call

TOKEN = "a secret; with ünusual&characters"
NAME = {"name": "editor"}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://127.0.0.1:8000"}, 200),
        ({"Origin": "http://127.0.0.1:8001"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Host": "other.example:8000", "Origin": "http://other.example:8000"}, 403),
        ({"Content-Type": "text/plain"}, 415),
    ],
)
def test_only_the_editors_own_page_may_post(client, headers, status):
    assert client.post("/api/edit/next", json=NAME, headers=headers).status_code == status


def test_a_large_request_is_refused(client):
    assert client.post("/api/edit/next", json={"name": "x" * 20_000}).status_code == 413


def test_with_a_token_every_path_needs_it(desk):
    client = TestClient(create_app(desk, TOKEN), "http://lab.example:8000")
    assert {client.get(path).status_code for path in ("/", "/?token=wrong", "/api/progress", "/art/x.png")} == {401}
    assert client.post("/api/edit/next", json=NAME).status_code == 401
    page = client.get("/", params={"token": TOKEN})
    assert (page.status_code, str(page.url)) == (200, "http://lab.example:8000/")
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    assert client.post("/api/edit/next", json=NAME).status_code == 200
    assert client.post("/api/edit/next", json=NAME, headers={"Origin": "http://other.example"}).status_code == 403


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--host", "0.0.0.0"], "needs a token"),
        (["--host", ""], "needs a token"),
        (["--token", "short"], "too easy to guess"),
        (["--run", "nowhere"], "no such folder"),
        (["--art", "nowhere"], "not the clipart"),
    ],
)
def test_an_editor_that_cannot_work_does_not_start(unbalanced, store, capsys, flags, message):
    assert message in call(capsys, "edit", "--data", unbalanced, "--store", store, "--port", 0, *flags)[0]
    assert not store.exists()


def test_a_port_that_is_taken(unbalanced, store, capsys):
    with socket.create_server(("127.0.0.1", 0)) as ours:
        message = call(capsys, "edit", "--data", unbalanced, "--store", store, "--port", ours.getsockname()[1])[0]
    assert "choose another --port" in message


def test_only_the_arts_pictures_are_served(source, store, tmp_path):
    for name in ("art/Park/BG1.png", "art/Living/BG1.png", "beside.png"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (7, 4)).save(tmp_path / name)
    client = TestClient(create_app(open_desk(source, store, art=tmp_path / "art")), "http://localhost")
    view = client.post("/api/edit/next", json=NAME).json()
    assert f'href="art/{"Park" if view["park"] else "Living"}/BG1.png"' in view["picture"]
    assert "The art lacks" in view["notice"]
    assert client.get("/art/Park/BG1.png").content == (tmp_path / "art/Park/BG1.png").read_bytes()
    assert client.get("/art/..%2Fbeside.png").status_code == 404
