"""Decides which columns of a table hold a model's answers, and reads their cells as yes or no."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from binvqa.datasets.dataset import NO_OPTION, YES_NO_OPTIONS
from binvqa.datasets.problems import format_examples
from binvqa.datasets.readers import column_aliases as aliases
from binvqa.datasets.readers.column_aliases import ALIASES, KNOWN_COLUMNS, normalize_column_name, normalize_column_names
from binvqa.datasets.readers.roles import find_question_column, find_truth_column, is_majority, is_readable_reply
from binvqa.datasets.readers.table import Table
from binvqa.errors import DataError
from binvqa.language.replies import Extraction, Step, extract_answer, parse_number

_AMBIGUOUS = ("text", *aliases.TRUTH_OR_PREDICTION)  # the reply in some files, the truth or the question in others
_NEVER_ANSWERS = normalize_column_names([*aliases.GRADES, *ALIASES["seed"], "no"])
_NEARLY_ALL = 0.95


class Replies(NamedTuple):
    """A column, read for some rows."""

    column: str
    texts: list[str]
    choices: np.ndarray  # the index of the option, or NO_OPTION
    steps: list[Step]


class ReplyContext(NamedTuple):
    """The rows of a table that are to be read, and what is known of their questions."""

    indices: list[int]
    questions: list[str]
    options: Sequence[tuple[str, ...]]
    labels: np.ndarray


def _convert_reply(cell: Any, table: Table, column: str) -> str:
    while isinstance(cell, list) and cell and all(item == cell[0] for item in cell):
        cell = cell[0]
    if isinstance(cell, list) and cell:
        raise DataError(
            f"{table.path}: a cell of the column {column} lists several replies, {str(cell)[:80]}; save one in each"
        )
    return "" if cell is None or cell == [] or (isinstance(cell, float) and cell != cell) else str(cell)


def _sample_replies(table: Table, column: str) -> list[str]:
    return [str(cell[0] if isinstance(cell, list) and len(cell) == 1 else cell) for cell in table.sample_cells(column)]


def read_replies(table: Table, column: str, context: ReplyContext) -> Replies:
    """Read `column` of `table` for the rows of `context`."""

    def get_texts(name: str) -> list[str]:
        cells = map(table.get_cells(name).__getitem__, context.indices)
        return [cell if isinstance(cell, str) else _convert_reply(cell, table, name) for cell in cells]

    texts = get_texts(column)
    no_columns = {normalize_column_name(yes): no for yes, no in aliases.YES_AND_NO_SCORES.items()}
    if rival := table.find(no_columns.get(normalize_column_name(column), "")) if column.strip() else None:
        extractions = list(map(_compare_scores, map(parse_number, texts), map(parse_number, get_texts(rival))))
        column = f"{column} and {rival}"
    else:
        extractions = list(map(extract_answer, texts, context.questions, context.options))
    answers, steps = zip(*extractions, strict=True) if extractions else ((), ())
    unread = {text for text, answer in zip(texts, answers, strict=True) if answer is None and not rival}
    outside = [text for text in sorted(unread) if parse_number(text) is not None]
    if outside and is_majority(parse_number(text) is not None for text in texts):
        raise DataError(
            f"{table.path}: the numbers in the column {column} are no probabilities of yes, which run from 0 to 1: "
            f"{format_examples(outside)}"
        )
    index: dict[str | None, int] = {None: NO_OPTION} | {option: i for i, option in enumerate(YES_NO_OPTIONS)}
    return Replies(column, texts, np.array([index[answer] for answer in answers], np.int8), list(steps))


def _compare_scores(yes: float | None, no: float | None) -> Extraction:
    """The larger wins, so these may be logits."""
    if yes is None or no is None or yes == no == -np.inf:
        return Extraction(None, Step.UNREADABLE)
    return Extraction("yes" if yes >= no else "no", Step.NUMBER)


def find_own_truth(table: Table, requested: Collection[str]) -> str | None:
    """Return the column in which `table` holds the truth beside a model's answers, if it has one.

    `requested` are the columns that the user has named as a model's.
    """
    named = table.find_all(requested)
    if "answer" in table.roles or named or table.find(*aliases.TRUTH) or table.find_role("prediction"):
        return find_truth_column(table, named)
    column = table.find("label", "answer")
    return column if column and {*_list_candidates(table), *_list_unknown(table)} - {column} else None


def _list_candidates(table: Table) -> list[str]:
    """Return the columns whose names say that they may be a model's, the likeliest first."""
    names = [*ALIASES["prediction"], *_AMBIGUOUS, *aliases.YES_AND_NO_SCORES, *aliases.PROBABILITY]
    found = [column for column in table.find_all(names) if column != find_question_column(table)]
    if (score := table.find("score")) and all(parse_number(c) in (0, 1, None) for c in _sample_replies(table, score)):
        found.remove(score)  # it marks the right answers
    if (text := table.find("text")) in found and not is_majority(map(is_readable_reply, _sample_replies(table, text))):
        found.sort(key=lambda column: column not in table.find_all([*ALIASES["prediction"], "answer"]))  # a caption
    if set(found).intersection(table.find_all(_AMBIGUOUS)) or any(_is_worded(table, c) for c in _list_unknown(table)):
        for column in set(found).intersection(table.find_all(aliases.PROBABILITY)):
            if all((parse_number(cell) or 0) >= 0.5 for cell in _sample_replies(table, column)):
                found.remove(column)  # beside an answer, a number that is never low is the confidence in it
    return found


