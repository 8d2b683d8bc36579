"""The scene that `ask` is given, from a file in any format."""

from collections.abc import Callable
from functools import partial

import msgspec

from binvqa.datasets.entries import check_file_size
from binvqa.datasets.graphs import graphs_in, read_graph
from binvqa.datasets.problems import format_examples
from binvqa.datasets.readers.clevr import list_clevr_scenes
from binvqa.datasets.readers.document import Document
from binvqa.datasets.readers.nlvr import SCENE_COLUMN, read_boxes
from binvqa.datasets.scene import Scene
from binvqa.datasets.scene_file import is_clipart, read_scene
from binvqa.errors import DataError
from binvqa.storage import Location
from binvqa.storage.formats import from_json


def read_one_scene(file: Location, name: str, wanted: str | int | None = None) -> Scene:
    with file.open() as opened:
        check_file_size(opened.seek(0, 2), name)
    return pick_scene(file.read(), name, wanted)


def pick_scene(data: bytes, name: str, wanted: str | int | None) -> Scene:
    """`wanted` is the scene's id; where scenes have none, it is the scene's place in the file, from 1."""
    scenes = _scenes(data, name)
    if not scenes:
        raise DataError(f"{name}: not a scene file: it has no availableObject, objects or {SCENE_COLUMN}")
    if wanted is None and len(scenes) == 1:
        (wanted,) = scenes
    if str(wanted) not in scenes:
        cause = f"holds {len(scenes):,} scenes" if wanted is None else f"has no scene {wanted!r}"
        raise DataError(f"{name}: {cause}; pick one with --scene: {format_examples(list(scenes))}")
    return scenes[str(wanted)]()


def _scenes(data: bytes, name: str) -> dict[str, Callable[[], Scene]]:
    document = Document(data, name)
    keys = document.json_keys
    if keys is not None and is_clipart(keys):
        return {"1": partial(read_scene, data, name)}
    if sources := list_clevr_scenes(document):
        return {source.ids[0]: source.read for source in sources}
    if SCENE_COLUMN.encode() in data and (table := document.table) is not None:
        rows = zip(table.get_role_texts("id"), table.numbers, table.get_cells(table.find(SCENE_COLUMN)), strict=True)
        return {id_ or str(number): partial(read_boxes, boxes, name) for id_, number, boxes in rows}
    if keys is not None:
        return {id_: partial(read_graph, raw, name) for id_, raw in graphs_in(keys, data, "1").items()}
    listed = enumerate(from_json(data, list[msgspec.Raw], name), 1)
    return {str(n): read for n, raw in listed for read in _scenes(bytes(raw), f"{name}, scene {n}").values()}
