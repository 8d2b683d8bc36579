"""The joint search of settings, without Ray."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from binvqa.config import load_settings, parse_assignments
from binvqa.errors import BinvqaError
from binvqa.search_space import draw
from binvqa.storage.formats import from_tensors
from tests.support import built_stages, editing, latest, output_of, run_here, unpack, warm_copy

SEARCH = {
    "search": {"learning_rate": {"log": [0.0001, 0.03]}, "dropout": [0.1, 0.5], "pair_loss": [0, 1]},
    "models": "prior,blind-tuple",
    "train_sets": "balanced",
    "max_epochs": 12,
    "min_steps": 1000,
}


def options(finished, member, variant=""):
    models = [model for model in finished.run.models if (model.member, model.variant) == (member, variant)]
    return [from_tensors((finished.folder / model.weights.path).read())[1]["options"] for model in models]


@pytest.fixture(scope="module")
def searched(data, reference, tmp_path_factory):
    return run_here(data, warm_copy(reference, tmp_path_factory.mktemp("search") / "out"), **SEARCH)


def test_poor_candidates_stop_early_and_the_best_runs_with_every_seed(searched):
    tried = latest(output_of(searched))["search"]
    assert list(tried[0]) == ["model", "train", "settings", "epochs", "validation_loss", "chosen"]
    assert {(row["model"], row["train"], *row["settings"]) for row in tried} == {
        ("blind-tuple", "balanced", "dropout", "learning_rate")
    }
    assert sorted(row["epochs"] for row in tried) == [2, 2, 2, 2, 4, 4, 12, 12]
    (winner,) = (row for row in tried if row["chosen"])
    assert winner["validation_loss"] == min(row["validation_loss"] for row in tried)
    trained = options(searched, "blind-tuple")
    assert len(trained) == 2
    assert all(settings.items() >= (winner["settings"] | {"max_epochs": 12}).items() for settings in trained)
    assert searched.run.inputs.left_out == ["the search of pair_loss: it changes none of the chosen models"]


def test_test_labels_have_no_say_and_an_axis_keeps_its_own_value(searched, data, tmp_path):
    for file in unpack(data, tmp_path / "data").glob("*val*annotations.json"):
        with editing(file.parent, file.name) as content:
            for annotation in content["annotations"]:
                annotation |= {"multiple_choice_answer": "no", "answers": [{"answer": "no"}] * 10}
    again = run_here(tmp_path / "data", warm_copy(searched, tmp_path / "out"), **SEARCH, axes={"dropout": [0.25]})
    assert "try_settings" not in built_stages(again)
    assert again.results.search == searched.results.search
    assert [row for row in again.results.validation if not row.variant] == searched.results.validation
    plain, varied = options(again, "blind-tuple")[0], options(again, "blind-tuple", "dropout=0.25")[0]
    assert varied == plain | {"dropout": 0.25}


def test_a_setting_of_the_loss_cannot_win_by_shrinking_it(data, reference, tmp_path):
    """Before a model has learnt anything, its log-loss is that of a coin, whatever its own loss is."""
    settings = {"models": "relational", "train_sets": "balanced", "seeds": 1, "max_epochs": 1, "learning_rate": 1e-9}
    finished = run_here(data, warm_copy(reference, tmp_path / "out"), search={"pair_loss": [0, 5]}, **settings)
    first, second = finished.results.search
    assert first.validation_loss == pytest.approx(second.validation_loss, abs=1e-4)


def test_a_candidate_that_diverges_loses(data, reference, tmp_path):
    output, settings = warm_copy(reference, tmp_path / "out"), {"models": "blind-tuple", "optimizer": "sgd"}
    tried = run_here(data, output, search={"learning_rate": [1e30, 0.01]}, **settings).results.search
    assert [(row.validation_loss is None, row.chosen) for row in tried] == [(True, False), (False, True)] * 2
    with pytest.raises(BinvqaError, match="diverged with every candidate"):
        run_here(data, output, search={"learning_rate": [1e30, 1e31]}, **settings)


@given(st.integers(2, 40), st.floats(1e-6, 0.1), st.integers(1, 500))
def test_draws_differ_and_cover_each_range_evenly(count, low, size):
    space = {"rate": {"log": [low, 1000 * low]}, "size": {"uniform": [size, size + 9]}, "kind": ["a", "b"]}
    drawn = draw(space, count)
    assert drawn == draw(dict(reversed(space.items())), count)
    assert len({repr(values) for values in drawn}) == count
    places = sorted(math.log(values["rate"] / low, 1000) for values in drawn)
    assert all(cell / count - 0.01 <= place <= (cell + 1) / count + 0.01 for cell, place in enumerate(places))
    assert all(type(values["size"]) is int and size <= values["size"] <= size + 9 for values in drawn)


def test_a_small_space_is_tried_whole():
    assert [tuple(values.values()) for values in draw({"a": [1, 2], "b": [3, 4]}, 8)] == [
        (1, 3),
        (1, 4),
        (2, 3),
        (2, 4),
    ]
    assert len({repr(values) for values in draw({"a": [1, 2, 3], "b": [4, 5, 6]}, 8)}) == 8


def test_a_search_as_people_type_it():
    typed = "search={Learning-Rate: {log: [1e-4, 1e-2]}, dropout: {uniform: [0, 0.5]}, optimizer: 'Adam, SGD'}"
    search = load_settings(parse_assignments([typed])).search
    assert search == {
        "learning_rate": {"log": [1e-4, 1e-2]},
        "dropout": {"uniform": [0, 0.5]},
        "optimizer": ["adam", "sgd"],
    }
    assert all(0 < values["dropout"] < 0.5 for values in draw(search, 5))


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("{seeds: [1, 2]}", "cannot be searched"),
        ("{train_fraction: [0.5, 1]}", "cannot be searched"),
        ("{dropout: []}", "needs values"),
        ("{dropout: [0.1, 2]}", "dropout = 2"),
        ("{dropout: {log: [0, 0.5]}}", "above 0"),
        ("{dropout: {uniform: [0.5, 0.1]}}", "a larger one"),
        ("{dropout: {normal: [0.1, 0.5]}}", "write dropout as"),
        ("{optimizer: {uniform: [adam, sgd]}}", "needs a number"),
    ],
)
def test_a_wrong_search_is_named(typed, message):
    with pytest.raises(BinvqaError, match=message):
        load_settings(parse_assignments([f"search={typed}"]))
