"""Decides which of a directory's files are the data's tables, so that no row is read twice or dropped in silence."""

import posixpath
import re
from dataclasses import dataclass, field

from binvqa.datasets.readers.column_aliases import ALIASES
from binvqa.datasets.readers.labels import remove_instruction
from binvqa.datasets.readers.registry import SPREADSHEETS, Contents, get_suffix, has_text_suffix
from binvqa.datasets.readers.roles import find_question_column, find_truth_column
from binvqa.datasets.readers.table import NotATableError, Table
from binvqa.datasets.split_names import find_split_in_path
from binvqa.errors import DataError

_WORKLIST_COLUMNS = ("part", "question_id", "image_id", "question", "answer", "bias", "generated")
_PREDICTION_COLUMNS = ("model", "seed", "test", "question_id", "truth", "answer", "accuracy")


@dataclass
class TableSelection:
    tables: list[Table] = field(default_factory=list)
    damaged: dict[str, str] = field(default_factory=dict)  # by path: the error
    unrelated: dict[str, str] = field(default_factory=dict)  # by path: why what looks like a table is not one
    redundant: dict[str, str] = field(default_factory=dict)  # by path: why a table is not read


def select_tables(contents: Contents) -> TableSelection:
    """Sort the tables and errors of `contents`. A file such as LICENSE is in none of the selection's lists."""
    selection, errors = TableSelection(), dict(contents.errors)
    for table in contents.tables:
        try:
            _validate_table(table)
            selection.tables.append(table)
        except DataError as error:
            errors[table.path] = error
    for path, cause in errors.items():
        is_incidental = has_text_suffix(path) and not find_split_in_path(posixpath.basename(path))
        if is_incidental and isinstance(cause, NotATableError) and len(contents.tables) + len(contents.errors) > 1:
            continue
        is_unrelated = is_incidental or isinstance(cause, NotATableError)
        (selection.unrelated if is_unrelated else selection.damaged)[path] = str(cause)
    for table in selection.tables[::-1] if not contents.keeps_all_tables else ():
        if reason := _explain_redundancy(table, [other for other in selection.tables if other is not table]):
            selection.redundant[table.path] = f"{table.path}: {reason}"
            selection.tables.remove(table)
    return selection


def _validate_table(table: Table) -> None:
    if not len(table):
        raise NotATableError(f"{table.path}: has no rows")
    if not (column := find_question_column(table)):
        raise NotATableError(
            f"{table.path}: no column is named {', '.join(ALIASES['question'][:3])}; it has "
            f"{', '.join(table.columns)[:200]}. If one holds the questions, pass --map question=COLUMN"
        )
    table.get_cells(column)
    table.roles["answer"] = find_truth_column(table)


def _explain_redundancy(table: Table, others: list[Table]) -> str:
    """Return why `table` adds nothing to `others`, or the empty string if it does."""
    if not others:
        return ""
    if table.has_columns(*_WORKLIST_COLUMNS) or table.has_columns(*_PREDICTION_COLUMNS):
        return "an output of binvqa"
    stem, is_spreadsheet = posixpath.splitext(table.path)[0], get_suffix(table.path) in SPREADSHEETS
    for other in others:
        if is_spreadsheet and posixpath.splitext(other.path)[0] == stem:
            return f"the spreadsheet of {other.path}"
        is_comparable = len(other) == len(table) and find_split_in_path(other.path) == find_split_in_path(table.path)
        roles = "id", "question", "answer", "image", "split", "category"
        if is_comparable and all(other.get_role_texts(role) == table.get_role_texts(role) for role in roles):
            return f"has the same rows as {other.path}"
    is_result = bool(table.find_role("prediction"))
    if is_result or (not table.roles["answer"] and not find_split_in_path(table.path)):
        sources = [other for other in others if other.roles["answer"] and not other.find_role("prediction")]
        known = {_reduce_prompt(text) for other in sources for text in other.get_role_texts("question")}
        if 2 * sum(_reduce_prompt(text) in known for text in table.get_role_texts("question")) > len(table):
            return "holds a model's answers" if is_result else "repeats the questions without their answers"
    return ""


def _reduce_prompt(prompt: str) -> str:
    return re.sub(r"^<image>\s*", "", remove_instruction(prompt).lower())
