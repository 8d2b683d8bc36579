"""Shards of rows, and a model's context, as arguments of stages and in a worker's memory."""

import mmap
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from binvqa.columns import concat_columns, flatten, hash_int64, numbers
from binvqa.engine.cache import CachedFile
from binvqa.engine.keys import digest
from binvqa.language.lexicon import Lexicon
from binvqa.models.model import Context
from binvqa.storage.formats import from_tensors
from binvqa.storage.node_files import open_shared

# Each shard has a file for each kind of column, with the same rows: "questions", "labels", "ids", "scenes",
# "features", "regions", "texts", and in a training set "split".
Shards = list[dict[str, CachedFile]]
ROWS_AT_ONCE = 30_000
READERS = 8  # threads, for S3


def with_kinds(shards: Shards, *kinds: str) -> Shards:
    return [{kind: file for kind, file in shard.items() if kind in kinds} for shard in shards]


def add_kind(shards: Shards, kind: str, files: list[CachedFile]) -> Shards:
    return [shard | {kind: file} for shard, file in zip(shards, files, strict=True)]


def _in_order(rows: pa.Table) -> pa.Table:
    """Without the rows that train_fraction leaves out."""
    if "kept" in rows.column_names:
        rows = rows.filter(rows["kept"]).drop_columns("kept")
    return rows.sort_by("question_id")


def read_files(files: Collection[CachedFile]) -> pa.Table:
    with ThreadPoolExecutor(READERS) as pool:
        return pa.concat_tables(pool.map(CachedFile.table, files))


def read_rows(shards: Shards) -> pa.Table:
    """All kinds of column side by side, in the order of question_id."""
    return _in_order(concat_columns([read_files([shard[kind] for shard in shards]) for kind in shards[0]]))


_remembered = lru_cache(maxsize=8)(read_files)


def training_rows(shards: Shards) -> pa.Table:
    """As `read_rows`. A reused worker keeps the files for its next trial."""
    return _in_order(concat_columns([_remembered(tuple(shard[kind] for shard in shards)) for kind in shards[0]]))


def stream_rows(shards: Shards) -> Iterator[pa.Table]:
    """A few shards at a time, so that memory does not grow with the set."""
    start, count = 0, 0
    for end, shard in enumerate(shards, 1):
        count += shard["questions"].rows
        if count >= ROWS_AT_ONCE or end == len(shards):
            yield read_rows(shards[start:end])
            start, count = end, 0


def sample_rows(shards: Shards, column: str, most: int) -> pa.Table:
    """The rows of up to `most` values of an id column. A hash picks them, so the shards make no difference."""
    ids = np.concatenate([numbers(shard["questions"].table([column]), column) for shard in shards])
    limit = np.unique(hash_int64(ids))[:most][-1]
    chosen = [rows.filter(hash_int64(numbers(rows, column)) <= limit) for rows in stream_rows(shards)]
    return _in_order(pa.concat_tables(chosen))


@lru_cache(maxsize=1)
def _lexicon(file: CachedFile) -> Lexicon:
    return Lexicon.from_bytes(file.read())


@dataclass(frozen=True)
class WordVectors:
    """A word's vector depends on the source alone. So that is the key, and a new test word retrains nothing."""

    file: CachedFile
    key: str

    def lexicon(self) -> Lexicon:
        return _lexicon(self.file)


def _crops(shards: tuple[CachedFile, ...]) -> np.ndarray:
    """All crops' features, mapped from the node's one copy: training reads a batch at a time, whatever their size."""

    def write(file: BinaryIO) -> None:
        for shard in shards:
            file.write(flatten(shard.table(), "features")[0].data)

    with open_shared(digest(shards), write) as file:
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    kind = flatten(shards[0].table(), "features")[0].dtype
    return np.frombuffer(mapped, kind).reshape(sum(shard.rows for shard in shards), -1)


@dataclass(frozen=True)
class ContextFiles:
    lexicon: WordVectors | None = None
    fitted: CachedFile | None = None
    crops: tuple[CachedFile, ...] = ()
    texts: CachedFile | None = None

    def needed(self, needs: Collection[str]) -> "ContextFiles":
        return ContextFiles(**{name: value for name, value in vars(self).items() if name in needs})

    def context(self, seed: int = 0) -> Context:
        lexicon, fitted = self.lexicon.lexicon() if self.lexicon else None, self.fitted.read() if self.fitted else b""
        texts = from_tensors(self.texts.read())[0]["vectors"] if self.texts else None
        return Context(lexicon, fitted, _crops(self.crops) if self.crops else None, seed, texts)
