"""The base class of all readers."""

from collections.abc import Callable
from typing import NamedTuple

from binvqa.datasets.dataset import Dataset, ReadOptions
from binvqa.datasets.description import Description
from binvqa.datasets.entries import Entry
from binvqa.datasets.problems import Problems
from binvqa.datasets.readers.document import Document
from binvqa.datasets.readers.table import Table
from binvqa.datasets.scene import Scene


class SceneSource(NamedTuple):
    """A scene that is decoded only if a question asks about it."""

    ids: tuple[str, ...]  # by which a question may name it
    location: str  # for messages
    read: Callable[[], Scene]


class Reader:
    """Recognises one format by its signature. A subclass overrides the hooks that its format needs.

    Each hook returns None for content of another format. No hook knows which command is reading.
    """

    name: str

    def read_dataset(self, entries: list[Entry], problems: Problems, options: ReadOptions) -> Dataset | None:
        """Read a format whose files only make sense together, and that is no set of tables."""
        return None

    def read_archive(self, entry: Entry) -> Table | None:
        """Read a file that is too large to decode whole, member by member."""
        return None

    def read_scenes(self, document: Document, entry: Entry) -> list[SceneSource] | None:
        """List the scenes in `document`, which is the content of `entry`."""
        return None

    def read_table(self, document: Document) -> Table | None:
        """Read the rows of `document`."""
        return None

    def complete_tables(self, tables: list[Table]) -> None:
        """If `tables` hold this reader's benchmark, whichever tool saved them, add its groups and figures in place."""

    def describe(self, dataset: Dataset) -> Description | None:
        """If `dataset` is this reader's benchmark, return its description with what has been published on it."""
        return None
