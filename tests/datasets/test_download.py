import gzip
import io
import shutil
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from random import Random

import pytest

from binvqa.datasets import download
from binvqa.datasets.sources import official_urls
from binvqa.errors import BinvqaError
from binvqa.storage import locate
from tests.support import call


def archive(seed):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as opened:
        opened.writestr("content", Random(seed).randbytes(400_000))
    return file.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, fault = self.server, self.server.faults.pop(0) if self.server.faults else None
        if isinstance(fault, int):
            return self.send_error(fault)
        tag = f'"{hash(server.content)}"'
        resumes = "Range" in self.headers and self.headers["If-Range"] == tag
        body = server.content[int(self.headers["Range"][6:-1]) if resumes else 0 :]
        server.sent.append(len(body))
        self.send_response(206 if resumes else 200)
        self.send_header("ETag", tag)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:140_000] if fault == "cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(download, "FIRST_WAIT_SECONDS", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.content, running.faults, running.sent = archive(0), [], []
        running.url = f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield running
        running.shutdown()


def fetch(server, folder):
    download.fetch(f"{server.url}/a.zip", locate(folder / "a.zip"))


def test_it_retries_and_resumes_and_then_has_nothing_to_do(server, tmp_path):
    server.faults = [503, "cut", "cut"]
    for _ in range(2):
        fetch(server, tmp_path)
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"a.zip": server.content}
    assert len(server.sent) == 3
    assert server.sent[2] < server.sent[1] < server.sent[0]


@pytest.mark.parametrize("changed", [False, True])
def test_a_failure_leaves_no_file_under_the_final_name_and_the_next_run_goes_on(server, tmp_path, changed):
    server.faults = ["cut", 404]
    with pytest.raises(BinvqaError, match="404"):
        fetch(server, tmp_path)
    assert not (tmp_path / "a.zip").exists()
    server.content = archive(1) if changed else server.content
    fetch(server, tmp_path)
    assert (tmp_path / "a.zip").read_bytes() == server.content
    assert (server.sent[-1] == len(server.content)) == changed


def test_an_error_page_is_not_kept(server, tmp_path):
    server.content = b"<html>Sign in</html>"
    with pytest.raises(BinvqaError, match="not a whole archive"):
        fetch(server, tmp_path)
    assert not list(tmp_path.iterdir())


def test_the_command_fetches_what_the_generator_imitates(server, data, tmp_path, capsys):
    (tmp_path / "Questions_Val_abstract_v002.zip").write_bytes(server.content[:1000])  # cut by another tool
    assert call(capsys, "download", "abstract", tmp_path, "--mirror", server.url)[0] == 0
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {
        f.name: server.content for f in data.glob("*.zip")
    }
    assert len(official_urls("coco")) == 6


def test_generated_archives_are_neither_the_download_nor_replaced(server, data, tmp_path, capsys):
    shutil.copytree(data, tmp_path / "data")
    assert "generated data" in call(capsys, "download", "abstract", tmp_path / "data", "--mirror", server.url)[0]
    for file in data.glob("*.zip"):
        with pytest.raises(BinvqaError, match="generated data"):
            download.fetch(f"{server.url}/a.zip", locate(tmp_path / "data" / file.name))
        assert (tmp_path / "data" / file.name).read_bytes() == file.read_bytes()


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.zip", archive(0)), ("a.gz", gzip.compress(archive(0))), ("a.json", b'{"label": "true"}\n' * 99)],
    ids=["zip", "gzip", "JSON lines"],
)
def test_a_file_that_is_damaged_inside_is_fetched_again(server, tmp_path, name, content):
    server.content = content
    for damaged in (content[:1000] + b"\xff" * 8 + content[1008:], content[:1000], b""):
        (tmp_path / name).write_bytes(damaged)
        for _ in range(2):
            download.fetch(f"{server.url}/{name}", locate(tmp_path / name))
        assert (tmp_path / name).read_bytes() == content
    assert len(server.sent) == 3


@pytest.mark.parametrize("status", [403, 404])
def test_a_missing_file_is_not_called_resumable(server, tmp_path, status):
    server.faults = [status]
    with pytest.raises(BinvqaError, match=f"answers {status}, so trying again will not help"):
        fetch(server, tmp_path)
    assert not list(tmp_path.iterdir())
