"""The reasoner on small scene graphs, with answers that can be checked by eye."""

import json
from random import Random

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from binvqa import grid
from binvqa.columns import concat_columns
from binvqa.datasets.graphs import read_graph
from binvqa.datasets.scenes import scene_table
from binvqa.language import english
from binvqa.language.vectors import from_spacy
from binvqa.models.answers import probability_of_yes
from binvqa.models.model import Context, Session, from_weights, new_model, to_weights


def scene(*things):
    """Each thing is "attributes and name", x, y, and perhaps its size and its relations to other things' numbers."""
    objects = {}
    for number, (text, x, y, *rest) in enumerate(things):
        *attributes, name = text.split()
        size, relations = (*rest, {})[:2] if rest else (20, {})
        stated = [{"name": relation, "object": other} for relation, other in relations.items()]
        box = {"x": x - size / 2, "y": y - size / 2, "w": size, "h": size}
        objects[number] = {"name": name, "attributes": attributes, "relations": stated, **box}
    return read_graph(json.dumps({"width": 600, "height": 400, "objects": objects}).encode(), "scene")


GARDEN = scene(
    ("brown rabbit", 50, 300),
    ("white dog", 120, 300, 20, {"chasing": 0}),
    ("green tree", 200, 280),
    ("red bird", 190, 230),
    ("red bird", 400, 60),
    ("blue bird", 230, 240),
    ("woman", 560, 300),
    ("brown basket", 420, 330, 80),
    ("red apple", 400, 330, 20, {"in": 7}),
    ("green apple", 440, 330, 20, {"in": 7}),
)


def table(questions, scenes, answers=None):
    numbers = np.arange(len(questions))
    columns = {"question_id": numbers, "image_id": numbers, "question": questions}
    if answers:
        columns |= {"answer": ["yes" if answer else "no" for answer in answers], "answers": [[]] * len(answers)}
        columns |= {"group_id": numbers, "family_id": numbers, "complement": numbers < 0}
        columns |= {"validation": numbers % 10 == 1}
    return concat_columns([pa.table(columns), scene_table(scenes)])


@pytest.fixture(scope="module")
def context():
    return Context(from_spacy([]))


def trained(context, questions, scenes, answers, **settings):
    member = grid.MEMBERS["reasoner"].having({"label_noise": 0} | settings)
    model = new_model(member, context)
    model.learn(model.prepare(table(questions, scenes, answers)), Session())
    return from_weights(to_weights(model, member), member, context)


@pytest.fixture(scope="module")
def novice(context):
    """It has seen one scene and two questions, so all that it knows is general English."""
    return trained(context, ["Is there a dog?", "Is there a tree?"], [GARDEN] * 2, [True] * 2, max_epochs=1)


def chance(model, question, shown=GARDEN):
    return probability_of_yes(model.predict(table([question], [shown])))[0]


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("Is there a bunny?", "Is there a giraffe?"),
        ("Are there 3 birds?", "Are there two birds?"),
        ("Can you see at least five animals?", "Can you see more than five animals?"),
        ("Is there any food?", "Are there three people?"),
        ("Are there more birds than apples?", "Are there fewer birds than dogs?"),
        ("Are there as many dogs as rabbits?", "Are there as many dogs as birds?"),
        ("Are all the birds above the dog?", "Are all the birds red?"),
        ("Are most of the birds red?", "Are both apples green?"),
        ("None of the birds is green.", "No bird is near the tree."),
        ("Not all birds are near the tree.", "Is the dog not near the rabbit?"),
        ("Is there a dog or a red rabbit?", "Is there a dog and a red rabbit?"),
        ("Is there a dog but no green bird?", "Is there neither a dog nor a green bird?"),
        ("Isn't there a rabbit?", "Is there no rabbit?"),
        ("Yes or no: is there a rabbit?", "Is there or is there not a blue dog?"),
        ("Tell me whether or not there is a rabbit.", "There is a blue dog, isn't there?"),
        ("Is there a rabbit or not?", "Is there a blue dog or not?"),
        ("Is the dog between the rabbit and the tree?", "Is the woman between the rabbit and the tree?"),
        ("Is the dog closer to the rabbit than to the woman?", "Is the dog closer to the woman than the basket is?"),
        ("Is the animal closest to the rabbit a dog?", "Is the animal closest to the tree a rabbit?"),
        ("Is the bird that is blue to the right of the tree?", "Is the bird that is blue left of the tree?"),
        ("Are the dog and the rabbit near each other?", "Are the dog and the woman close together?"),
        ("Are the dog and the rabbit left of the tree?", "Are the woman and the rabbit left of the tree?"),
        ("The dog is white and the rabbit is brown.", "The dog is brown and the rabbit is white."),
        ("There is a basket with exactly two apples.", "There is a basket with only red apples."),
        ("Is there a green apple in the basket?", "Is there a bird in the basket?"),
        ("Are the apples different colours?", "Are the birds the same color?"),
        ("Is the dog chasing the rabbit?", "Is the rabbit chasing the dog?"),
        ("Is the woman on the right?", "Is the rabbit on the right side of the picture?"),
        ("is ther a brown rabit", "is ther a whtie rabit"),
    ],
)
def test_general_english_needs_no_training(novice, true, false):
    assert chance(novice, true) > 0.65
    assert chance(novice, false) < 0.35


