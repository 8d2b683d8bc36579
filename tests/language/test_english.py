import pytest
from hypothesis import given
from hypothesis import strategies as st

from binvqa.language import english, wordnet
from binvqa.language.english import MANY
from binvqa.language.simplifying import simplified
from binvqa.language.spelling import Speller


def quantifier(text):
    found, length = english.quantifier_at(said := simplified(text.split()))
    return found.kind, found.low, found.high, " ".join(said[length:])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("three dogs", ("count", 3, 3, "dogs")),
        ("at least 2 of the dogs", ("count", 2, MANY, "dogs")),
        ("two or more dogs", ("count", 2, MANY, "dogs")),
        ("two dogs at most", ("count", 0, 2, "dogs")),
        ("no more than four dogs", ("count", 0, 4, "dogs")),
        ("fewer than three dogs", ("count", 0, 2, "dogs")),
        ("a single dog", ("count", 1, 1, "dog")),
        ("none of the dogs", ("count", 0, 0, "dogs")),
        ("nobody", ("count", 0, 0, "person")),
        ("both of the dogs", ("every", 2, MANY, "dogs")),
        ("all three dogs", ("every", 3, MANY, "dogs")),
        ("any dogs in the picture", ("count", 1, MANY, "dogs")),
    ],
)
def test_quantifiers(text, expected):
    assert quantifier(text) == expected


@given(st.sampled_from(sorted(english.NUMBERS)), st.sampled_from(["", "at least", "more than", "exactly", "at most"]))
def test_a_number_means_the_same_in_words_and_in_digits(number, bound):
    assert quantifier(f"{bound} {number} dogs") == quantifier(f"{bound} {english.NUMBERS[number]} dogs")


def test_wordnet_gives_base_forms_and_kinds():
    assert [wordnet.base_form(word, wordnet.NOUN) for word in ("mice", "puppies", "grass", "zzz")] == [
        "mouse", "puppy", "grass", "",
    ]  # fmt: skip
    assert wordnet.base_form("sitting", wordnet.VERB) == "sit"
    assert "animal" in [sense.words[0] for sense in wordnet.senses("rabbit", wordnet.NOUN)[0].ancestors()]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("rabit", "rabbit"),
        ("pupies", "puppies"),
        ("traingle", "triangle"),
        ("atleast", "at least"),
        ("habit", "habit"),  # a real word
        ("wug", "wug"),  # the data's own
        ("zzzzz", "zzzzz"),
    ],
)
def test_typos(typed, meant):
    speller = Speller({"at": 0.2, "least": 0.2, "wug": 0.1, "rug": 0.5}, {"rabbit", "puppy", "triangle"})
    assert " ".join(speller(typed)) == meant
