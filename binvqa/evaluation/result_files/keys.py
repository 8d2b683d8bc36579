"""What identifies a question: in a table of answers, and in a part of the truth."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from typing import TypeVar

import numpy as np
import pyarrow as pa

from binvqa.datasets.dataset import Dataset
from binvqa.datasets.description import Part
from binvqa.datasets.readers.labels import remove_instruction
from binvqa.datasets.readers.roles import find_question_column
from binvqa.datasets.readers.table import RowOrder, Table
from binvqa.datasets.split_names import normalize_split_name
from binvqa.evaluation.result_files.result_set import ResultSet
from binvqa.language.text import words

T = TypeVar("T")
_SUFFIX = re.compile(r"\.(?:jpe?g|png|webp|bmp|gif|json|txt)$")
_OFFICIAL_PREFIX = re.compile(r"^\w+_(?:train|val|test)\d{4}_")  # as in COCO_val2014_000000000042


def normalize_id(id_: str) -> str:
    """Drop leading zeros. Of MME's ids, which are paths, keep only the task and the picture's name."""
    if "/" in id_:
        directories = _SUFFIX.sub("", id_.lower()).split("/")
        return f"{directories[0]}/{directories[-1]}"
    return id_.lstrip("0") or "0" if id_.isdigit() else id_


def _normalize_image(name: str) -> str:
    """Return the same key for an image's id, its file's name and its path."""
    stem = _SUFFIX.sub("", re.split(r"[/\\]", name.lower())[-1])
    return name and (_OFFICIAL_PREFIX.sub("", stem).lstrip("0") or "0")


def pad_words(tokens: list[str]) -> str:
    """Join `tokens` between spaces, so that `in` finds whole words."""
    return f" {' '.join(tokens)} " if tokens else ""


def normalize_question(question: str) -> str:
    return pad_words(words(remove_instruction(question)))


def collect_words(text: str) -> frozenset[str]:
    return frozenset(words(text))


def _map_distinct(function: Callable[[str], T], texts: Iterable[str]) -> list[T]:
    return list(map(cache(function), texts))


def index_keys(keys: Iterable[str]) -> dict[str, list[int]]:
    """Return the indices of each of `keys`, but for the empty one."""
    indices = defaultdict(list)
    for index, key in enumerate(keys):
        indices[key].append(index)
    indices.pop("", None)
    return dict(indices)


class AnswerKeys:
    """What `results` says about the question that each of its rows answers."""

    def __init__(self, results: ResultSet) -> None:
        self.results, self.table = results, results.table
        self.prompts = self.table.get_texts(find_question_column(self.table))
        self.categories = self.table.get_role_texts("category")
        self.splits = _map_distinct(normalize_split_name, self.table.get_role_texts("split"))
        self.images = _map_distinct(_normalize_image, self.table.get_images()[0])
        self.has_prompts = any(self.prompts)
        self.normalize_prompt = cache(lambda prompt: pad_words(words(prompt)))

    def __len__(self) -> int:
        return len(self.table)

    def get_label_words(self, answer: int) -> frozenset[str]:
        return collect_words(f"{self.categories[answer]} {self.results.paths[answer]}")


class QuestionKeys:
    """The rows of one `part` of `dataset`, in the order of their files, ready to be looked up."""

    def __init__(self, dataset: Dataset, part: Part) -> None:
        self.dataset, self.part, self.rows = dataset, part, dataset.parts[part].sort_by("position")
        self.ids: list[str] = self.rows["given_id"].cast(pa.string()).to_pylist()
        self.questions: list[str] = self.rows["question"].to_pylist()
        self.paths: list[str] = self.rows["file"].to_pylist()
        self.offsets: np.ndarray = self.rows["offset"].to_numpy()
        paths = set(self.paths)
        self.tables = {file.path: file.table for file in dataset.files if file.table and file.path in paths}
        self.has_ids = not self.tables or any(table.find_role("id") for table in self.tables.values())
        self.is_ordered = any(table.order is RowOrder.SIGNIFICANT for table in self.tables.values())

    def __len__(self) -> int:
        return len(self.ids)

    def get_cells(self, find_column: Callable[[Table], str | None]) -> list[str] | None:
        """Return each row's text in the column that `find_column` gives, or None unless every table has it."""
        columns = {path: find_column(table) for path, table in self.tables.items()}
        if not columns or not all(columns.values()):
            return None
        texts = {path: self.tables[path].get_texts(column) for path, column in columns.items()}
        return [texts[path][offset] for path, offset in zip(self.paths, self.offsets.tolist(), strict=True)]

    def get_source_row(self, row: int) -> tuple[str, int]:
        """Return the file and line of `row`. A line that lists several categories gives several rows."""
        table = self.tables.get(self.paths[row])
        return self.paths[row], table.numbers[self.offsets[row]] if table else row

    @cached_property
    def normalized(self) -> list[str]:
        return _map_distinct(normalize_question, self.questions)

    @cached_property
    def images(self) -> list[str]:
        return _map_distinct(_normalize_image, self.rows["given_image"].cast(pa.string()).to_pylist())

    @cached_property
    def label_words(self) -> list[frozenset[str]]:
        labels = zip(self.rows["question_type"].to_pylist(), self.paths, strict=True)
        return _map_distinct(collect_words, map(" ".join, labels))

    @cached_property
    def by_question(self) -> dict[str, list[int]]:
        return index_keys(self.normalized)

    @cached_property
    def by_image(self) -> dict[str, list[int]]:
        return index_keys(self.images)
