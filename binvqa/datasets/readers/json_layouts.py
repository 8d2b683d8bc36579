"""Finds the rows in a JSON value, in the layouts that pandas and people's own scripts save."""

from collections.abc import Collection, Iterable
from typing import Any

from binvqa.datasets.readers.column_aliases import normalize_column_name, normalize_column_names
from binvqa.datasets.readers.table import NotATableError

_WRAPPERS = normalize_column_names(
    ["results", "predictions", "answers", "annotations", "outputs", "logs", "samples", "data", "questions", "rows"]
)


def convert_to_rows(items: Iterable[Any]) -> list[dict[str, Any]]:
    """Convert each of `items` to a row. An item is an object, a pair of an id and an answer, or a bare answer."""

    def convert_item(item: Any) -> dict[str, Any]:
        if isinstance(item, list | tuple) and len(item) == 2 and not isinstance(item[0], float | dict):
            return {"question_id": item[0], "prediction": item[1]}
        return {"prediction": item}

    return [item if isinstance(item, dict) else convert_item(item) for item in items]


def convert_mapping(pairs: Iterable[tuple[Any, Any]]) -> list[dict[str, Any]]:
    """Convert `pairs` of an id and an answer, or of an id and an object that holds the answer, to rows."""
    return [
        {"question_id": id_} | (value if isinstance(value, dict) else {"prediction": value}) for id_, value in pairs
    ]


def find_rows(pairs: list[tuple[str, Any]], known_columns: Collection[str], path: str) -> list[Any]:
    """Return the rows of the JSON object with these key-value `pairs`. Raise rather than return only some of them."""

    def has_known_column(value: Any) -> bool:
        return isinstance(value, dict) and any(normalize_column_name(key) in known_columns for key in value)

    def is_row_list(value: Any) -> bool:
        return isinstance(value, list) and any(map(has_known_column, value[:1]))

    content = dict(pairs)
    first, *others = content.values() or [content]
    if has_known_column(content) and not any(map(is_row_list, content.values())):
        if others and all(isinstance(value, dict) and value.keys() == first.keys() for value in content.values()):
            return [{name: cells[label] for name, cells in content.items()} for label in first]  # pandas' default
        if others and all(isinstance(value, list) and len(value) == len(first) for value in content.values()):
            return [dict(zip(content, row, strict=True)) for row in zip(*content.values(), strict=True)]
    if {"columns", "data"} <= content.keys():  # pandas' orient="split"
        return [dict(zip(content["columns"], row, strict=False)) for row in content["data"]]
    containers = [key for key, value in content.items() if is_row_list(value)] or [
        key
        for key, value in content.items()
        if normalize_column_name(key) in _WRAPPERS and isinstance(value, list | dict)
    ]
    if len(containers) > 1:
        raise NotATableError(
            f"{path}: has rows under {len(containers):,} keys, such as {containers[0][:40]!r} and "
            f"{containers[1][:40]!r}; save one list of rows, with a column for what the keys mean"
        )
    if has_known_column(content) and not any(normalize_column_name(key) in _WRAPPERS for key in containers):
        return [content]  # JSON lines, of which there is one
    if containers:
        rows = content[containers[0]]
        return rows if isinstance(rows, list) else convert_mapping(rows.items())
    return convert_mapping(pairs)
