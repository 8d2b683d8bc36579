"""A table's distinct questions as word numbers."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from binvqa.columns import offsets_of


def distinct(column: pa.ChunkedArray) -> tuple[list[str], np.ndarray]:
    """A text column's sorted values, and each row's position among them."""
    values = column.to_pylist()
    index = {value: position for position, value in enumerate(sorted(set(values)))}
    return list(index), np.array([index[value] for value in values], np.int64)


class Tokens:
    """Sentence i is ids[offsets[i]:offsets[i + 1]], numbered by `vocabulary`. No sentence is empty."""

    def __init__(self, sentences: Sequence[list[str]]) -> None:
        sentences = [sentence or [""] for sentence in sentences]
        self.vocabulary = sorted({word for sentence in sentences for word in sentence})
        index = {word: position for position, word in enumerate(self.vocabulary)}
        self.ids = np.array([index[word] for sentence in sentences for word in sentence], np.int64)
        self.offsets = offsets_of([len(sentence) for sentence in sentences])
