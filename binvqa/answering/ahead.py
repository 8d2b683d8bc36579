"""Parses a command's question on another core while the model loads: spaCy and torch each take a second to start."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from binvqa.garbage import collect_rarely
from binvqa.language.text import checked_question
from binvqa.language.tuples import QuestionTuple, extract_tuples
from binvqa.processes import local_cpus, worker_pool
from binvqa.torchless import without_torch


def _parse(question: str) -> dict[str, QuestionTuple]:
    collect_rarely()
    question = checked_question(question)
    with without_torch():
        return {question: extract_tuples([question])[0]}


@contextmanager
def parsing_meanwhile(question: str) -> Iterator[None]:
    """After the block, this process knows the question's tuple."""
    if local_cpus() == 1 or "spacy" in sys.modules:
        yield
        return
    with worker_pool(1) as worker:
        parsed = worker.submit(_parse, question)
        yield
        if not parsed.exception():  # else the model parses the question itself, and says what is wrong
            from binvqa.language.tuple_table import remember

            remember(parsed.result())
