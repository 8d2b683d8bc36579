"""The same promises on a folder and on S3."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from binvqa.errors import DataError, StorageError
from binvqa.storage import locate
from binvqa.storage.formats import from_json


@pytest.fixture(scope="module", params=["folder", pytest.param("s3", marks=pytest.mark.cluster)])
def root(request, tmp_path_factory):
    if request.param == "folder":
        return locate(tmp_path_factory.mktemp("storage"))
    return locate(f"{request.getfixturevalue('s3').uri}/é x")


def test_write_list_copy_delete(root):
    (root / "a/b c/é.txt").write(b"12345")
    (root / "a/copy.txt").copy_from(root / "a/b c/é.txt")
    (root / "ab").write(b"not below a")
    assert [(file.path, file.size) for file in (root / "a").files()] == [("b c/é.txt", 5), ("copy.txt", 5)]
    assert [file.path for file in (root / "a/copy.txt").files()] == [""]
    assert (root / "a").children() == ["b c", "copy.txt"]
    with (root / "a/copy.txt").open() as file:
        file.seek(-2, 2)
        assert file.read() == b"45"
    (root / "a/.hidden/x").write(b"")
    assert [file.path for file in (root / "a").contents()] == [".hidden/x", "b c/é.txt", "copy.txt"]
    (root / "a").remove([".hidden/x", "b c/é.txt", "copy.txt"])
    assert (root / "a").contents() == []
    assert (root / "ab").read() == b"not below a"
    with pytest.raises(StorageError, match=r"copy\.txt: no such file"):
        (root / "a/copy.txt").read()


def test_move_from_takes_over_a_local_file(root, tmp_path):
    (tmp_path / "local").write_bytes(b"whole")
    (root / "moved").move_from(tmp_path / "local")
    assert ((root / "moved").read(), list(tmp_path.iterdir())) == (b"whole", [])


def test_no_conditional_write_is_lost(root):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: (root / "count").update(lambda old: (old or b"") + b"x"), range(24)))
    assert (root / "count").read() == b"x" * 24


def test_create_keeps_the_first(root):
    for content in (b"first", b"second"):
        (root / "once").create(content)
    assert (root / "once").read() == b"first"


def test_other_schemes_are_refused():
    with pytest.raises(StorageError, match="neither a path nor an s3"):
        locate("gs://bucket/data")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_as_editors_save_it(encoding):
    assert from_json('{\r\n "a": "é"\r\n}'.encode(encoding), dict[str, str], "f") == {"a": "é"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b'{"a": ', "cut short"), (b"", "cut short"), (b"<html>", "an HTML page"), (b'{"a": "\xe9"}', "not UTF-8")],
)
def test_bad_json_is_named(content, cause):
    with pytest.raises(DataError, match=f"f.json: .*{cause}"):
        from_json(content, dict[str, str], "f.json")
