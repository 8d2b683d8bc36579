import re

import pytest

from binvqa import grid
from binvqa.config import Settings, load_settings, parse_assignments
from binvqa.errors import BinvqaError
from binvqa.models import verification
from binvqa.scenes.features import LAYOUTS
from binvqa.scenes.vocabulary import CLIPART
from tests.support import ROOT


def test_flags_override_the_file_which_overrides_the_preset(tmp_path):
    (tmp_path / "s.yaml").write_text("preset: paper\nseeds: 5\nlearning_rate: 1e-3\n")
    settings = load_settings(parse_assignments(["seeds=7", "models=prior, ngram"]), str(tmp_path / "s.yaml"), "demo")
    assert (settings.preset, settings.seeds, settings.models) == ("paper", 7, ["prior", "ngram"])
    training = settings.configure(grid.MEMBERS["blind-q"]).settings
    assert (training.optimizer, training.batch_size, training.dropout, training.learning_rate) == (
        "sgd",
        32,
        0.5,
        0.001,
    )
    assert settings.departures() == {"learning_rate": 0.001}


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbfseeds: 2\r\naxes:\r\n\tpair_loss: [0]\r\n",
        '{"axes": {"pair_loss": [0]}, "seeds": "2"}'.encode("utf-16"),
    ],
)
def test_a_settings_file_as_people_save_it(tmp_path, content):
    (tmp_path / "s").write_bytes(content)
    assert load_settings({}, str(tmp_path / "s")) == load_settings({"seeds": 2, "axes": {"pair_loss": [0]}})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 2", "unknown setting 'seed'; did you mean 'seeds'"),
        ("seeds: 0", "seeds = 0"),
        ("seeds: 1\nseeds: 2", "'seeds' is set twice"),
        ("learning_rate: .nan", "finite"),
        ("axes: {seeds: [1]}", "cannot be an axis"),
        ("axes: {drop_features: [hats]}", "drop_features = 'hats'"),
        ("preset: fast", "unknown preset"),
        ("- a", "setting: value"),
        ("axes: {pair_loss: []}", "pair_loss has no values"),
        ("seeds: 2024-13-45", "not valid YAML"),
        ("axes: " + "[" * 5000 + "]" * 5000, "nested"),
        ("axes: &a {dropout: [*a]}", "nested"),
        ("a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9)), "values or more"),
        ("#" * 70_000, "limit"),
    ],
    ids=lambda text: text[:30],
)
def test_wrong_settings_are_named(tmp_path, text, message):
    (tmp_path / "s.yaml").write_text(text)
    with pytest.raises(BinvqaError, match=message):
        load_settings({}, str(tmp_path / "s.yaml"))


def test_letter_case_and_leading_zeros_mean_nothing(tmp_path):
    (tmp_path / "s.yaml").write_text("Preset: Paper\nMax-Epochs: 010\naxes: {Optimizer: [SGD]}\n")
    expected = {"preset": "paper", "max_epochs": 10, "axes": {"optimizer": ["sgd"]}, "device": "cpu"}
    assert load_settings(parse_assignments(["Device=CPU"]), str(tmp_path / "s.yaml")) == load_settings(expected)


def test_each_value_of_an_axis_is_a_variant():
    variants = load_settings(
        {"axes": {"learning_rate": ["1e-3"], "drop_features": ["pose", ["flip", "scene"]]}}
    ).variants()
    assert list(variants) == ["", "learning_rate=0.001", "drop_features=pose", "drop_features=flip+scene"]


def test_the_grid_knows_each_kind_of_features_blocks():
    for kind, layout in LAYOUTS.items():
        assert verification.BLOCKS[kind] == layout(CLIPART).blocks.keys()


def test_every_setting_is_documented():
    names = {*Settings.model_fields, *(name for member in grid.MEMBERS.values() for name in member.settable)}
    assert names <= set(re.findall(r"`(\w+)`", (ROOT / "docs/settings.md").read_text()))
