"""Large scratch files that all of a user's processes on one node share, so that each is fetched and kept once.

A process holds a shared lock on each file that it has open. Whoever makes a new file first removes those without one.
"""

import fcntl
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from binvqa.errors import StorageError

_LOCK, _PARTIAL = "lock", "partial"


def _folder() -> Path:
    return Path(tempfile.gettempdir()) / f"binvqa-shared-{os.getuid()}"


@contextmanager
def _alone() -> Iterator[Path]:
    folder = _folder()
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise StorageError(f"{folder} belongs to another user; set TMPDIR to a folder of your own")
    with (folder / _LOCK).open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield folder


def _remove_unlocked(folder: Path) -> None:
    for path in folder.iterdir():
        with suppress(BlockingIOError), path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            path.unlink()


def open_shared(key: str, write: Callable[[BinaryIO], None]) -> BinaryIO:
    """The file whose content `key` stands for. It stays for as long as it is open or mapped."""
    with _alone() as folder:
        if not (folder / key).exists():
            _remove_unlocked(folder)
            with (folder / _PARTIAL).open("wb") as partial:
                write(partial)
                os.fsync(partial)
            (folder / _PARTIAL).replace(folder / key)
        file = (folder / key).open("rb")
        fcntl.flock(file, fcntl.LOCK_SH)
    return file


def remove_unused() -> None:
    if os.access(_folder(), os.W_OK):
        with _alone() as folder:
            _remove_unlocked(folder)
