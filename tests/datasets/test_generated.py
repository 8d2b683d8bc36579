import resource

import numpy as np
import pytest

from binvqa.datasets.generated.archives import generate_into, write_archives
from binvqa.datasets.generated.examples import Recipe, example
from binvqa.datasets.readers.vqa.questions import COMPLEMENT
from binvqa.errors import BinvqaError
from binvqa.storage import locate
from tests.support import finish, start


def rows_of(recipe, split):
    return [row for image_id in range(400) for row in example(recipe, split, image_id)]


def opposite_share(rows):
    answer = {row.question["question_id"]: row.annotation["multiple_choice_answer"] for row in rows}
    return np.mean([answer[id_] != answer[id_ - COMPLEMENT] for id_ in answer if id_ >= COMPLEMENT])


def test_a_seed_gives_the_same_bytes(data, tmp_path):
    write_archives(tmp_path, Recipe(80, test_scenes=10))
    assert {f.name: f.read_bytes() for f in tmp_path.iterdir()} == {f.name: f.read_bytes() for f in data.iterdir()}
    assert len(list(data.glob("*.zip"))) == 14
    assert not list(data.glob("Annotations_Test*"))


def test_it_has_the_quirks_of_the_real_data():
    train, val = (rows_of(Recipe(0), split) for split in ("train", "val"))
    things = [thing for row in train for thing in row.world.things]
    assert {row.annotation["answer_type"] for row in train} == {"yes/no", "number", "other"}
    assert any(thing.clipart.age == "toddler" for thing in things)
    assert any(thing.x < 0 for thing in things)
    assert opposite_share(train) > 0.97  # unchecked, so they claim to be opposite
    assert 0.78 < opposite_share(val) < 0.9
    assert opposite_share(rows_of(Recipe(0, clean=True), "val")) == 1


def test_held_out_val_shares_no_question_and_no_pairing_with_training():
    sides = [[row for row in rows_of(Recipe(0, held_out=True), split) if row.correction] for split in ("train", "val")]
    texts = [{row.question["question"] for row in rows} for rows in sides]
    pairings = [
        {
            (c["primary_object"]["name"], c["secondary_object"]["name"])
            for row in rows
            if "secondary_object" in (c := row.correction)
        }
        for rows in sides
    ]
    assert not texts[0] & texts[1]
    assert pairings[1]
    assert not pairings[0] & pairings[1]


def test_it_never_overwrites_data(data):
    with pytest.raises(BinvqaError, match="not empty"):
        generate_into(locate(data), Recipe(10))


def test_a_full_disk_is_one_message(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    assert "File too large" in finish(start("generate", tmp_path, "--scenes", 100, preexec_fn=limit), code=1)[1]
