"""Parses each distinct question once, however many shards ask it, and hands its tuple to their rows."""

from dataclasses import dataclass
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from binvqa.columns import concat_columns
from binvqa.engine.cache import Attempt, CachedFile
from binvqa.engine.keys import code_key, digest
from binvqa.engine.runner import Runner
from binvqa.engine.stage import TASK, Rows, stage
from binvqa.language.parser import load_parser_alone, model_version
from binvqa.language.tuple_table import tuple_table
from binvqa.pipeline.rows import read_files


@dataclass(frozen=True)
class Tuples:
    """A question's tuple depends on the parser alone. So that is the key, and a new question changes no other shard."""

    files: tuple[CachedFile, ...]
    key: str


@stage(TASK)
def read_questions(rows: CachedFile) -> pa.Table:
    return rows.table()


@stage(TASK)
def parse_questions(out: Attempt, texts: pa.Table, parser: str) -> None:
    """`parser` is the spaCy model's version."""
    load_parser_alone()
    out.table("tuples.parquet", concat_columns([texts, tuple_table(texts["question"].to_pylist())]))


def find_tuples(runner: Runner, batches: list[CachedFile]) -> Tuples:
    parser = model_version()
    units = runner.run(
        "Parsing questions", [Rows(read_questions, one).into(parse_questions, parser) for one in batches]
    )
    key = digest([parser, code_key(f"{__name__}.{parse_questions.__name__}")])
    return Tuples(tuple(unit["tuples.parquet"] for unit in units), key)


_remembered = lru_cache(maxsize=1)(read_files)


@stage(TASK)
def add_tuples(rows: pa.Table, tuples: Tuples) -> pa.Table:
    known = _remembered(tuples.files)
    known = known.filter(pc.is_in(known["question"], rows["question"]))
    return concat_columns([rows, known.take(pc.index_in(rows["question"], known["question"]))])
