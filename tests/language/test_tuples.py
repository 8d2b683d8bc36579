"""Known tuples: the paper's examples, plain forms, and forms that the parser gets wrong."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from binvqa.language import labels
from binvqa.language.text import words
from binvqa.language.tuples import QuestionTuple, extract_tuples

PAPER = {
    # Section 4
    "Is there a cat in the room?": "cat|in|room",
    "Is the dog asleep": "dog|asleep|",
    "Is the woman on couch petting the dog?": "woman on couch|petting|dog",
    "Is the dog in the room?": "dog|in|room",
    "Is there a cat in the image?": "cat||",
    # Appendix G
    "Are the children having a good time?": "children|having|good time",
    "Is she playing football?": "she|playing|football",
    "Are there leaves on the trees?": "leaves|on|trees",
    "Is the girl pushing the cat off the stool?": "girl|pushing|cat off stool",
    "Is the lady on the couch?": "lady|on|couch",
    "Is the lady on the couch petting the dog?": "lady on couch|petting|dog",
    "Is it night time?": "night time||",
    "Are the scooters facing opposite directions?": "scooters|facing|opposite directions",
    "Is the pretty girl holding beautiful flowers?": "pretty girl|holding|beautiful flowers",
    "Is the dog in front of the door?": "dog|in front of|door",
    "Is the boy having fun with the dog?": "boy|having fun with|dog",
    # Figures 1, 4 and 10
    "Is the girl walking the bike?": "girl|walking|bike",
    "Is the boy afraid of the turtle?": "boy|afraid of|turtle",
    "Are they playing football?": "they|playing|football",
    "Are there books on the bookshelf?": "books|on|bookshelf",
    "Is the TV on?": "tv|on|",
    "Is the woman going to hug the man?": "woman|going to hug|man",
    "Are there plants on the mantel?": "plants|on|mantel",
    "Is the girl going to throw the frisbee?": "girl|going to throw|frisbee",
    "Is the boy on the sidewalk?": "boy|on|sidewalk",
    "Is the baby sitting on the bench?": "baby|sitting on|bench",  # the figure drops "on"; appendix G's rules keep it
    "Is the dog jumping?": "dog|jumping|",
    "Is the woman dancing?": "woman|dancing|",
    "Is the dog being active?": "dog|being active|",
    "Is the girl petting the cat?": "girl|petting|cat",
    "Is the dog passing the woman?": "dog|passing|woman",
}
PLAIN = {
    "Is the cat to the left of the dog?": "cat|to left of|dog",
    "Is the cat left of the dog?": "cat|left of|dog",
    "Is the owl on the right side of the tree?": "owl|on right side of|tree",
    "Is the owl on the left?": "owl|on|left",
    "Are there two dogs?": "two dogs||",
    "Is there more than one owl?": "more than one owl||",
    "Are there at least three owls in the tree?": "at least three owls|in|tree",
    "Are there more cats than dogs?": "cats|more than|dogs",
    "Is the man facing the tree?": "man|facing|tree",
    "Is the girl near the pond?": "girl|near|pond",
    "Is the owl bigger than the frog?": "owl|bigger than|frog",
    "Does the girl have a shovel?": "girl|have|shovel",
    "Is the woman's scarf red?": "woman scarf|red|",
    "Is the animal a frog?": "animal||frog",
    "Is it foggy?": "it|foggy|",
    "Is this a kitchen?": "kitchen||",
    "Are the owl and the frog looking at each other?": "owl and frog|looking at|each other",
    "Is the boy on the left near the frog?": "boy on left|near|frog",
    "Is the girl standing on the log tired?": "girl standing on log|tired|",
    "Is the pie the girl is holding hot?": "pie girl holding|hot|",
    "Is the frog hiding because the owl is near?": "frog|hiding|",
    "Is the girl on the teeter-totter?": "girl|on|teeter-totter",
}
FRAMED = {
    "Do you think the owl is hungry?": "owl|hungry|",
    "Is the owl hungry, do you think?": "owl|hungry|",
    "Do you guess the owl is hungry?": "owl|hungry|",
    "Does it look like the owl wants the frog?": "owl|wants|frog",
    "Does it look like a kitchen?": "kitchen||",
    "Does he look like a doctor?": "he|look like|doctor",
    "Could you see a frog in this picture?": "frog||",
    "In this scene, is the owl asleep?": "owl|asleep|",
    "If it rains, will the owl get wet?": "owl|get wet|",
    "The gate is closed?": "gate|closed|",
    "Dose the owl have a nest?": "owl|have|nest",
    "IS  THE OWL IN THE TREE ??": "owl|in|tree",
}
MISPARSED = {
    "Is the season summer?": "season||summer",
    "Is the window open?": "window|open|",
    "Is the deer drinking water?": "deer|drinking|water",
    "Are the two owls friends?": "two owls||friends",
    "Would a horse fit in the sandbox?": "horse|fit in|sandbox",
    "Does the girl like the frog?": "girl|like|frog",
    "Is the coat rack near the sofa?": "coat rack|near|sofa",
    "Is the girl on the right stretching?": "girl on right|stretching|",
}
KNOWN = PAPER | PLAIN | FRAMED | MISPARSED
QUICK = settings(derandomize=True, deadline=None, max_examples=60)
VOCABULARY = sorted({word for question in KNOWN for word in question.split()} | {",", "'s", "-", "not", "that"})


@pytest.mark.parametrize(("question", "slots"), KNOWN.items())
def test_known_tuple(question, slots):
    assert extract_tuples([question]) == [(*slots.split("|"), False)]


@pytest.mark.parametrize(
    "question",
    [
        "Is the cat not on the ground?",
        "Isn’t the cat on the ground?",
        "isnt the cat on the ground",
        "Is there no cat on the ground?",
    ],
)
def test_negation_changes_only_the_flag(question):
    assert extract_tuples([question]) == [QuestionTuple("cat", "on", "ground", True)]


def test_a_tuple_does_not_depend_on_its_batch():
    assert extract_tuples(iter(KNOWN)) == [extract_tuples([question])[0] for question in KNOWN]


def test_each_distinct_question_is_parsed_once(monkeypatch):
    nlp, parsed = labels.load_parser(), []
    pipe = nlp.pipe
    monkeypatch.setattr(nlp, "pipe", lambda texts, **options: parsed.extend(texts) or pipe(texts, **options))
    tuples = extract_tuples(["Is the owl asleep?", "Is it foggy?", "is the owl asleep", "Is it foggy?"])
    assert [found.primary for found in tuples] == ["owl", "it", "owl", "it"]
    assert len(parsed) == 2


def test_no_words_give_an_empty_tuple():
    assert extract_tuples([]) == []
    assert extract_tuples(["", " ?", "猫"]) == [("", "", "", False)] * 3


@QUICK
@given(st.lists(st.text(), max_size=4))
def test_any_text_gives_a_tuple(questions):
    assert len(extract_tuples(questions)) == len(questions)


@QUICK
@given(st.lists(st.sampled_from(VOCABULARY), max_size=14).map(" ".join))
def test_slots_hold_only_lower_case_words_of_the_question(question):
    text = " ".join(extract_tuples([question])[0][:3])
    assert text == text.lower()
    assert set(words(text)) <= set(words(question))
