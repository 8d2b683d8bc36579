"""Finds the scene that a row of a table names. Each scene is decoded and stored once."""

import re
import unicodedata
from collections import defaultdict
from functools import partial

import pyarrow as pa

from binvqa.datasets.problems import Problems
from binvqa.datasets.readers.base import SceneSource
from binvqa.datasets.records import Record, hash_content
from binvqa.datasets.scene import Scene, content_key
from binvqa.datasets.scenes import scene_table
from binvqa.datasets.split_names import find_split_in_path
from binvqa.errors import DataError


def normalize_image_name(name: str) -> str:
    """Remove from `name` what a spreadsheet does to a number, and what makes an id a file's name."""
    return re.sub(r"^(.*/)?0*|\.(0+|json|png|jpe?g)$", "", unicodedata.normalize("NFKC", name).lower())


class SceneIndex:
    """Indexes the scenes of `files`, by path. A scene that cannot be read is added to `problems`."""

    def __init__(self, files: dict[str, list[SceneSource]], problems: Problems) -> None:
        self.problems = problems
        self.sources: dict[str, list[tuple[str, SceneSource]]] = defaultdict(list)  # by id, with their file's split
        for path, sources in files.items():
            split = find_split_in_path(path)
            for source in sources:
                for id_ in source.ids:
                    self.sources[id_].append((split, source))
        self.similar_ids = defaultdict(list)
        for id_ in self.sources:
            self.similar_ids[normalize_image_name(id_)].append(id_)
        self.scenes: dict[str, Scene] = {}  # by content key
        self._keys: dict[str, str] = {}  # by location; empty for a scene that cannot be read
        self._found: dict[tuple[str, str], str] = {}

    def find_key(self, record: Record) -> str:
        """Return the content key of the scene of `record`, or the empty string if it has none."""
        table = record.table
        if table.read_scene and (cell := table.get_cells(table.roles["scene"])[record.offset]):
            location = f"{table.path}, {table.unit} {table.numbers[record.offset]}"
            return self.read_key(SceneSource((), location, partial(table.read_scene, cell, location)))
        if (record.image, record.split) not in self._found:
            self._found[record.image, record.split] = self._find_named(record.image, record.split)
        return self._found[record.image, record.split]

    def _find_named(self, name: str, split: str) -> str:
        """Where files reuse an id, the one that is named after the row's `split` counts."""
        ids = [name] if name in self.sources else self.similar_ids.get(normalize_image_name(name), [])
        found = [item for id_ in ids for item in self.sources[id_] if name]
        sources = [source for own_split, source in found if own_split == split] or [source for _, source in found]
        if len(set(filter(None, keys := list(map(self.read_key, sources))))) > 1:
            both = f"{sources[0].location} and {sources[1].location}"
            self.problems.add_skippable(f"{both}: conflicting duplicates of scene {name}")
            return ""
        return next(iter(keys), "")

    def read_key(self, source: SceneSource) -> str:
        if source.location not in self._keys:
            try:
                scene = source.read()
                self.scenes[self._keys.setdefault(source.location, content_key(scene))] = scene
            except DataError as error:
                self._keys[source.location] = ""
                self.problems.add_skippable(error)
        return self._keys[source.location]

    def build_table(self) -> pa.Table:
        """Return the scenes that have been read, sorted by their image_id."""
        ids = pa.array(map(hash_content, self.scenes), pa.int64())
        return scene_table(list(self.scenes.values())).append_column("image_id", ids).sort_by("image_id")
