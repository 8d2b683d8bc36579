import tempfile

import pytest

from binvqa.storage.node_files import open_shared, remove_unused


def test_a_file_is_written_once_and_goes_only_when_nobody_has_it_open(tmp_path, monkeypatch):
    def kept():
        return sorted(path.name for path in tmp_path.glob("*/*") if path.name != "lock")

    def cut_short(file):
        file.write(b"th")
        raise OSError

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    open_shared("first", lambda file: file.write(b"one")).close()
    with open_shared("first", pytest.fail) as first:
        open_shared("second", lambda file: file.write(b"two")).close()
        assert kept() == ["first", "second"]
        with pytest.raises(OSError):
            open_shared("third", cut_short)
        with open_shared("third", lambda file: file.write(b"three")) as third:
            assert (first.read(), third.read(), kept()) == (b"one", b"three", ["first", "third"])
    remove_unused()
    assert kept() == []
