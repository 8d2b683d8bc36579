"""A world in which a photo's vector is that of the thing that it shows, as an aligned encoder makes it."""

import msgspec
import numpy as np
import pyarrow as pa
import pytest

from binvqa.grid import MEMBERS
from binvqa.language.lexicon import Lexicon
from binvqa.models.model import Context, Session, from_weights, new_model, to_weights

THINGS = [f"thing{letter}" for letter in "abcdefghijkl"]
ANSWERS, WHAT, IS = ["yes", "no", *THINGS], "What is shown?", "Is it there?"


@pytest.fixture(scope="module")
def world():
    vectors = np.eye(16, dtype=np.float16)[: len(ANSWERS)]
    lexicon = Lexicon([""], np.zeros((1, 8), np.float16)).covering([WHAT, IS, *ANSWERS])
    return Context(lexicon, msgspec.json.encode({"voted": ANSWERS}), crops=vectors[2:], texts=vectors)


def rows_about(things, world):
    """What each photo shows, and whether it shows that thing, or the one before it."""
    rows = []
    for thing in things:
        cases = [(WHAT, [], THINGS[thing]), (IS, world.crops[thing], "yes"), (IS, world.crops[thing - 1], "no")]
        for question, vector, answer in cases:
            row = {"question_id": len(rows), "group_id": len(rows), "validation": len(rows) % 10 == 0}
            row |= {"question": question, "answer": answer, "answers": [], "crops": [thing] * 5}
            rows.append(row | {"question_vector": np.array(vector, np.float16)})
    return pa.Table.from_pylist(rows)


def test_it_answers_about_things_that_no_training_question_had_and_is_restored_without_the_texts(world):
    member, unseen = MEMBERS["likeness"].having({"max_epochs": 3}), rows_about([10, 11], world)
    model, rows = new_model(member, world), rows_about([*range(10)] * 10, world)
    asked_nothing = rows_about([10, 11] * 10, world).filter(np.arange(60) % 3 == 2)
    model.learn(model.prepare(pa.concat_tables([rows, asked_nothing])), Session())
    restored = from_weights(to_weights(model, member), member, Context(world.lexicon, world.fitted, world.crops))
    assert restored.predict(unseen)["answer"].to_pylist() == unseen["answer"].to_pylist()
    assert restored.predict(unseen) == model.predict(unseen)


def test_answers_share_the_target_by_their_marks(world):
    given = [["yes"] * 7 + ["no"] * 2 + ["unlisted"], []]
    read = new_model(MEMBERS["likeness"], world).targets(pa.table({"answer": ["yes", "no"], "answers": given}))
    np.testing.assert_allclose(read(np.arange(2))["shares"][:, :2], [[1 / 1.6, 0.6 / 1.6], [0, 1]], atol=1e-6)
