"""Locations on a local or mounted file system."""

import fcntl
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Self

from binvqa.errors import StorageError
from binvqa.storage.location import Listed, Location

_LOCK = ".lock"
_ABSENT = (FileNotFoundError, NotADirectoryError)


class Folder(Location):
    @property
    def path(self) -> Path:
        return Path(self.uri)

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StorageError(f"{self}: cannot {action}: {error.strerror or error}") from error

    @contextmanager
    def _replacing(self) -> Iterator[Path]:
        """A temporary name beside this file, which takes its place if all goes well."""
        temporary = self.path.with_name(f".{uuid.uuid4().hex}.tmp")
        with self._explained("write"):
            try:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                yield temporary
                temporary.replace(self.path)
            finally:
                with suppress(OSError):
                    temporary.unlink()

    def read_if_present(self) -> bytes | None:
        with self._explained("read"), suppress(*_ABSENT):
            return self.path.read_bytes()
        return None

    def open(self) -> BinaryIO:
        with self._explained("read"):
            return self.path.open("rb")

    def write(self, data: bytes) -> None:
        with self._replacing() as temporary, temporary.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())

    def update(self, change: Callable[[bytes | None], bytes | None]) -> None:
        with self._explained("write"):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            # The kernel drops this lock when its process dies, so none is ever left behind.
            with (self.path.parent / _LOCK).open("a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if (data := change(self.read_if_present())) is not None:
                    self.write(data)

    def move_from(self, path: Path) -> None:
        with self._replacing() as temporary:
            shutil.move(path, temporary)

    def copy_from(self, source: Self) -> None:
        with self._replacing() as temporary:
            shutil.copyfile(source.path, temporary)

    def files(self) -> list[Listed]:
        with self._explained("list"):
            if self.path.is_file():
                return [_listed("", self.path.stat())]
            return sorted(_walk(self.uri, "", set()))

    def contents(self) -> list[Listed]:
        with self._explained("list"):
            return sorted(_walk_without_links(self.uri, ""))

    @property
    def link_target(self) -> str:
        return os.path.realpath(self.uri) if os.path.islink(self.uri) else ""

    def children(self) -> list[str]:
        with self._explained("list"), suppress(*_ABSENT):
            return sorted(name for name in os.listdir(self.uri) if not name.startswith("."))
        return []

    def delete(self) -> None:
        with self._explained("delete"):
            self.path.unlink(missing_ok=True)

    def remove(self, paths: Iterable[str]) -> None:
        paths = list(paths)
        super().remove(paths)
        for folder in sorted({Path(), *(parent for path in paths for parent in Path(path).parents)}, reverse=True):
            lock = self.path / folder / _LOCK
            with suppress(OSError):  # it holds something else
                if os.listdir(lock.parent) == [_LOCK] and not lock.lstat().st_size:
                    lock.unlink()
                lock.parent.rmdir()


def _listed(path: str, stat: os.stat_result, is_link: bool = False) -> Listed:
    return Listed(path, stat.st_size, f"{stat.st_mtime_ns}-{stat.st_ctime_ns}-{stat.st_ino}", stat.st_mtime, is_link)


def _walk_without_links(folder: str, prefix: str) -> Iterator[Listed]:
    with suppress(*_ABSENT), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False) and os.access(entry, os.R_OK | os.X_OK):
                yield from _walk_without_links(entry.path, f"{prefix}{entry.name}/")
            else:  # a folder that cannot be read is listed as one item
                with suppress(FileNotFoundError):
                    yield _listed(prefix + entry.name, entry.stat(follow_symlinks=False), entry.is_symlink())


def _walk(folder: str, prefix: str, visited: set[str]) -> Iterator[Listed]:
    """Follows links, each folder once. Files that vanish meanwhile are passed over."""
    if (real := os.path.realpath(folder)) in visited:
        return
    visited.add(real)
    with suppress(*_ABSENT), os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_dir():
                with suppress(FileNotFoundError):
                    yield _listed(prefix + entry.name, entry.stat())
            elif not entry.name.startswith(".") and entry.name != "lost+found":
                yield from _walk(entry.path, f"{prefix}{entry.name}/", visited)
