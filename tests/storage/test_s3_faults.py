"""S3's passing errors are outlasted, and the others are named."""

import io
import os
import time
import zipfile
from collections import Counter

import pytest

from binvqa.datasets.entries import list_entries, readers
from binvqa.datasets.problems import Problems
from binvqa.errors import StorageError
from binvqa.storage import bucket, locate
from tests.storage.flaky import InstanceRole, Proxy, serving, times

pytestmark = pytest.mark.cluster
PASSING = [(400, "RequestTimeout"), (400, "ExpiredToken"), (503, "SlowDown"), (500, "InternalError")]


@pytest.fixture
def proxy(s3, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _: None)
    with serving(Proxy, s3.endpoint.removeprefix("http://")) as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL_S3", server.url)
        bucket._client.cache_clear()
        yield server
    bucket._client.cache_clear()


@pytest.fixture
def root(s3, proxy, tmp_path):
    return locate(f"{s3.uri}/{tmp_path.name}")


@pytest.mark.parametrize("fault", [*PASSING, "no answer", "cut short"], ids=str)
def test_every_request_outlasts_a_passing_fault(root, proxy, tmp_path, fault):
    def despite_it(work, *arguments):
        proxy.fault = times(bucket.ATTEMPTS + 1, fault)  # more often than botocore tries
        return work(*arguments)

    (tmp_path / "local").write_bytes(b"moved")
    despite_it((root / "a").move_from, tmp_path / "local")
    despite_it((root / "b").copy_from, root / "a")
    despite_it((root / "c").write, b"written")
    despite_it((root / "c").update, lambda old: old + b"!")
    despite_it((root / "a").delete)
    assert [file.path for file in despite_it(root.files)] == despite_it(root.children) == ["b", "c"]
    assert despite_it((root / "c").read) == b"written!"
    with (root / "b").open() as file:
        assert despite_it(file.read) == b"moved"


def test_a_large_upload_ends_though_every_part_fails_once(root, proxy, tmp_path):
    seen, content = Counter(), os.urandom(17 * 2**20)

    def fault(request):
        seen[request.path] += 1
        return (503, "SlowDown") if seen[request.path] == 1 else None

    (tmp_path / "large").write_bytes(content)
    proxy.fault = fault
    (root / "large").move_from(tmp_path / "large")
    assert [count for path, count in seen.items() if "partNumber" in path] == [2, 2, 2]
    assert (root / "large").read() == content


def test_an_update_whose_answer_is_lost_is_made_once(root, proxy):
    (root / "votes").write(b"")
    once = times(1, "no answer")
    proxy.fault = lambda request: once(request) if request.command == "PUT" else None
    (root / "votes").update(lambda old: old + b"x")
    assert (root / "votes").read() == b"x"


def test_patience_runs_from_the_first_failure_and_runs_out(root, proxy, monkeypatch):
    clock = [0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])

    def fault(_):
        clock[0] += bucket.OUTAGE_SECONDS / 2
        return 503, "SlowDown"

    proxy.fault, proxy.requests = fault, []
    with pytest.raises(StorageError, match="SlowDown"):
        (root / "a").write(b"")
    assert len(proxy.requests) == 2 * bucket.ATTEMPTS


def test_a_refused_upload_is_explained_at_once_and_loses_nothing(root, proxy, tmp_path):
    (tmp_path / "local").write_bytes(b"kept")
    proxy.fault, proxy.requests = lambda _: (403, "AccessDenied"), []
    with pytest.raises(StorageError, match="check AWS_ACCESS_KEY_ID"):
        (root / "a").move_from(tmp_path / "local")
    assert (len(proxy.requests), (tmp_path / "local").read_bytes()) == (1, b"kept")


def test_a_store_that_refuses_checksums_works_as_the_message_says(root, proxy, tmp_path, monkeypatch):
    def fault(request):
        has_checksum = request.command != "GET" and any("checksum" in name.lower() for name in request.headers)
        return (501, "NotImplemented") if has_checksum else None

    proxy.fault = fault
    (tmp_path / "local").write_bytes(bytes(9 * 2**20))
    with pytest.raises(StorageError, match="AWS_REQUEST_CHECKSUM_CALCULATION=when_required"):
        (root / "a").move_from(tmp_path / "local")
    monkeypatch.setenv("AWS_REQUEST_CHECKSUM_CALCULATION", "when_required")
    bucket._client.cache_clear()
    (root / "a").move_from(tmp_path / "local")
    (root / "b").create(b"x")
    proxy.fault = lambda _: None
    assert [file.size for file in root.files()] == [9 * 2**20, 1]


def test_a_failed_lookup_of_the_instance_role_is_repeated(s3, root, monkeypatch, tmp_path):
    with serving(InstanceRole) as role:
        monkeypatch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", role.url)
        monkeypatch.setenv("HOME", str(tmp_path))
        for name in ("AWS_EC2_METADATA_DISABLED", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            monkeypatch.delenv(name)
        bucket._client.cache_clear()
        role.fault = times(4, True)
        (root / "a").write(b"signed")
        assert (root / "a").read() == b"signed"


def test_members_cost_few_requests_in_order_and_small_ones_out_of_order(root, proxy):
    contents, archive = [os.urandom(150_000) for _ in range(60)], io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        for number, content in enumerate(contents):
            packed.writestr(f"{number}.jpg", content)
    (root / "photos.zip").write(archive.getvalue())
    entries = list_entries(root, Problems())

    def fetched(chosen):
        ranges = []
        proxy.fault = lambda request: ranges.append(request.headers["Range"])
        assert [read() for read in readers(entries[chosen])] == contents[chosen]
        return [1 + int(end) - int(start) for start, end in (text[6:].split("-") for text in ranges if text)]

    assert len(fetched(slice(None))) <= 7
    assert sum(fetched(slice(None, None, 7))) < 2 * sum(map(len, contents[::7]))
