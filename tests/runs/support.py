import os
import tarfile
from pathlib import Path

from tests.support import run_here

FORMAT_1, FORMAT_2 = (Path(__file__).parent / name for name in ("format1", "format2"))


def job(data, output, **settings):
    return run_here(data, output, **{"models": "prior,ngram", "seeds": 1} | settings)


def folder_of(finished):
    return Path(finished.folder.uri)


def unpack_stored(fixture, folder):
    with tarfile.open(fixture / "stored.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "output"


def unpack_format_1(folder):
    return unpack_stored(FORMAT_1, folder)


def put(file, content=b"mine"):
    """A user's file, last touched long ago."""
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
    os.utime(file, (0, 0))
    return file


def snapshot(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def damage(file):
    """Eight bytes in place, under the old modification time."""
    before = file.stat()
    with file.open("r+b") as opened:
        opened.seek(before.st_size // 2)
        opened.write(b"DAMAGED!")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
