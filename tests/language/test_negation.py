import pytest
from hypothesis import given
from hypothesis import strategies as st

from binvqa.language.forms import takes_yes_or_no
from binvqa.language.negation import Polarity, read_negation
from binvqa.language.text import words
from binvqa.language.tuples import extract_tuples

TAGGED = [
    "Is there a rabbit or not?",
    "Is there a rabbit, or no?",
    "Is there a rabbit, yes or no?",
    "Yes or no: is there a rabbit?",
    "Is there a rabbit? Please answer yes or no.",
    "Is there a rabbit (yes/no)?",
    "Is there a rabbit or no rabbit?",
    "Is there a rabbit or isn't there?",
    "Is there a rabbit, or is there not?",
    "Is there or isn’t there a rabbit?",
    "Is there or is there not a rabbit?",
]


def test_asking_for_yes_or_no_changes_nothing():
    assert {(its.polarity, " ".join(its.words)) for its in map(read_negation, TAGGED)} == {(0, "is there a rabbit")}
    assert set(extract_tuples(TAGGED)) == {("rabbit", "", "", False)}
    assert all(map(takes_yes_or_no, TAGGED))


@pytest.mark.parametrize(
    ("question", "polarity", "plain"),
    [
        ("There is a rabbit, isn't there?", Polarity.PLAIN, "there is a rabbit"),
        ("The dog is asleep, no?", Polarity.PLAIN, "the dog is asleep"),
        ("Tell me whether or not it rains", Polarity.PLAIN, "tell me whether it rains"),
        ("Is the dog asleep or not asleep?", Polarity.PLAIN, "is the dog asleep"),
        ("Is it not true that there is no rabbit?", Polarity.PLAIN, "is it true that there is rabbit"),
        ("Is the cat not here?", Polarity.NEGATED, "is the cat here"),
        ("Is there no rabbit, yes or no?", Polarity.NEGATED, "is there rabbit"),
        ("The cat isnt here.", Polarity.NEGATED, "the cat is here"),
        ("Is no one near the dog?", Polarity.NEGATED, "is anyone near the dog"),
        ("Is there nothing on the table?", Polarity.NEGATED, "is there anything on the table"),
        ("Is neither the cat nor the dog asleep?", Polarity.NEGATED, "is either the cat or the dog asleep"),
        ("Is the man with the hat not smiling?", Polarity.NEGATED, "is the man with the hat smiling"),
        ("Can you tell me if there is no dog?", Polarity.NEGATED, "can you tell me if there is dog"),
        ("Isnt the cat here?", Polarity.INVERTED, "is the cat here"),
        ("In this scene, isn't the cat here?", Polarity.INVERTED, "in this scene is the cat here"),
    ],
)
def test_polarity_and_the_plain_sentence(question, polarity, plain):
    assert read_negation(question) == (polarity, plain.split())


@pytest.mark.parametrize(
    "question",
    [
        "Is there a no smoking sign?",
        "Is the man in the middle of nowhere?",
        "Is the man with no hat near the dog?",
        "Is the dog that is not asleep on the rug?",
        "Is there a dog but no cat?",
        "Is she running so she won't be late?",
        "If it doesn't rain, will they play?",
        "It's a knot, it's red.",
    ],
)
def test_a_negation_of_a_part_does_not_turn_the_answer_round(question):
    assert read_negation(question) == (Polarity.PLAIN, words(question))


def test_a_negated_question_has_the_tuple_of_its_plain_form():
    found = extract_tuples(["Is nobody near the dog?", "Is no one near the dog?"])
    assert set(found) == {("anyone", "near", "dog", True)}


@given(st.lists(st.sampled_from(["is", "there", "the", "dog", "not", "no", "nobody", "with", "if"]), max_size=8))
def test_a_closing_or_not_never_matters(said):
    question = " ".join(["is", *said, "here"])
    assert read_negation(f"{question} or not?") == read_negation(f"{question}?")
