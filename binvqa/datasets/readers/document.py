"""Decodes one file, told by its content: JSON, JSON lines, delimited text, Parquet or a workbook."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any

import msgspec
import pyarrow as pa

from binvqa.datasets.readers.column_aliases import KNOWN_COLUMNS, normalize_column_name, normalize_column_names
from binvqa.datasets.readers.json_layouts import convert_to_rows, find_rows
from binvqa.datasets.readers.table import NotATableError, Table
from binvqa.errors import DataError
from binvqa.storage.formats import from_json, from_parquet, replace_lone_surrogates, to_text

DELIMITERS = "\t,;|"
TITLE_LINES = 20  # that may precede the header
OVERLONG = "rows with more cells than the header; put text that holds the delimiter in quotation marks"
_FIRST_OF_SEVERAL_LINES = re.compile(r"\s*+([^\r\n]*+)\s*+\S")
_HEAD_BYTES = 2**16
csv.field_size_limit(2**30)  # a cell may hold a long reply, or a base64 image


class Document:
    """The content `data` of the file `path`. `extra_columns` are the names that the user has given for its columns."""

    def __init__(self, data: bytes, path: str, extra_columns: Collection[str] = ()) -> None:
        self.data, self.path = data, path
        self.known_columns = KNOWN_COLUMNS | normalize_column_names(filter(None, extra_columns))
        self.is_parquet = data.startswith(b"PAR1")
        self.is_workbook = data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0"))

    @cached_property
    def text(self) -> str:
        return "" if self.is_parquet or self.is_workbook else to_text(self.data, self.path)

    @cached_property
    def head(self) -> str:
        """The start of the text, which is enough for a format's signature."""
        return self.text[:_HEAD_BYTES].lstrip()

    @cached_property
    def json_keys(self) -> dict[str, msgspec.Raw] | None:
        """The file's keys with their undecoded values, if it is one JSON object."""
        if not self.head.startswith("{"):
            return None
        with suppress(DataError):
            if first_line := _FIRST_OF_SEVERAL_LINES.match(self.text):
                from_json(first_line[1].encode(), dict[str, msgspec.Raw], self.path)
                return None  # JSON lines
        return from_json(self.data, dict[str, msgspec.Raw], self.path)

    @cached_property
    def arrow(self) -> pa.Table:
        try:
            return from_parquet(self.data)
        except (pa.ArrowException, OSError) as error:
            raise DataError(f"{self.path}: a cut or damaged Parquet file") from error

    @cached_property
    def json_items(self) -> tuple[list[Any], Sequence[int] | None]:
        """The file's rows as JSON values, with their line numbers if it is JSON lines. Empty for other formats."""
        if self.head.startswith("["):
            return from_json(self.data, Any, self.path), None
        if not self.head.startswith("{"):
            return [], None
        if self.json_keys is not None:
            return find_rows(_decode_object(self.text), self.known_columns, self.path), None
        lines = self.text.encode().splitlines()  # bytes are not split at the separators of Unicode
        numbers = [number for number, line in enumerate(lines, 1) if line.strip()]
        try:
            return list(map(msgspec.json.Decoder().decode, filter(bytes.strip, lines))), numbers
        except msgspec.DecodeError:  # NaN, a lone surrogate or a real error
            return [from_json(lines[number - 1], Any, f"{self.path}, line {number}") for number in numbers], numbers

    def has_json_keys(self, *keys: str) -> bool:
        """Whether the first row is a JSON object with all of `keys`."""
        return any(isinstance(item, dict) and item.keys() >= set(keys) for item in self.json_items[0][:1])

    def build_table(self, rows: Sequence[dict[str, Any]]) -> Table:
        """Build a table from `rows`, which has one row for each of `json_items`."""
        table = Table.from_rows(self.path, rows, line_numbers := self.json_items[1])
        table.unit = "line" if line_numbers else "row"
        return table

    @cached_property
    def table(self) -> Table | None:
        """The file as a generic table. None for text without a header."""
        if self.is_parquet:
            return convert_arrow_table(self.arrow, self.path)
        if self.is_workbook:
            return self._read_workbook()
        if self.head.startswith(("{", "[")):
            return self.build_table(convert_to_rows(self.json_items[0]))
        lines = ((index, line) for index, line in enumerate(io.StringIO(self.head and self.text, "")) if line.strip())
        candidates = {
            (index, delimiter): line.replace('"', "").split(delimiter)
            for index, line in islice(lines, TITLE_LINES)
            for delimiter in DELIMITERS
        }
        start = self._find_header(candidates)
        return self._read_grid(self.read_delimited(*start), "line") if start else None

    def read_delimited(self, skipped_lines: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
        """Yield the rows after `skipped_lines`, each with the number of its first line."""
        lines = islice(io.StringIO(self.text, newline=""), skipped_lines, None)
        reader, number = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True), skipped_lines + 1
        try:
            for cells in reader:
                yield number, cells
                number = skipped_lines + reader.line_num + 1
        except csv.Error as error:
            cause = f"a quotation mark is not closed or not doubled ({error})"
            raise DataError(f"{self.path}, line {number}: {cause}") from error

    def _find_header(self, candidates: dict[Any, list[Any]]) -> Any:
        """Return the key of the first candidate with the most known column names, or None if none has any."""
        counts = {
            key: sum(normalize_column_name(str(name)[:100]) in self.known_columns for name in names)
            for key, names in candidates.items()
        }
        return max(counts, key=counts.__getitem__) if any(counts.values()) else None

    def _read_workbook(self) -> Table:
        from python_calamine import CalamineError, CalamineWorkbook

        try:
            workbook = CalamineWorkbook.from_filelike(io.BytesIO(self.data))
            sheets = {
                name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                for name in workbook.sheet_names
            }
        except CalamineError as error:
            raise NotATableError(f"{self.path}: a cut or damaged spreadsheet, or another kind of archive") from error
        starts = {name: self._find_header(dict(enumerate(rows[:TITLE_LINES]))) for name, rows in sheets.items()}
        names = [name for name, start in starts.items() if start is not None]
        if len(names) > 1:
            raise DataError(f"{self.path}: the sheets {', '.join(names)} each hold a table; save each as its own file")
        if not names:
            raise NotATableError(f"{self.path}: no sheet has a header with a column such as question or prediction")
        return self._read_grid(islice(enumerate(sheets[names[0]], 1), starts[names[0]], None), "row")

    def _read_grid(self, numbered_rows: Iterable[tuple[int, list[Any]]], unit: str) -> Table:
        """The first row is the header. Empty rows, and the repeated headers of joined files, are not data."""
        (_, header), *rows = numbered_rows
        rows = [(number, cells) for number, cells in rows if cells != header and "".join(map(str, cells)).strip()]
        columns = [
            (str(name), [cells[index] if index < len(cells) else "" for _, cells in rows])
            for index, name in enumerate(header)
        ]
        table = Table.from_columns(self.path, columns, [number for number, _ in rows])
        table.unit = unit
        table.bad_rows = {i: OVERLONG for i, (_, cells) in enumerate(rows) if "".join(cells[len(header) :]).strip()}
        return table


def convert_arrow_table(table: pa.Table, path: str) -> Table:
    """Convert `table`, which messages call `path`."""
    if any(pa.types.is_nested(column.type) for column in table.schema):
        return Table.from_rows(path, table.to_pylist())
    columns = [(name, column.to_pylist()) for name, column in zip(table.column_names, table.columns, strict=True)]
    return Table.from_columns(path, columns, range(1, len(table) + 1))


def _decode_object(text: str) -> list[tuple[str, Any]]:
    """Return the pairs of the outermost JSON object, with any repeated key, which a dict would lose."""
    outermost: list[tuple[str, Any]] = []

    def keep_pairs(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        outermost[:] = pairs
        return dict(pairs)

    json.loads(replace_lone_surrogates(text), object_pairs_hook=keep_pairs)
    return outermost
