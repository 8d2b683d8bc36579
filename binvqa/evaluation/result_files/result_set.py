"""Loads one source of answers: a file, a directory of files, a run, or a Python value."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pyarrow as pa

from binvqa.datasets.dataset import ColumnMap
from binvqa.datasets.entries import LAST_NUMBER, find_root, list_entries
from binvqa.datasets.problems import Problems
from binvqa.datasets.readers.column_aliases import normalize_column_name
from binvqa.datasets.readers.document import convert_arrow_table
from binvqa.datasets.readers.json_layouts import convert_mapping, convert_to_rows
from binvqa.datasets.readers.lmms_eval import SummaryError
from binvqa.datasets.readers.registry import complete_tables, may_be_table, read_files
from binvqa.datasets.readers.roles import is_readable_reply
from binvqa.datasets.readers.table import RowOrder, Table
from binvqa.errors import BinvqaError, DataError
from binvqa.evaluation.result_files.runs import RunAnswers, find_run, read_run
from binvqa.storage import Location, locate

UNNAMED = "model"
_PATH_LIKE = re.compile(r"[/_]|\.[a-z]+$")


@dataclass(eq=False)
class ResultSet:
    name: str  # of its model
    source: str  # for messages
    tables: list[Table]
    root: str = ""  # the directory that the tables' paths start at
    run: RunAnswers | None = None
    paths: list[str] = field(init=False)  # by row of `table`

    def __post_init__(self) -> None:
        for table in self.tables:
            where = self.source if len(self.tables) == 1 else f"{self.root}{table.path}"
            if not len(table):
                raise DataError(f"{where}: holds no answers")
            for index, reason in table.bad_rows.items() if table.benchmark is None else ():
                raise DataError(f"{where}, {table.unit} {table.numbers[index]}: {reason.removeprefix('rows with ')}")
        self.paths = [table.path for table in self.tables for _ in range(len(table))]

    @cached_property
    def table(self) -> Table:
        """All rows, under the roles that all of `tables` agree on."""
        first, *others = self.tables
        if not others:
            return first
        names = {normalize_column_name(name): name for table in self.tables[::-1] for name in table.columns}
        columns = {
            name: [cell for table in self.tables for cell in table.get_cells(table.find(name))]
            for name in names.values()
        }
        merged = Table(self.source, columns, range(len(self.paths)), mapped_roles=first.mapped_roles, order=first.order)
        merged.roles = {
            role: name for role, name in first.roles.items() if all(t.roles.get(role, "") == name for t in others)
        }
        return merged


def is_path(value: Any) -> bool:
    return isinstance(value, str | PathLike | Location)


def _is_pandas(value: Any, kind: str) -> bool:
    """Told without importing pandas."""
    return any(base.__name__ == kind and base.__module__.startswith("pandas") for base in type(value).__mro__)


def _list_cells(series: Any) -> list[Any]:
    cells = series.astype(object).where(series.notna(), None).tolist()
    return [cell.tolist() if isinstance(cell, np.ndarray) else cell for cell in cells]


def convert_frame(frame: Any, path: str) -> Table:
    """Convert a DataFrame, an Arrow table or a list of dicts. A DataFrame's index is a column if it has a name."""
    if _is_pandas(frame, "DataFrame"):
        if frame.columns.has_duplicates:
            raise BinvqaError(f"the DataFrame has two columns named {frame.columns[frame.columns.duplicated()][0]}")
        frame = frame.reset_index() if any(name and name not in frame for name in frame.index.names) else frame
        cells = [_list_cells(frame[name]) for name in frame.columns]
        frame = [dict(zip(frame.columns, row, strict=True)) for row in zip(*cells, strict=True)]
    if isinstance(frame, pa.Table):
        return convert_arrow_table(frame, path)
    if isinstance(frame, list) and all(isinstance(row, dict) for row in frame):
        return Table.from_rows(path, frame)
    raise BinvqaError(f"expected a path, a DataFrame or a list of dicts, not a value of type {type(frame).__name__}")


