"""One file's rows as named columns, which is what every reader of a file returns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from itertools import chain
from typing import Any, Self

from binvqa.datasets.dataset import Benchmark
from binvqa.datasets.readers.cells import (
    MAX_NAME_CHARACTERS,
    convert_image_cell,
    convert_to_texts,
    extract_message_text,
    is_image_struct,
    is_message_list,
)
from binvqa.datasets.readers.column_aliases import ALIASES, KNOWN_COLUMNS, normalize_column_name, normalize_column_names
from binvqa.datasets.scene import Scene
from binvqa.errors import DataError

SAMPLE_SIZE = 200  # cells, from which a column's kind is inferred
_QUESTION_COLUMNS = normalize_column_names(ALIASES["question"])


class NotATableError(DataError):
    """The file holds no rows of the expected kind, so it may be unrelated to the data."""


class RowOrder(Enum):
    UNKNOWN = auto()
    SIGNIFICANT = auto()  # answers are matched to these rows by their order, or these answers to their questions
    ARBITRARY = auto()  # the producer writes its rows in any order


@dataclass(eq=False)
class Table:
    path: str
    columns: dict[str, list[Any]]
    numbers: Sequence[int]  # of the line or row that each record comes from
    unit: str = "row"  # what `numbers` count
    roles: dict[str, str | None] = field(default_factory=dict)  # columns that the format or --map has decided
    mapped_roles: set[str] = field(default_factory=set)  # those that --map has decided
    order: RowOrder = RowOrder.UNKNOWN
    conflicts: set[str] = field(default_factory=set)  # columns for which nested objects give a row several values
    bad_rows: dict[int, str] = field(default_factory=dict)  # by index: the reason
    exclusions: dict[int, str] = field(default_factory=dict)  # by index: why a sound row is not to be scored
    has_open_questions: bool = False  # whether the format has other answers than yes and no
    benchmark: Benchmark | None = None
    groupings: dict[str, list[str]] = field(default_factory=dict)  # by name: each row's set, or empty
    read_scene: Callable[[Any, str], Scene] | None = None  # for the cells of the role "scene"
    annotations: "Table | None" = None  # the file that its truth was joined from, by id
    notes: list[str] = field(default_factory=list)

    @classmethod
    def from_columns(cls, path: str, columns: Iterable[tuple[str, list[Any]]], numbers: Sequence[int]) -> Self:
        """Build a table from (name, cells) pairs. Two spellings of one name merge, unless a row has both."""
        table, names = cls(path, {}, numbers), dict[str, str]()
        for name, cells in columns:
            key = normalize_column_name(name)
            if (first := table.columns.setdefault(names.setdefault(key, name.strip()), cells)) is cells:
                continue
            if key in KNOWN_COLUMNS and any(a is not None and b is not None for a, b in zip(first, cells, strict=True)):
                raise DataError(f"{path}: two columns are named {name.strip()}")
            first[:] = [b if a is None else a for a, b in zip(first, cells, strict=True)]
        return table

    @classmethod
    def from_rows(cls, path: str, rows: Sequence[Mapping[Any, Any]], numbers: Sequence[int] | None = None) -> Self:
        """Build a table from objects. A nested object supplies the keys that its row lacks."""

        def transpose(objects: Sequence[Mapping[Any, Any]]) -> list[tuple[str, list[Any]]]:
            return [
                (str(key), [row.get(key) for row in objects]) for key in dict.fromkeys(chain.from_iterable(objects))
            ]

        columns, conflicts = transpose(rows), set[str]()
        if any({dict, list} & set(map(type, cells)) and any(cells) for _, cells in columns):
            columns = transpose([_flatten_row(row, conflicts) for row in rows])
        table = cls.from_columns(path, columns, numbers or range(1, len(rows) + 1))
        table.conflicts = set(normalize_column_names(conflicts))
        return table

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def _texts(self) -> dict[str, list[str]]:
        return {}

    def find_all(self, aliases: Iterable[str]) -> list[str]:
        """Return the names of the columns that `aliases` name and that are not empty, in the order of `aliases`."""
        names = {normalize_column_name(name): name for name in self.columns}
        found = dict.fromkeys(names[key] for key in map(normalize_column_name, aliases) if key in names)
        return [name for name in found if any(cell is not None and cell != "" for cell in self.columns[name])]

    def find(self, *aliases: str) -> str | None:
        return next(iter(self.find_all(aliases)), None)

    def get_name(self, alias: str) -> str:
        """Return this table's spelling of `alias`, which it must have."""
        return next(name for name in self.columns if normalize_column_name(name) == normalize_column_name(alias))

    def has_columns(self, *names: str) -> bool:
        return normalize_column_names(names) <= normalize_column_names(self.columns)

    def find_role(self, role: str) -> str | None:
        """Return the column that has `role`: the one that was decided, or else its first alias."""
        return self.roles[role] if role in self.roles else self.find(*ALIASES.get(role, ()))

    def get_cells(self, column: str | None) -> list[Any]:
        """Return the values of `column` as they were saved. Without a column, all are None."""
        if column is None:
            return [None] * len(self)
        if normalize_column_name(column) in self.conflicts:
            raise DataError(
                f"{self.path}: nested objects give one row several values of {column}; save one row for each question, "
                "and one column or file for each model"
            )
        return self.columns[column]

    def get_texts(self, column: str | None) -> list[str]:
        """Return the values of `column` as text. Without a column, all are empty."""
        if column is None:
            return [""] * len(self)
        if column not in self._texts:
            self._texts[column] = convert_to_texts(self.get_cells(column))
        return self._texts[column]

    def get_images(self) -> tuple[list[str], list[str]]:
        """Return each row's image name, and a key that identifies the image: its digest if it is embedded."""
        cells = self.get_cells(column := self.find_role("image"))
        if not column or (set(map(type, cells)) <= {str} and max(map(len, cells)) <= MAX_NAME_CHARACTERS):
            return self.get_texts(column), self.get_texts(column)
        images = list(map(convert_image_cell, cells))
        names = convert_to_texts(images)
        return names, [getattr(image, "digest", name) for image, name in zip(images, names, strict=True)]

    def get_role_texts(self, role: str) -> list[str]:
        return self.get_texts(self.find_role(role))

    def sample_cells(self, column: str) -> list[Any]:
        """Return about SAMPLE_SIZE cells of `column` that are not empty, spread over the table."""
        cells = [cell for cell in self.columns[column] if cell is not None and cell != ""]
        return cells[:: max(1, len(cells) // SAMPLE_SIZE) | 1]  # an odd stride, since rows often alternate

    def set_role(self, role: str, cells: list[Any]) -> None:
        """Add `cells` as the column of `role`, unless --map has named one."""
        if role not in self.roles:
            self.roles[role] = name = f"({role})"
            self.columns[name] = cells

    def select_rows(self, indices: Sequence[int]) -> None:
        """Keep the rows at `indices`, in that order. An index may be repeated."""
        self.columns = {name: [cells[index] for index in indices] for name, cells in self.columns.items()}
        self.groupings = {name: [keys[index] for index in indices] for name, keys in self.groupings.items()}
        self.numbers = [self.numbers[index] for index in indices]
        self.bad_rows, self.exclusions = (
            {new: reasons[old] for new, old in enumerate(indices) if old in reasons}
            for reasons in (self.bad_rows, self.exclusions)
        )
        self._texts.clear()


def _flatten_row(row: Mapping[Any, Any], conflicts: set[str]) -> dict[Any, Any]:
    """Return `row` with the keys of its nested objects. Add to `conflicts` the keys that those disagree about."""
    own, inherited, disputed = {}, dict[Any, Any](), set[str]()
    for key, value in row.items():
        if is_message_list(value):
            is_prompt = normalize_column_name(str(key)) in _QUESTION_COLUMNS
            own[key] = extract_message_text(value, "user" if is_prompt else "assistant")
        elif is_image_struct(value):
            own[key] = convert_image_cell(value)
        elif not isinstance(value, dict):
            own[key] = value
        if key in own and not isinstance(own[key], list):
            continue
        nested = [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]
        for item in nested:
            for inner_key, inner_value in _flatten_row(item, disputed).items():
                if inherited.setdefault(inner_key, inner_value) != inner_value:
                    disputed.add(str(inner_key))
    conflicts.update(disputed.difference(own))
    return inherited | own
