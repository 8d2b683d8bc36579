import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from binvqa.language.forms import head_noun, is_negated, is_yes_no, takes_yes_or_no


@pytest.mark.parametrize(
    "question",
    [
        "Is the owl asleep?",
        "isn’t the owl asleep",
        "In this scene, is the owl asleep?",
        "Judging by the sky is it late?",
        "When it rains, will the owl get wet?",
        "Dose the owl have a nest?",
        "Si the owl asleep?",
        "The gate is closed?",
        "Any frogs in the pond?",
        "Is the owl asleep or not?",
        "Are there two or more frogs?",
        "Is there anything to read or watch?",
        "Does the owl know where the frog is?",
    ],
)
def test_yes_no_questions(question):
    assert is_yes_no(question)


@pytest.mark.parametrize(
    "question",
    [
        "",
        "Is?",
        "hello world",
        "What is the owl doing?",
        "What's in the tree?",
        "How many frogs are there?",
        "In this scene, where is the owl?",
        "On which branch is the owl?",
        "The owl is holding what?",
        "Is it day or night?",
        "Can you tell what bird this is?",
        "Name the bird.",
    ],
)
def test_other_questions(question):
    assert not is_yes_no(question)


@pytest.mark.parametrize(
    "verb", ["is", "are", "does", "do", "did", "was", "were", "should", "could", "would", "ca", "wo"]
)
@pytest.mark.parametrize("ending", ["n't", "n’t", "nt"])
def test_contractions_negate(verb, ending):
    assert is_negated(f"{verb.capitalize()}{ending} the owl fly?")


@pytest.mark.parametrize("word", ["not", "never", "no", "nobody", "nothing", "none", "neither", "cannot"])
def test_words_that_negate(word):
    assert is_negated(f"Is it {word} there?")


@pytest.mark.parametrize(
    "question", ["Is there a knot in the notebook?", "Does the ant want a nose?", "Is it up or not?", ""]
)
def test_not_negated(question):
    assert not is_negated(question)


@pytest.mark.parametrize(
    ("phrase", "head"),
    [
        ("lady on couch", "lady"),
        ("old man", "man"),
        ("Man's red hat", "hat"),
        ("bottle of wine", "bottle"),
        ("piece of apple pie", "pie"),
        ("one of shelves", "shelves"),
        ("black and white cat", "cat"),
        ("boy and girl", "boy"),
        ("more than one owl", "owl"),
        ("girl standing on log", "girl"),
        ("oil painting on wall", "painting"),
        ("", ""),
    ],
)
def test_head_noun(phrase, head):
    assert head_noun(phrase) == head


@settings(derandomize=True, deadline=None)
@given(st.text())
def test_any_text_is_accepted_and_spacing_is_ignored(text):
    for function in (is_yes_no, is_negated, head_noun):
        assert function(f" {text} ") == function(text)


def test_statements_take_yes_or_no_and_open_questions_and_commands_do_not():
    closed = ["2 yellow blocks touch", "There is a box with 2 or 3 items", "Where it rains, it is wet.", "Is it day?"]
    closed += ["Is there a dog or a cat?", "Do you see a bench or a chair?", "Are all the cups red or blue?"]
    closed += ["Are there two or three birds?", "Does the box have a cube or a ball?", "got any dogs?", "Any dogs?"]
    closed += ["Is the man near the dog or the cat?", "Please tell me if it is day.", "Tell me whether it rains"]
    others = ["what colour is it", "Is it day or night?", "Is it a cat or a dog?", "Describe the scene.", "cat", ""]
    others += [
        "How many?",
        "Is the cup to the left or to the right?",
        "Tell me what it is",
        "Which has a cat or a dog?",
    ]
    assert [text for text in closed + others if takes_yes_or_no(text)] == closed
