"""What the project needs from a file system."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self

from binvqa.errors import StorageError


class Listed(NamedTuple):
    path: str  # relative to the listed location; empty if that is itself a file
    size: int
    stamp: str  # changes whenever the content may have: an ETag, or a file's times and inode
    modified: float
    is_link: bool = False


@dataclass(frozen=True)
class Location(ABC):
    """A file or a folder. Every write is atomic: a reader sees the whole file or none of it."""

    uri: str

    def __truediv__(self, path: str) -> Self:
        return type(self)(f"{self.uri}/{path}") if path else self

    def __str__(self) -> str:
        return self.uri

    @property
    def name(self) -> str:
        return self.uri.rpartition("/")[2]

    @property
    def parent(self) -> Self:
        return type(self)(self.uri.rpartition("/")[0])

    def read(self) -> bytes:
        if (data := self.read_if_present()) is None:
            raise self.missing()
        return data

    def missing(self) -> StorageError:
        return StorageError(f"{self}: no such file")

    @abstractmethod
    def read_if_present(self) -> bytes | None: ...

    @abstractmethod
    def open(self) -> BinaryIO:
        """For buffered, seekable reading."""

    @abstractmethod
    def write(self, data: bytes) -> None: ...

    @abstractmethod
    def update(self, change: Callable[[bytes | None], bytes | None]) -> None:
        """A conditional write: `change` maps the current content (None if absent) to the new, or to None to keep it."""

    @abstractmethod
    def move_from(self, path: Path) -> None:
        """Take over a finished local file."""

    @abstractmethod
    def copy_from(self, source: Self) -> None:
        """Copy a file. Changing either afterwards leaves the other as it is."""

    @abstractmethod
    def files(self) -> list[Listed]:
        """Every file at or below this location, sorted; hidden folders are left out."""

    @abstractmethod
    def contents(self) -> list[Listed]:
        """Everything below this folder, hidden or not, sorted. Links are listed, not followed."""

    @property
    def link_target(self) -> str:
        """Where this symbolic link leads; empty for anything else."""
        return ""

    @abstractmethod
    def children(self) -> list[str]:
        """The sorted names directly below this location."""

    @abstractmethod
    def delete(self) -> None:
        """Delete this file if it exists."""

    def remove(self, paths: Iterable[str]) -> None:
        """Delete these files below this folder, in order. As on S3, a folder goes with its last file."""
        for path in paths:
            (self / path).delete()

    def create(self, data: bytes) -> None:
        """Write unless the file exists."""
        self.update(lambda current: data if current is None else None)
