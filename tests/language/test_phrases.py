import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from binvqa.language.phrases import noun_phrases


@pytest.mark.parametrize(
    ("question", "phrases"),
    [
        ("What color is the man's shirt?", ["man", "shirt"]),
        ("How many red buses are in the picture?", ["red buses"]),
        ("Is she holding a tennis racket?", ["tennis racket"]),
        ("What kind of bird is on top of the fence?", ["bird", "fence"]),
        ("Is the dog drinking water next to another dog?", ["dog", "water"]),
        ("What time is it?", []),
        ("", []),
    ],
)
def test_known_phrases(question, phrases):
    assert noun_phrases([question]) == [phrases]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.text(), max_size=4))
def test_one_list_a_question(questions):
    found = noun_phrases(iter(questions))
    assert len(found) == len(questions)
    assert all(all(phrases) for phrases in found)
