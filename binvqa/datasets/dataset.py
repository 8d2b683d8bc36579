"""The Dataset interface: what the readers are asked for, and what they return."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa

from binvqa.columns import concat_columns, encode_column
from binvqa.datasets.description import UNSPLIT, Description, Part
from binvqa.datasets.entries import Image

if TYPE_CHECKING:
    from binvqa.datasets.readers.table import Table

YES_NO = "yes/no"
YES_NO_OPTIONS = ("yes", "no")  # in this order, so that a tie is yes
NO_OPTION = -1
TRAIN = "train"
GROUPING_PREFIX = "grouping:"  # of a column that names a benchmark's further sets of rows, such as its figures
# Reasons for excluding a row that is not bad.
OPEN, MULTIPLE_CHOICE = "questions that yes or no does not answer", "multiple-choice questions"
REPEATED, UNLABELLED, OTHER_SPLIT = "repeated rows", "rows without a true answer", "rows of another split"
# A part's columns, by who may read them. Models get no `ids`: those are for outputs and intervals.
COLUMNS = {
    "questions": ["question_id", "image_id", "question", "group_id", "family_id", "complement"],
    "labels": ["question_type", "answer_type", "answer", "answers"],
    "ids": ["given_id", "given_image", "given_group", "grouped", "directory"],
}
SOURCE_COLUMNS = ["position", "file", "offset"]  # a row's index among all records, its file, and its index there
ColumnMap = Mapping[str, Sequence[str]]  # for each role, the columns that the user has named for it


def encode_answers(answers: pa.ChunkedArray, options: Sequence[str] = YES_NO_OPTIONS) -> np.ndarray:
    """Return the index of each of `answers` in `options`, or NO_OPTION."""
    codes, values = encode_column(answers)
    return np.array([options.index(value) if value in options else NO_OPTION for value in values], np.int8)[codes]


class ReadOptions(NamedTuple):
    """Selects what to read. A problem in what is not selected is not reported, unless `strict` is set."""

    media: Literal["none", "scenes", "pictures"] = "none"  # what every question must come with
    photos: bool | None = None  # True selects VQA's COCO questions, of every answer type, and False all other data
    part: Part | None = None  # read only this part, even if it has no answers
    strict: bool = False
    column_map: ColumnMap = {}


class Figure(NamedTuple):
    """A figure that a benchmark's papers report: the sum of `terms`, summed or averaged over `categories`."""

    metric: str
    terms: tuple[str, ...]  # metrics of the registry, or GROUPING_PREFIX and a grouping's name
    categories: tuple[str, ...] = ()  # without any, it is computed on all rows
    is_mean: bool = False
    test: str = UNSPLIT


class Benchmark(NamedTuple):
    name: str
    figures: tuple[Figure, ...] = ()
    positive: str = "yes"  # the answer for which its papers give precision, recall and F1
    # How its own script reads a reply, where that differs from ours: a function, and a verb phrase for the report.
    official_rule: tuple[Callable[[str], str | None], str] | None = None


class InputCount(msgspec.Struct):
    """`rows` always equals `scored` plus the sum of `excluded`."""

    rows: int
    scored: int
    excluded: dict[str, int]  # by reason


def count_input(numbers: Sequence[int], exclusions: Sequence[str]) -> InputCount:
    """Count a file's rows. Record i comes from row `numbers[i]`, and is scored if `exclusions[i]` is empty.

    A row that gives several records counts once, and is scored if any of them is.
    """
    by_row: dict[int, str] = {}
    for number, exclusion in zip(numbers, exclusions, strict=True):
        if by_row.get(number) != "":
            by_row[number] = exclusion
    counts = Counter(by_row.values())
    return InputCount(len(by_row), counts.pop("", 0), dict(counts.most_common()))


@dataclass
class InputFile:
    """What became of each record of one file."""

    path: str
    numbers: Sequence[int]  # of the line or row that a record comes from
    ids: Sequence[str | int]  # as the file gives them
    parts: Sequence[Part]
    question_ids: Sequence[int]  # of the row that a record became or repeats; else negative
    exclusions: Sequence[str]  # the reason, or empty for a record that became a row
    table: "Table | None" = None
    has_questions: bool = True  # false for a file of annotations, whose rows belong to another file's

    def count_rows(self, scored: Mapping[Part, Collection[int]], reason: str = OTHER_SPLIT) -> InputCount:
        """`scored` has the question_ids that are scored in each part. `reason` explains the others in those parts."""
        exclusions = [
            exclusion or (OTHER_SPLIT if part not in scored else "" if id_ in scored[part] else reason)
            for part, id_, exclusion in zip(self.parts, self.question_ids, self.exclusions, strict=True)
        ]
        return count_input(self.numbers, exclusions)

    def join_annotations(self, annotations: "Table") -> "InputFile":
        """Describe the file `annotations`, whose rows were joined to this file's by id."""
        index = {id_: offset for offset, id_ in reversed(list(enumerate(self.ids)))}
        offsets = [index.get(id_, -1) for id_ in annotations.get_role_texts("id")]
        return InputFile(
            annotations.path,
            annotations.numbers,
            annotations.get_role_texts("id"),
            [self.parts[offset] for offset in offsets],
            [self.question_ids[offset] if offset >= 0 else -1 for offset in offsets],
            [self.exclusions[offset] if offset >= 0 else "annotations without a question" for offset in offsets],
            has_questions=False,
        )


@dataclass
class Dataset:
    description: Description
    parts: dict[Part, pa.Table]  # sorted by question_id; a part without answers has no label columns
    scenes: pa.Table | None = None  # each distinct scene once, sorted by its image_id
    images: list[Image] = field(default_factory=list)  # else the scene files or pictures, to be read in shards
    files: list[InputFile] = field(default_factory=list)
    splits: list[str] = field(default_factory=list)  # all that the tables name, selected or not
    needs_test_set: bool = False  # whether its only answered split is train, or has no name
    benchmark: Benchmark | None = None
    corrections: list[tuple[str, bytes]] = field(default_factory=list)  # each file's path and JSON
    unread: list[str] = field(default_factory=list)  # the paths of files that are no part of the data
    notes: list[str] = field(default_factory=list)

    def join_scenes(self, rows: pa.Table) -> pa.Table:
        """Append each row's scene to `rows`, if the reader has read the scenes."""
        if self.scenes is None:
            return rows
        index = np.searchsorted(self.scenes["image_id"].to_numpy(), rows["image_id"].to_numpy())
        return concat_columns([rows, self.scenes.take(index)])

    def get_training_part(self, part: Part) -> Part | None:
        """Return the part that models are trained on before they are tested on `part`, if the data has one."""
        train = part._replace(split=TRAIN)
        return train if part != train and train in self.parts else None
