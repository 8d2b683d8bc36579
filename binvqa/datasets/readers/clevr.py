"""CLEVR (Johnson et al. 2017): its questions and its scenes."""

from functools import partial
from typing import Any

import msgspec

from binvqa.datasets.dataset import Benchmark
from binvqa.datasets.entries import Entry
from binvqa.datasets.graphs import Graph, Relation, Thing, graph_scene
from binvqa.datasets.readers.base import Reader, SceneSource
from binvqa.datasets.readers.document import Document
from binvqa.datasets.readers.table import RowOrder, Table
from binvqa.datasets.scene import Scene
from binvqa.errors import DataError
from binvqa.storage.formats import from_json

_CANVAS = 480, 320  # pixels
_RELATIONS = {"left": "to the left of", "right": "to the right of", "front": "in front of", "behind": "behind"}
_NUMBER_COMPARISONS = ("equal_integer", "greater_than", "less_than")


class _Function(msgspec.Struct, gc=False):
    function: str = ""
    type: str = ""  # the generator's name for the same field


class _Question(msgspec.Struct, gc=False):
    question: str
    image_filename: str
    question_index: int
    answer: Any = None
    split: str = ""
    program: list[_Function] = []

    @property
    def category(self) -> str:
        """The question type of the paper's tables, which is the program's last function."""
        name = "".join(step.function or step.type for step in self.program[-1:])
        return "compare number" if name in _NUMBER_COMPARISONS else "compare attribute" if "equal_" in name else name


class _Object(msgspec.Struct, gc=False):
    shape: str
    color: str
    size: str
    material: str
    pixel_coords: tuple[float, float, float]  # of the centre, and the depth


class _Scene(msgspec.Struct, gc=False):
    objects: list[_Object]
    relationships: dict[str, list[list[int]]] = {}  # by direction and object: the objects in that direction from it


class _SceneName(msgspec.Struct, gc=False):
    image_filename: str


def _read_scene(raw: msgspec.Raw, location: str) -> Scene:
    scene = from_json(bytes(raw), _Scene, location)
    relations: dict[int, list[Relation]] = {index: [] for index in range(len(scene.objects))}
    for direction, neighbours in scene.relationships.items():
        for anchor, indices in enumerate(neighbours):
            if not relations.keys() >= set(indices):
                raise DataError(f"{location}: its relationships name an object that is not in the scene")
            for index in indices:
                relations[index].append(Relation(_RELATIONS.get(direction, direction), anchor))
    things = {}
    for index, item in enumerate(scene.objects):
        (x, y, _), attributes = item.pixel_coords, [item.color, item.size, item.material]
        things[str(index)] = Thing(item.shape, x, y, 0, 0, attributes, relations[index])
    return graph_scene(Graph(things, *_CANVAS), location)


def _has_list(document: Document, key: str, signature: str) -> bool:
    return key in (document.json_keys or ()) and '"image_filename"' in document.head and signature in document.head


def list_clevr_scenes(document: Document) -> list[SceneSource] | None:
    """List the scenes of `document` by image_filename, or return None if it is not CLEVR's scenes file."""
    if not document.json_keys or not _has_list(document, "scenes", '"pixel_coords"'):
        return None
    scenes = from_json(bytes(document.json_keys["scenes"]), list[msgspec.Raw], document.path)
    names = [from_json(bytes(raw), _SceneName, document.path).image_filename for raw in scenes]
    locations = [f"{document.path}, scene {name[:40]}" for name in names]
    return [
        SceneSource((name,), location, partial(_read_scene, raw, location))
        for name, location, raw in zip(names, locations, scenes, strict=True)
    ]


class ClevrReader(Reader):
    """A results file has one answer on each line, in the order of the questions. Models never see a program."""

    name = "CLEVR"

    def read_scenes(self, document: Document, entry: Entry) -> list[SceneSource] | None:
        return list_clevr_scenes(document)

    def read_table(self, document: Document) -> Table | None:
        if not document.json_keys or not _has_list(document, "questions", '"question_index"'):
            return None
        questions = from_json(bytes(document.json_keys["questions"]), list[_Question], document.path)
        names = ("question_index", "question", "answer", "image_filename", "split", "category")
        columns = [(name, [getattr(question, name) for question in questions]) for name in names]
        table = Table.from_columns(document.path, columns, range(1, len(questions) + 1))
        table.benchmark, table.has_open_questions, table.order = Benchmark(self.name), True, RowOrder.SIGNIFICANT
        return table
