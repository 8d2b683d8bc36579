"""Tuples as columns."""

import pyarrow as pa

from binvqa.language.tuples import QuestionTuple, extract_tuples

REMEMBERED = 200_000  # questions; many come back in shard after shard
_known: dict[str, QuestionTuple] = {}


def remember(tuples: dict[str, QuestionTuple]) -> None:
    if len(_known) < REMEMBERED:
        _known.update(tuples)


def tuple_table(questions: list[str]) -> pa.Table:
    known = {question: _known[question] for question in questions if question in _known}
    if new := sorted(set(questions) - known.keys()):
        known |= zip(new, extract_tuples(new), strict=True)
    remember(known)
    columns = zip(*(known[question] for question in questions), strict=True)
    return pa.table(dict(zip(QuestionTuple._fields, columns, strict=True)))
