"""Clipart scene files that a table of questions names."""

from pathlib import PurePosixPath

from binvqa.datasets.entries import LAST_NUMBER, Entry
from binvqa.datasets.readers.base import Reader, SceneSource
from binvqa.datasets.readers.document import Document
from binvqa.datasets.scene_file import is_clipart, read_scene


class ClipartReader(Reader):
    """A file is named by its stem, or by the last number in it. It is large, so it is read again when it is needed."""

    name = "clipart scenes"

    def read_scenes(self, document: Document, entry: Entry) -> list[SceneSource] | None:
        if not document.json_keys or not is_clipart(document.json_keys):
            return None
        stem = PurePosixPath(entry.name).stem
        ids = {stem, str(int(number[1]))} if (number := LAST_NUMBER.search(stem)) else {stem}
        return [SceneSource(tuple(ids), entry.path, lambda: read_scene(entry.read(), entry.path))]