def _is_answer(value: Any) -> bool:
    if isinstance(value, str):
        return not _PATH_LIKE.search(value) and is_readable_reply(value)
    return isinstance(value, int | float | np.generic)


def list_sources(answers: Any) -> list[tuple[str | None, Any]]:
    """Return (name, source) pairs. `answers` is one source, a list of them, or a mapping from names to sources."""
    if isinstance(answers, Mapping) and not any(map(_is_answer, answers.values())):
        return [(str(name), source) for name, source in answers.items()]
    if isinstance(answers, list | tuple) and not any(_is_answer(a) or isinstance(a, dict | tuple) for a in answers):
        return [(None, source) for source in answers]
    return [(None, answers)]


def load_results(
    source: Any, name: str | None, data: Any, column_map: ColumnMap, columns: Collection[str]
) -> ResultSet:
    """Load `source`, whose model is `name`. `data` is the truth, and `columns` are those that the user has named."""
    if is_path(source):
        return _load_files(source, name, column_map, columns)
    if _is_pandas(source, "Series"):
        name = name or (source.name and str(source.name))
    path, is_ordered = f"the answers of {name or 'the model'}", False
    if _is_pandas(source, "Series"):
        is_aligned = _is_pandas(data, "DataFrame") and source.index.equals(data.index)
        is_ordered = is_aligned or (not source.index.name and source.index.tolist() == list(range(len(source))))
        cells = _list_cells(source)
        pairs = zip(source.index.tolist(), cells, strict=True)
        source = [{"prediction": cell} for cell in cells] if is_ordered else convert_mapping(pairs)
    elif isinstance(source, Mapping):
        source = convert_mapping(source.items())
    elif isinstance(source, list | tuple | np.ndarray):
        source = convert_to_rows(source.tolist() if isinstance(source, np.ndarray) else source)
        is_ordered = all(row.keys() == {"prediction"} for row in source)
    table = convert_frame(source, path)
    table.order = RowOrder.SIGNIFICANT if is_ordered or source is data else RowOrder.UNKNOWN
    complete_tables([table], column_map)
    return ResultSet(name or UNNAMED, path, [table])


def _load_files(path: Any, name: str | None, column_map: ColumnMap, columns: Collection[str]) -> ResultSet:
    """The model is named as the path was typed, since a link may lead to a file whose name means nothing."""
    location, typed = locate(path), PurePosixPath(str(path))
    typed = typed if typed.name not in ("", "..") else PurePosixPath(location.name)
    if not (listed := location.files()):
        raise location.missing()
    name = name or (typed.name if listed[0].path else typed.stem)
    if directory := find_run(location):
        table, run = read_run(directory)
        return ResultSet(name, str(directory), [table], f"{directory}/", run)
    problems = Problems()
    entries = list_entries(location, problems, with_outputs=True)
    problems.raise_errors(skip_bad_rows=False)
    if len(entries) > 1:
        entries = [e for e in entries if may_be_table(e) and not e.name.lower().startswith(("readme", "license"))]
    contents, root = read_files(entries, column_map, columns), find_root(location, entries)
    for error in contents.errors.values():
        if not (isinstance(error, SummaryError) and contents.tables):
            raise DataError(f"{root}{error}" if str(error).startswith(tuple(contents.errors)) else error)
    if not contents.tables:
        raise DataError(f"{location}: holds no answers")
    return ResultSet(name, str(location), contents.tables, root)


def parse_row_numbers(ids: list[str]) -> list[int] | None:
    """Return the numbers in `ids` if they have one pattern, such as request-1, and leave no gap. Else return None."""
    matches = list(map(LAST_NUMBER.search, ids))
    if not all(matches) or len({re.sub(r"\d+(?=\D*$)", "", id_) for id_ in ids}) != 1:
        return None
    numbers = [int(match[1][-18:]) for match in matches if match]
    return numbers if sorted(numbers) == list(range(min(numbers), min(numbers) + len(numbers))) else None
