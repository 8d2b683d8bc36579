"""NLVR (Suhr et al. 2017) as published: each line is a row of a table that carries its own scene."""

import hashlib
from typing import Any

import msgspec
import pyarrow as pa

from binvqa.datasets.dataset import Dataset
from binvqa.datasets.description import Description, Part, Published
from binvqa.datasets.graphs import Graph, Relation, Thing, graph_scene
from binvqa.datasets.readers.base import Reader
from binvqa.datasets.readers.table import Table
from binvqa.datasets.scene import Scene
from binvqa.errors import DataError
from binvqa.storage.formats import from_json

SCENE_COLUMN = "structured_rep"
_BOX, _STRIDE, _CANVAS = 100, 150, (400, 100)  # pixels in the published pictures
_COLOURS = {"#0099ff": "blue"}
_SIZES = {10: "small", 20: "medium", 30: "large"}

_OFFICIAL_ROWS = {"train": 12_410, "dev": 989, "test": 990}
_FINGERPRINTS = {"dev": "e935027fb81b2ffa", "test": "0184258b02dc8e61"}
_PUBLISHED = [  # accuracy from the structured scenes
    ("prior", "test", 56.2),
    ("The best before 2018", "test", 67.8),
    ("Goldman et al. (2018)", "test", 82.5),
    ("Dasigi et al. (2019)", "dev", 85.4),
    ("Dasigi et al. (2019)", "test", 82.4),
]


class _Shape(msgspec.Struct, gc=False):
    type: str
    color: str
    size: int
    x_loc: float  # of the top left corner, within the box
    y_loc: float


def read_boxes(structured: Any, name: str) -> Scene:
    """The boxes become objects that contain the shapes."""
    if isinstance(structured, str):  # a cell of a CSV file
        structured = from_json(structured.encode(), Any, name)
    try:
        boxes = msgspec.convert(structured, list[list[_Shape]], strict=False)
    except msgspec.ValidationError as error:
        raise DataError(f"{name}: {SCENE_COLUMN}: {error}") from error
    things = {}
    for number, shapes in enumerate(boxes):
        box, left = f"box {number + 1}", number * _STRIDE
        things[box] = Thing("box", left, 0, _BOX, _BOX)
        for position, shape in enumerate(shapes, 1):
            attributes = [_COLOURS.get(shape.color.lower(), shape.color), _SIZES.get(shape.size, "")]
            place = left + shape.x_loc, shape.y_loc, shape.size, shape.size
            things[f"{position} of {box}"] = Thing(shape.type, *place, attributes, [Relation("in", box)])
    return graph_scene(Graph(things, *_CANVAS), name)


def fingerprint(rows: pa.Table) -> str:
    columns = (rows[name].to_pylist() for name in ("given_id", "question", "answer"))
    return hashlib.sha256(repr(sorted(zip(*columns, strict=True))).encode()).hexdigest()[:16]


class NlvrReader(Reader):
    """A row's identifier names its scene, and its first part names the group. Near-copies share a directory."""

    name = "NLVR"

    def complete_tables(self, tables: list[Table]) -> None:
        for table in tables:
            if column := table.find(SCENE_COLUMN):
                ids = table.get_role_texts("id")
                table.roles |= {"scene": column, "directory": table.find("directory")}
                table.set_role("image", ids)
                table.set_role("group", [id_.partition("-")[0] for id_ in ids])
                table.read_scene = read_boxes

    def describe(self, dataset: Dataset) -> Description | None:
        if any(file.table and file.table.read_scene is read_boxes for file in dataset.files):
            return describe_nlvr(dataset.description, dataset.parts)
        return None


def describe_nlvr(plain: Description, parts: dict[Part, pa.Table]) -> Description:
    """A plain table's description, with what has been published. That holds only for the published dev and test."""
    tested = {
        part.split: rows for part, rows in parts.items() if part.split != "train" and "answer" in rows.column_names
    }
    real = all(fingerprint(rows) == _FINGERPRINTS.get(split) for split, rows in tested.items())
    return msgspec.structs.replace(
        plain,
        title="Statements about scenes in NLVR's format",
        scenes="nlvr",
        official_rows=_OFFICIAL_ROWS,
        published=[Published(model, "train", test, value) for model, test, value in _PUBLISHED],
        unofficial="" if real else "the rows to test on are not the published ones",
    )