def _list_unknown(table: Table) -> list[str]:
    """Return the columns of no known name or role whose cells read as answers, and are no constant setting."""
    found = []
    for column in table.find_all(table.columns):
        if normalize_column_name(column) not in KNOWN_COLUMNS | _NEVER_ANSWERS and column not in table.roles.values():
            cells = _sample_replies(table, column)
            is_setting = len(set(cells)) == 1 and cells[0].strip().lower() not in YES_NO_OPTIONS
            if not is_setting and is_majority(map(is_readable_reply, cells)):
                found.append(column)
    return found


def _is_worded(table: Table, column: str) -> bool:
    cells = _sample_replies(table, column)
    return is_majority(parse_number(cell) is None and cell.lower() not in ("true", "false") for cell in cells)


def _raise_undecided(table: Table, columns: list[str]) -> None:
    raise DataError(f"{table.path}: {format_examples(columns)} may each hold answers; name each model's with --column")


def choose_replies(table: Table, context: ReplyContext, truth_column: str | None) -> Replies:
    """Return the model's replies in `table`, or raise if two columns could be meant and read differently."""

    def read(column: str) -> Replies:
        return read_replies(table, column, context)

    if column := table.roles.get("prediction"):
        return read(column)
    if explicit := [column for column in table.find_all(ALIASES["prediction"]) if column != truth_column]:
        readable = [
            column for column in explicit if is_majority(map(is_readable_reply, _sample_replies(table, column)))
        ]
        first, *others = map(read, readable if len(explicit) > 1 and readable else explicit[:1])
        if differing := [other.column for other in others if (other.choices != first.choices).any()]:
            _raise_undecided(table, [first.column, *differing])
        return first
    return _choose_among_implicit(table, read, context.labels, truth_column)


def _choose_among_implicit(
    table: Table, read: Callable[[str], Replies], labels: np.ndarray, truth_column: str | None
) -> Replies:
    """`answer` is the truth in as many files as it is the model's, so a column that copies the truth comes last."""
    unknown, copies = _list_unknown(table), []
    worded = [column for column in unknown if _is_worded(table, column)]
    for column in (column for column in _list_candidates(table) if column != truth_column):
        replies = read(column)
        is_true = (replies.choices == labels) | (labels == NO_OPTION)
        if (
            truth_column
            and truth_column == table.find("answer")
            and "answer" not in table.mapped_roles
            and is_true.all()
        ):
            raise DataError(
                f"{table.path}: the columns {truth_column} and {column} always agree, so both may be the model's; give "
                f"the truth with --data, or pass --column {column}"
            )
        if column in table.find_all(aliases.TRUTH_OR_PREDICTION) and is_true.all():
            copies.append(replies)
            continue
        rivals = worded if column not in table.find_all(_AMBIGUOUS) or is_true.mean() >= _NEARLY_ALL else []
        if differing := [other for other in rivals if (read(other).choices != replies.choices).any()]:
            _raise_undecided(table, [column, *differing])
        return replies
    if len(unknown) == 1 and (worded or not copies):
        return read(unknown[0])
    if unknown:
        _raise_undecided(table, [*(copy.column for copy in copies), *unknown])
    if copies:
        return copies[0]
    raise DataError(
        f"{table.path}: no column holds a model's answers; it has {', '.join(table.columns)[:200]}. Fill a column "
        "named answer or prediction, or name another with --column"
    )
