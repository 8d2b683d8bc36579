import subprocess
import sys
from itertools import islice

import numpy as np
import pytest
import spacy

from binvqa.errors import BinvqaError
from binvqa.language import parser


def test_loads_once_and_only_what_is_needed():
    nlp = parser.load_parser()
    assert nlp is parser.load_parser()
    assert nlp.pipe_names == ["tok2vec", "tagger", "parser"]
    assert nlp.meta["version"] == parser.model_version()


def test_parses_and_vectors_are_those_of_the_whole_model():
    whole, ours = spacy.load(parser.MODEL), parser.load_parser()
    for text in ("Isn't the Frisbee near two dogs' bowls?", "Is a hearing scheduled on the xqzzy today?"):
        expected, found = whole(text), ours(text)
        assert np.array_equal(found.tensor, expected.tensor)
        assert [(t.tag_, t.dep_, t.head.i) for t in found] == [(t.tag_, t.dep_, t.head.i) for t in expected]
    first = list(islice(parser.words_with_vectors(), 1000))
    assert [word for word, _ in first] == [whole.vocab.strings[key] for key in islice(whole.vocab.vectors, 1000)]
    assert all(np.array_equal(vector, whole.vocab.get_vector(word)) for word, vector in first)


@pytest.mark.parametrize("function", [parser.model_version, parser.load_parser.__wrapped__])
def test_a_missing_model_names_the_cure(monkeypatch, function):
    monkeypatch.setattr(parser, "MODEL", "en_core_web_absent")
    with pytest.raises(BinvqaError) as error:
        function()
    assert f"{sys.executable} -m spacy download en_core_web_absent" in str(error.value)


def test_importing_does_not_import_spacy():
    code = (
        "import sys; from binvqa.language import forms, parser, phrases, tuples;"
        "parser.model_version(); assert 'spacy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
