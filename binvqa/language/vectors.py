"""Picks a lexicon out of a word2vec file, through gensim, or the spaCy model, holding only the words that it keeps."""

import logging
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from binvqa.errors import DataError
from binvqa.language.lexicon import Lexicon
from binvqa.language.parser import load_parser, words_with_vectors
from binvqa.storage import Folder, Location

COMMON_WORDS = 50_000  # kept for questions that the data does not have; sources list their words commonest first
_AT_ONCE = 256  # vectors, which fit in a core's cache
_PLAIN = re.compile("[a-z0-9]+")


class _Selection:
    """Keeps the wanted and the commonest words while a source streams past."""

    def __init__(self, wanted: list[str], width: int) -> None:
        self.wanted, self.width = frozenset(wanted), width
        self.common: dict[str, np.ndarray] = {}
        self.rare: dict[str, np.ndarray] = {}
        self.cased: dict[str, np.ndarray] = {}  # for a wanted word that the source spells only as "Frisbee"

    def add(self, key: str, vector: np.ndarray) -> None:
        if len(self.common) < COMMON_WORDS and _PLAIN.fullmatch(key):
            self.common.setdefault(key, vector)
        elif (word := key.lower()) in self.wanted:
            (self.rare if word == key else self.cased).setdefault(word, vector)

    def lexicon(self) -> Lexicon:
        kept = self.cased | self.rare | self.common
        words = sorted(kept)
        vectors = np.zeros((1 + len(words), self.width), np.float16)
        for start in range(0, len(words), _AT_ONCE):
            some = np.array([kept[word] for word in words[start : start + _AT_ONCE]])
            lengths = np.maximum(np.linalg.norm(some, axis=1, keepdims=True), 1e-12)
            vectors[1 + start : 1 + start + _AT_ONCE] = some / lengths
        return Lexicon(["", *words], vectors)


def from_spacy(wanted: list[str]) -> Lexicon:
    vocab = load_parser().vocab
    selection = _Selection(wanted, vocab.vectors_length)
    for word, vector in words_with_vectors():
        if len(selection.common) >= COMMON_WORDS:
            break
        selection.add(word, vector)
    for word in wanted:
        for spelling in (word, word.capitalize(), word.upper()):
            if vocab.has_vector(spelling):
                selection.add(spelling, np.asarray(vocab.get_vector(spelling)))
    return selection.lexicon()


def from_word2vec(file: Location, wanted: list[str]) -> Lexicon:
    """Binary or text, plain or compressed."""
    from gensim.models import KeyedVectors  # half a second, which a job with spaCy's vectors need not spend

    class Selecting(KeyedVectors):
        """Takes the place of gensim's full table."""

        def __init__(self, vector_size: int, count: int = 0, dtype: Any = np.float32) -> None:
            super().__init__(vector_size)
            self.selection = _Selection(wanted, vector_size)

        def add_vector(self, key: str, vector: np.ndarray) -> int:
            self.selection.add(key, vector)
            return 0

        def set_vecattr(self, *_: object) -> None:
            """gensim counts every word; no count is kept."""

    logging.getLogger("gensim").setLevel(logging.ERROR)
    try:
        with _local(file) as path:
            lexicon: Lexicon = Selecting.load_word2vec_format(path, binary=_is_binary(path)).selection.lexicon()
    except (ValueError, EOFError, OSError, zlib.error) as error:
        raise DataError(f"{file}: cut short, or not in word2vec format ({str(error)[:120]})") from error
    if not np.isfinite(lexicon.vectors).all():
        raise DataError(f"{file}: some vectors are NaN or infinite")
    if not any(word in lexicon.index for word in wanted):
        raise DataError(f"{file}: has a vector for none of the questions' words")
    return lexicon


def _is_binary(path: str) -> bool:
    """The two formats share their first line and often their file ending; in text, a line of numbers follows."""
    from gensim.utils import open as open_compressed

    with open_compressed(path, "rb") as file:
        file.readline(100)
        return not re.fullmatch(rb"\S+( [-+\w.]+)+\s*", file.readline(100_000))


@contextmanager
def _local(file: Location) -> Iterator[str]:
    if isinstance(file, Folder):
        yield file.uri
        return
    with tempfile.TemporaryDirectory() as folder, file.open() as source:
        path = Path(folder, file.name)
        with path.open("wb") as copy:
            shutil.copyfileobj(source, copy, 32 * 2**20)
        yield str(path)
