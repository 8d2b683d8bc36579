"""Finds the columns whose role cannot be told from their names alone: the question, and the true answer."""

from collections.abc import Collection, Iterable

from binvqa.datasets.readers.column_aliases import ALIASES, TRUTH, TRUTH_OR_PREDICTION
from binvqa.datasets.readers.labels import parse_yes_no
from binvqa.datasets.readers.table import Table
from binvqa.errors import DataError
from binvqa.language.replies import Step, extract_answer


def is_majority(flags: Iterable[bool]) -> bool:
    values = list(flags)
    return 2 * sum(values) > len(values)


def is_readable_reply(cell: object) -> bool:
    return extract_answer(str(cell)).answer is not None


def find_question_column(table: Table) -> str | None:
    """Return the column of questions. `text` is the question in POPE's files, but the reply in LLaVA's."""
    if "question" not in table.roles:
        candidates = table.find_all(ALIASES["question"])
        if candidates and candidates[0] == table.find("text") and not _holds_questions(table, candidates):
            del candidates[0]
        table.roles["question"] = next(iter(candidates), None)
    return table.roles["question"]


def _holds_questions(table: Table, candidates: list[str]) -> bool:
    """Whether the first of `candidates` does."""
    sample = list(map(str, table.sample_cells(candidates[0])))
    if is_majority("?" in text and not is_readable_reply(text) for text in sample):
        return True
    has_answers = table.find_role("answer") or table.find_role("prediction")
    is_statement = (extract_answer(text).step in (Step.INFERRED, Step.UNREADABLE, Step.REFUSAL) for text in sample)
    return bool(has_answers) and len(candidates) == 1 and is_majority(is_statement)


def find_truth_column(table: Table, prediction_columns: Collection[str] = ()) -> str | None:
    """Return the column of true answers, which is none of `prediction_columns`. Raise if two disagree."""
    if "answer" in table.roles:
        return table.roles["answer"]
    named = [column for column in table.find_all(ALIASES["answer"]) if column not in prediction_columns]
    if len(named) < 2:
        return next(iter(named), None)
    answers = {column: list(map(parse_yes_no, table.get_cells(column))) for column in named}
    for aliases in (TRUTH, TRUTH_OR_PREDICTION):
        first, *others = [column for column in table.find_all(aliases) if any(answers.get(column, ()))] or [""]
        for other in others:
            if any(a and b and a != b for a, b in zip(answers[first], answers[other], strict=True)):
                raise DataError(
                    f"{table.path}: the columns {first} and {other} differ, and either may be the truth; pass "
                    f"--map answer={first} or --map answer={other}"
                )
        if first:
            return first
    return named[0]
