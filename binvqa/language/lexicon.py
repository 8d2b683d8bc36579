"""The word vectors that a model carries: the words of its data, and the commonest words of the language."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from binvqa.columns import offsets_of
from binvqa.language.text import words
from binvqa.storage.formats import from_tensors, to_tensors


@dataclass(frozen=True)
class Lexicon:
    words: list[str]  # words[0] is "", which stands for any word without a vector
    vectors: np.ndarray  # float16 [words, width], of unit length; row 0 is zero

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    @property
    def width(self) -> int:
        return self.vectors.shape[1]

    def lookup(self, vocabulary: Iterable[str]) -> np.ndarray:
        return self.vectors[[self.index.get(word, 0) for word in vocabulary]].astype(np.float32)

    def average(self, phrases: Sequence[str]) -> np.ndarray:
        """[phrases, width]: the mean vector of each phrase's known words (section 4.3), or zero."""
        known = [[word for word in words(phrase) if word in self.index] for phrase in phrases]
        vocabulary, column = np.unique([word for phrase in known for word in phrase], return_inverse=True)
        weights = np.array([1 / len(phrase) for phrase in known for _ in phrase], np.float32)
        offsets = offsets_of([len(phrase) for phrase in known])
        mean = sparse.csr_array((weights, column, offsets), shape=(len(phrases), len(vocabulary)))
        return mean @ self.lookup(vocabulary)

    def covering(self, texts: Iterable[str]) -> "Lexicon":
        """The words of these texts. One without a vector gets a fixed random one, and so is like itself."""
        kept = ["", *sorted({word for text in texts for word in words(text)})]
        vectors = self.lookup(kept)
        for row in (row for row, word in enumerate(kept) if word not in self.index):
            vector = np.random.default_rng(zlib.crc32(kept[row].encode())).normal(size=self.width)
            vectors[row] = vector / np.linalg.norm(vector)
        return Lexicon(kept, vectors.astype(np.float16))

    def to_bytes(self) -> bytes:
        return to_tensors({"vectors": self.vectors}, {"words": self.words})

    @classmethod
    def from_bytes(cls, data: bytes) -> "Lexicon":
        arrays, details = from_tensors(data)
        return cls(details["words"], arrays["vectors"])
