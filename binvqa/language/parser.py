"""The spaCy model. spaCy (which imports torch) is imported only when the parser is loaded."""

import sys
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from binvqa.errors import BinvqaError
from binvqa.torchless import without_torch

if TYPE_CHECKING:
    from spacy.language import Language

MODEL = "en_core_web_lg"
UNUSED_COMPONENTS = ["attribute_ruler", "lemmatizer", "ner", "senter"]


def model_version() -> str:
    try:
        return metadata.version(MODEL)
    except metadata.PackageNotFoundError:
        raise BinvqaError(
            f"the spaCy model {MODEL} is not installed; run: {sys.executable} -m spacy download {MODEL}"
        ) from None


@cache
def load_parser() -> "Language":
    """The tagger and the dependency parser, with the word vectors that they read.

    The table of vectors is mapped, so processes share it and read only the rows that they use. The model's 700,000
    spellings are left out: a vector is found by its word's hash.
    """
    model_version()
    import spacy

    nlp = spacy.load(MODEL, exclude=[*UNUSED_COMPONENTS, "strings", "vectors"])
    for label in chain(*nlp.pipe_labels.values()):
        nlp.vocab.strings.add(label)
    nlp.vocab.vectors.data = np.asarray(np.load(_vocabulary_file(nlp, "vectors"), mmap_mode="r"))
    nlp.vocab.vectors.key2row = msgspec.msgpack.decode(_vocabulary_file(nlp, "key2row").read_bytes())
    return nlp


def load_parser_alone() -> None:
    """For a worker that may never need torch."""
    with without_torch():
        load_parser()


def words_with_vectors() -> Iterator[tuple[str, np.ndarray]]:
    """The commonest first."""
    nlp = load_parser()
    from spacy.strings import StringStore

    words, table = StringStore().from_disk(_vocabulary_file(nlp, "strings.json")), nlp.vocab.vectors.data
    return ((words[key], table[row]) for key, row in nlp.vocab.vectors.key2row.items())


def _vocabulary_file(nlp: "Language", name: str) -> Path:
    assert nlp.path
    return nlp.path / "vocab" / name
