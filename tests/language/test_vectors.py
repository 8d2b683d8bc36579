import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st

from binvqa.errors import DataError
from binvqa.language import vectors
from binvqa.language.lexicon import Lexicon
from binvqa.language.text import opening, words
from binvqa.storage import locate

TABLE = {
    "the": [2, 0],
    "New_York": [1, 1],
    "Dog": [1, 1],
    "of": [0, 2],
    "unasked": [1, 1],
    "Frisbee": [3, 4],
    "dog": [0, -5],
}


def write(path, binary):
    table = KeyedVectors(2)
    table.add_vectors(list(TABLE), np.array(list(TABLE.values()), np.float32))
    table.save_word2vec_format(str(path), binary=binary)
    return locate(path)


@pytest.mark.parametrize(("name", "binary"), [("v.bin", True), ("v.txt", False), ("v.gz", True), ("v.vec.gz", False)])
def test_only_the_commonest_and_the_wanted_words_are_kept(tmp_path, monkeypatch, name, binary):
    monkeypatch.setattr(vectors, "COMMON_WORDS", 2)
    lexicon = Lexicon.from_bytes(
        vectors.from_word2vec(write(tmp_path / name, binary), ["dog", "frisbee", "zzz"]).to_bytes()
    )
    assert lexicon.words == ["", "dog", "frisbee", "of", "the"]
    np.testing.assert_allclose(lexicon.lookup(["dog", "frisbee", "zzz"]), [[0, -1], [0.6, 0.8], [0, 0]], atol=1e-3)
    np.testing.assert_allclose(lexicon.average(["the zzz dog", ""]), [[0.5, -0.5], [0, 0]])


def test_a_cut_file_is_named(tmp_path):
    file = write(tmp_path / "v.bin", True)
    file.write(file.read()[:-6])
    with pytest.raises(DataError, match=r"v\.bin: cut short"):
        vectors.from_word2vec(file, ["dog"])


def test_words_and_openings():
    assert words("Isn’t the café's TV on?") == ["is", "not", "the", "cafe", "s", "tv", "on"]
    assert (opening("Is the little girl sad?"), opening("Is it raining?")) == ("is the little girl", "is it raining")


@given(st.text())
def test_words_are_a_fixed_point(text):
    assert words(" ".join(words(text))) == words(text)


def test_spacys_commonest_words_are_kept_for_questions_that_the_data_lacks():
    assert {"the", "happy", "bunny", "people", "furniture"} <= vectors.from_spacy([]).index.keys()
