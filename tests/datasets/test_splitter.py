import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from binvqa.datasets.links import GROUP, IMAGE, NO_LINK, PAIR, RARE_TEXT, REPEAT, Links
from binvqa.datasets.pairs import find_opposite_pairs
from binvqa.datasets.readers.vqa.questions import COMPLEMENT, with_groups
from binvqa.datasets.splitter import Splitter, find_families
from tests.evaluation.simulation import build_rows


def table(originals, complements, answers=None):
    ids = [*sorted(originals), *(COMPLEMENT + id_ for id_ in sorted(complements))]
    columns = {"question_id": ids, "image_id": [id_ if id_ >= COMPLEMENT else id_ // 10 for id_ in ids]}
    return with_groups(pa.table(columns | ({"answer": answers} if answers else {})))


def test_pairs_are_found_by_id_and_true_ones_by_majority():
    rows = table([10, 11, 20, 30], [10, 11, 20, 41], ["yes", "yes", "sun", "no", "no", "yes", "no", "yes"])
    assert rows["group_id"].to_pylist() == [10, 11, 20, 30, 10, 11, 20, 41]
    assert find_opposite_pairs(rows).tolist() == [[0, 4]]
    assert rows["family_id"].to_pylist() == [1, 1, 2, 3, 1, 1, 2, 4]


@given(st.sets(st.integers(0, 2000), min_size=30, max_size=200), st.floats(0.1, 1))
def test_validation_is_a_tenth_of_the_scenes_and_splits_no_pair(ids, fraction):
    rows = table(ids, list(ids)[::2])
    scenes = rows["family_id"].to_numpy()
    train, validation = Splitter(scenes).hold_out(train_fraction=fraction)
    assert not set(scenes[validation]) & set(scenes[~validation])
    assert len(set(scenes[validation])) == max(1, round(len(set(scenes)) / 10))
    assert not (train & validation).any()
    assert np.array_equal(validation, Splitter(scenes).hold_out().test)


def build_links(**columns):
    return Links(build_rows({"answer": [index % 2 for index in range(len(columns["question"]))]} | columns))


KEYS = st.lists(st.tuples(*[st.integers(0, 40)] * 3), min_size=2, max_size=60)


@given(KEYS)
def test_folds_part_no_link_that_is_reported_as_kept_and_train_on_no_purged_row(keys):
    groups, images, nouns = map(list, zip(*keys, strict=True))
    links = build_links(question=[f"Is it w{noun}?" for noun in nouns], group=groups, image=images)
    families, keys = find_families(links), links.declared | {PAIR: links.inferred_pairs, RARE_TEXT: links.rare_texts}
    splits = list(Splitter.for_folds(links, families).split(links.answer_signs))
    assert len(splits) > 1
    assert (sum(test.astype(int) for _, test in splits) == 1).all()
    for train, test in splits:
        for name in (*families.kept, PAIR, RARE_TEXT):
            assert set(keys[name][train]) & set(keys[name][test]) <= {NO_LINK}


def test_a_link_that_joins_nearly_all_rows_is_cut_and_the_others_are_kept():
    links = build_links(question=[f"Is it w{row // 6}?" for row in range(60)], image=["one"] * 60)
    families = find_families(links)
    assert (families.kept, families.cut, families.codes.max()) == ((REPEAT,), (IMAGE,), 9)
    chain = build_links(
        question=["Is it?"] * 60, group=[row // 2 for row in range(60)], image=[(row + 1) // 2 for row in range(60)]
    )
    assert find_families(chain).kept == (GROUP,)


def test_frequent_questions_are_paired_only_if_they_tie_far_more_often_than_chance():
    questions, images = [f"Is it w{row // 20}?" for row in range(400)], list(range(400))
    paired = build_links(question=questions, image=images)
    assert np.bincount(paired.inferred_pairs).tolist() == [2] * 200
    assert not np.bincount(paired.inferred_pairs, paired.answer_signs).any()
    coins = (np.random.default_rng(0).random(400) < 0.5).tolist()
    assert (build_links(question=questions, image=images, answer=coins).inferred_pairs == NO_LINK).all()


def test_a_rare_question_links_its_rows_unless_their_groups_already_pair_them():
    questions, images = [f"Is it w{row // 4}?" for row in range(80)], list(range(80))
    assert find_families(build_links(question=questions, image=images)).codes.max() + 1 == 20
    paired = build_links(question=questions, image=images, group=[row // 2 for row in range(80)])
    assert find_families(paired).codes.max() + 1 == 40
