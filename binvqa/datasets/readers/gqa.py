"""GQA (Hudson and Manning 2019): its questions, and scene graphs in its format."""

import re
from functools import partial
from pathlib import PurePosixPath

import msgspec

from binvqa.datasets.dataset import TRAIN, Benchmark
from binvqa.datasets.entries import Entry
from binvqa.datasets.graphs import graphs_in, read_graph
from binvqa.datasets.readers.base import Reader, SceneSource
from binvqa.datasets.readers.document import Document
from binvqa.datasets.readers.table import Table
from binvqa.storage.formats import from_json

_FILE_NAME = re.compile(r"([a-z]+)_(?:balanced|all)_questions")
_UNBALANCED = "questions outside GQA's balanced set"


class _Types(msgspec.Struct, gc=False):
    structural: str | None = None


class _Question(msgspec.Struct, gc=False):
    question: str
    imageId: str | int
    answer: str | None = None
    isBalanced: bool = True
    types: _Types | None = None


def _has_questions(document: Document) -> bool:
    first = bytes(next(iter((document.json_keys or {}).values()), b""))
    return first.startswith(b"{") and b'"imageId"' in first and b'"question"' in first


class GqaReader(Reader):
    """Questions are one object keyed by id. As in the official script, only the balanced ones are tested."""

    name = "GQA"

    def read_scenes(self, document: Document, entry: Entry) -> list[SceneSource] | None:
        if not document.json_keys or _has_questions(document):
            return None
        graphs = graphs_in(document.json_keys, document.data, PurePosixPath(entry.name).stem)
        locations = {id_: f"{document.path}, scene {id_[:40]}" for id_ in graphs}
        return [
            SceneSource((id_.strip(),), locations[id_], partial(read_graph, raw, locations[id_]))
            for id_, raw in graphs.items()
        ] or None

    def read_table(self, document: Document) -> Table | None:
        if not _has_questions(document) or b'"prediction"' in bytes(next(iter((document.json_keys or {}).values()))):
            return None
        by_id = from_json(document.data, dict[str, _Question], document.path)
        questions, name = list(by_id.values()), _FILE_NAME.match(PurePosixPath(document.path).name)
        columns = {
            "questionId": list(by_id),
            "question": [item.question for item in questions],
            "answer": [item.answer for item in questions],
            "imageId": [item.imageId for item in questions],
            "category": [item.types and item.types.structural for item in questions],
            "split": [name and name[1]] * len(questions),
        }
        table = Table.from_columns(document.path, columns.items(), range(1, len(questions) + 1))
        if not name or name[1] != TRAIN:
            table.exclusions = {index: _UNBALANCED for index, item in enumerate(questions) if not item.isBalanced}
        table.benchmark, table.has_open_questions = Benchmark(self.name), True
        return table
