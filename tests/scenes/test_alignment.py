import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from binvqa.config import load_settings
from binvqa.datasets.library import FIRST_INSTANCE, LIBRARY, NAME_INDEX
from binvqa.datasets.scene_file import Scene, SceneObject
from binvqa.datasets.scenes import NO_OBJECT, Scenes, scene_table
from binvqa.scenes.alignment import WAYS, Alignment
from binvqa.scenes.information import mutual_information
from tests.benchmarks import plain_features as plain


def scenes_of(*named, park=True):
    def objects(names):
        return sorted(
            SceneObject(FIRST_INSTANCE[NAME_INDEX[name]], 50 * i, 9, 0, 0, 0, b"") for i, name in enumerate(names)
        )

    return Scenes.from_table(scene_table([Scene(park, objects(names)) for names in named]))


def fit(signed):
    """Dogs are asked about where there is a dog, and never where there is a pond. The no rows say the opposite."""
    shown = [["Dog01", "tree"]] * 4 + [["Cat01", "pond", "tree"]] * 4 + [["pond"]] * 9
    rows = pa.table(
        {"primary": ["dog"] * 4 + ["cat"] * 4 + ["dog"] * 9, "secondary": [""] * 17, "answer": ["yes"] * 8 + ["no"] * 9}
    )
    return Alignment.fit([(rows, scenes_of(*shown))], signed, len(LIBRARY))


def aligned(alignment, phrase, names, park=True):
    scenes = scenes_of(names, park=park)
    (item,), (way,) = alignment.align([phrase], scenes)
    return None if item == NO_OBJECT else LIBRARY[scenes.name[item]].name, WAYS[way]


def test_whole_phrase_then_head_noun_then_no_object():
    alignment, names = fit(signed=True), ["tree", "Dog01", "Cat01"]
    assert aligned(alignment, "dog", names) == ("Dog01", "whole phrase")
    assert aligned(alignment, "big cat on grass", names) == ("Cat01", "head noun")
    assert aligned(alignment, "unicorn", names) == (None, "no object")
    assert aligned(alignment, "", names) == (None, "no phrase")
    assert aligned(alignment, "dog", names, park=False) == (None, "no object")
    assert aligned(alignment, "dog", [])[0] is None
    assert alignment.top_phrases(list(NAME_INDEX))["Dog01"] == ["dog"]


@pytest.mark.parametrize(("signed", "name"), [(True, "tree"), (False, "pond")])
def test_only_the_unsigned_sum_picks_an_object_that_the_word_avoids(signed, name):
    assert aligned(fit(signed), "dog", ["pond", "tree"])[0] == name


def test_the_paper_preset_takes_shares_of_all_cooccurrences():
    """The matrix is [[2, 1], [0, 2]]. By rows, the second object would be in 3 of 4 and not in 3 of 5."""
    assert load_settings({"preset": "paper"}).alignment == "cooccurrence"
    presence = np.array([[1, 1], [1, 0], [0, 1], [0, 1]])
    scores = mutual_information(["a", "a", "b", "b"], presence, signed=False, cooccurrence=True)[1]
    np.testing.assert_allclose(scores, 0.8 * np.log(10 / 6) + 0.2 * np.log(5 / 9), rtol=1e-6)


def test_copies_are_picked_evenly_and_by_content():
    scenes = scenes_of(*[["tree"] * count + ["Dog01", "Dog01"] for count in range(200)])
    chosen = fit(True).align(["dog"] * 200, scenes)[0]
    assert 70 < (chosen == 0).sum() < 130
    assert chosen[7] == fit(True).align(["dog"], scenes_of(["tree"] * 7 + ["Dog01", "Dog01"]))[0][0]


@given(st.lists(st.tuples(st.sets(st.sampled_from("abc")), st.sets(st.integers(0, 2))), max_size=30))
def test_mutual_information_is_the_full_sum(rows):
    presence = np.array([[name in names for name in range(3)] for _, names in rows]).reshape(-1, 3)
    terms, scores = mutual_information([said for said, _ in rows], presence, signed=False)
    expected = plain.mutual_information([(said, {LIBRARY[name].name for name in names}) for said, names in rows])
    assert terms == sorted({term for term, _ in expected})
    np.testing.assert_allclose(
        scores.ravel(), [expected[term, c.name] for term in terms for c in LIBRARY[:3]], atol=1e-6
    )