def test_an_object_that_training_never_saw_is_known_by_its_name(novice):
    farm = scene(("purple horse", 100, 100), ("wug", 130, 100), ("tractor", 500, 300))
    for question in ("Is there an animal?", "Is the wug near the purple horse?", "Is there a vehicle?"):
        assert chance(novice, question, farm) > 0.9
    assert chance(novice, "Is the tractor near the horse?", farm) < 0.1


def test_it_says_why(novice):
    why = novice.explain(table(["Is a red brid near the tree?"], [GARDEN]))
    assert why["reading"] == "[there is at least 1 ((red and bird) and [near at least 1 tree])]"
    assert why["steps"][-2]["objects"] == ["bird at 190, 230"]
    assert why["steps"][-1]["probability"] > 0.9
    assert (why["read_as"], why["unknown_words"]) == ({"brid": "bird"}, [])
    assert json.dumps(why)


def test_an_unknown_word_is_named_and_leaves_it_unsure(novice):
    why = novice.explain(table(["Is the woman Norwegian?"], [GARDEN]))
    assert why["unknown_words"] == ["norwegian"]
    assert why["scene_decides"] < 0.3
    assert 0.35 < chance(novice, "Is the woman Norwegian?") < 0.65


def test_it_learns_coined_words_from_labels_and_guesses_where_the_scene_cannot_tell(context):
    """A blicket is a dax or a wug, and to gorp something is to be above it. No scene shows what is tasty."""
    rng, rows = Random(0), []
    for number in range(2400):
        things = [(name, rng.randrange(600), rng.randrange(400)) for name in ("zorb", "toma")]
        things += [(rng.choice(["dax", "wug", "fep"]), rng.randrange(600), rng.randrange(400)) for _ in range(3)]
        blickets, asked = sum(name in ("dax", "wug") for name, *_ in things), rng.randint(1, 3)
        question, answer = [
            (f"There are exactly {asked} blickets.", blickets == asked),
            ("The zorb is gorping the toma.", things[0][2] < things[1][2]),
            ("Is the zorb tasty?", rng.random() < 0.8),
        ][number % 3]
        rows.append((question, scene(*things), answer))
    model = trained(context, *map(list, zip(*rows[:2100], strict=True)))
    questions, scenes, answers = map(list, zip(*rows[2100:], strict=True))
    yes = probability_of_yes(model.predict(table(questions, scenes)))
    right = (yes > 0.5) == answers
    assert right[0::3].mean() > 0.97
    assert right[1::3].mean() > 0.95
    assert yes[2::3] == pytest.approx(0.8, abs=0.1)


WORDS = sorted(english.GRAMMATICAL_WORDS) + 12 * ["dog", "birds", "red", "same", "color", "sitting", "the", "a", "2"]


@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=14).map(" ".join) | st.text(), min_size=10, max_size=20))
def test_any_words_on_any_scene_get_a_probability_and_a_reason(novice, questions):
    scenes = [(GARDEN, scene(), scene(("dog", 0, 0, 0)))[number % 3] for number in range(len(questions))]
    rows = table(questions, scenes)
    yes = probability_of_yes(novice.predict(rows))
    assert ((yes > 0) & (yes < 1)).all()
    assert all(novice.explain(rows.slice(row, 1))["reading"] for row in range(3))
