"""Arrow columns as NumPy arrays and back."""

import zlib
from bisect import bisect_left
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa


def numbers(table: pa.Table, column: str) -> np.ndarray:
    return table[column].to_numpy()


def flatten(table: pa.Table, column: str) -> tuple[np.ndarray, np.ndarray]:
    """A list column as (values, offsets): row i is values[offsets[i]:offsets[i + 1]]."""
    lists = table[column].combine_chunks()
    offsets = lists.offsets.to_numpy().astype(np.int64)
    return lists.flatten().to_numpy(zero_copy_only=False), offsets - offsets[0]


def list_column(values: np.ndarray | pa.Array, offsets: np.ndarray) -> pa.Array:
    return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), pa.array(values))


def offsets_of(counts: np.ndarray | list[int]) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


def spans(offsets: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For every item of the given rows: its position among the values, and which of `rows` it belongs to."""
    counts = offsets[rows + 1] - offsets[rows]
    owner = np.repeat(np.arange(len(rows)), counts)
    return np.arange(len(owner)) + (offsets[rows] - offsets_of(counts)[:-1])[owner], owner


def concat_columns(tables: list[pa.Table]) -> pa.Table:
    """The columns of tables that have the same rows."""
    return pa.table({name: table[name] for table in tables for name in table.column_names})


def hash_int64(values: np.ndarray) -> np.ndarray:
    """A fixed, well-mixed 64-bit hash of each integer (SplitMix64's finaliser)."""
    mixed = values.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return mixed ^ (mixed >> np.uint64(31))


def hash_texts(texts: list[str]) -> np.ndarray:
    """Return a fixed 32-bit hash of each of `texts`."""
    return np.array([zlib.crc32(text.encode()) for text in texts], np.uint64)


def encode_column(column: pa.ChunkedArray) -> tuple[np.ndarray, list[Any]]:
    """Return (codes, values), so that row i of `column` is values[codes[i]]. A null is a value like any other."""
    encoded = column.combine_chunks().dictionary_encode(null_encoding="encode")
    return encoded.indices.to_numpy().astype(np.int64), encoded.dictionary.to_pylist()


def rank_within(codes: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Count from 0 through the rows that share a value of `codes`, in the sequence of the permutation `order`."""
    order = order[np.argsort(codes[order], kind="stable")]
    ranks = np.empty(len(codes), np.int64)
    ranks[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return ranks


def cut_by_id(weights: dict[int, int], most: int) -> list[list[int]]:
    """The ids in order, in runs that weigh up to `most`.

    A run that weighs more is cut where its ids' highest differing bit changes. So where the cuts lie depends on nearby
    ids alone, and one id more or less changes one run, not all that follow it.
    """
    ids = sorted(weights)
    before = [0, *accumulate(weights[id_] for id_ in ids)]

    def runs(start: int, end: int) -> list[list[int]]:
        if end - start == 1 or before[end] - before[start] <= most:
            return [ids[start:end]]
        first, last = ids[start], ids[end - 1]
        bit = (first ^ last).bit_length() - 1
        middle = bisect_left(ids, 0 if first < 0 <= last else last >> bit << bit, start, end)
        return runs(start, middle) + runs(middle, end)

    return runs(0, len(ids)) if ids else []
