"""The first words of questions, and appendix A's baseline, which answers by them."""

from itertools import takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from binvqa.columns import encode_column

OPENING_WORDS = 4
_MIN_PREFIX_WORDS = 3  # a shorter prefix, such as "is there", is part of the opening


def extend_opening(word_count: int, sentences: pa.ChunkedArray) -> int:
    """Add to a positive `word_count` the number of words that all `sentences` start with, such as an instruction."""
    first, last = (value.as_py() or "" for value in pc.min_max(sentences).values())
    prefix_count = len(list(takewhile(bool, map(str.__eq__, first.split(), last.split()))))
    return word_count + prefix_count if word_count and prefix_count >= _MIN_PREFIX_WORDS else word_count


def find_openings(sentences: pa.ChunkedArray, word_count: int) -> tuple[np.ndarray, list[str]]:
    """Return the code of each of `sentences`, and the distinct openings, which have up to `word_count` words."""
    split = pc.split_pattern(sentences, " ", max_splits=word_count)
    return encode_column(pc.binary_join(pc.list_slice(split, 0, word_count), " "))


def compute_answer_shares(codes: np.ndarray, labels: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Return each option's share of the `labels` of each of `codes`, as [codes, options]. An unseen code is a tie.

    A negative label, which stands for no option, is not counted.
    """
    cells = (codes * shape[1] + labels)[labels >= 0]
    counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
    counts = counts + (counts.sum(1, keepdims=True) == 0)
    return counts / counts.sum(1, keepdims=True)
