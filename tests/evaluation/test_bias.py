"""Bias is claimed where there is some, and nothing leaks into the blind baselines or hides it."""

import json
from random import Random

import numpy as np
import pyarrow as pa
import pytest
from sklearn.linear_model import LogisticRegression

import binvqa
from binvqa.evaluation import regression
from binvqa.evaluation.audit import audit_data
from binvqa.storage import locate
from tests.support import call, run_here
from tests.worlds import graph, thing, write_table, write_world


def build_pairs(text_count, pairs_per_text=1):
    """No column says that these are pairs."""
    return [
        {"question": f"Is w{text % 20} behind v{text // 20}?", "answer": answer, "image": f"{text}-{copy}-{answer}"}
        for text in range(text_count)
        for copy in range(pairs_per_text)
        for answer in ("yes", "no")
    ]


def build_biased(count):
    return [
        {"question": f"Is the u{row} {['sunny', 'foggy'][row % 2]}?", "answer": ["yes", "no"][row % 2], "image": row}
        for row in range(count)
    ]


def build_random(count, copies=1, seed=0):
    rng = Random(seed)
    answers = rng.sample(["yes", "no"] * (count // 2), count)
    return [
        {"question": f"Is the w{row % 20} near the v{row // 20}?", "answer": answer, "image": row}
        for row, answer in enumerate(answers)
        for _ in range(copies)
    ]


@pytest.fixture
def audit(tmp_path):
    def audit_rows(rows):
        write_table(tmp_path / "rows.csv", rows)
        return audit_data(locate(tmp_path / "rows.csv"), False)[-1]

    return audit_rows


@pytest.mark.parametrize(("text_count", "pairs_per_text"), [(200, 1), (60, 3), (20, 10), (6, 40)])
def test_undeclared_opposite_pairs_score_fifty_and_hide_no_bias(audit, text_count, pairs_per_text):
    pairs = build_pairs(text_count, pairs_per_text)
    assert set(audit(pairs).blind.values()) == {50}
    assert audit(pairs + build_biased(500)).bias[0].blind == pytest.approx(100 - 50 * len(pairs) / (len(pairs) + 500))


def test_pairs_that_chain_the_images_do_not_drive_the_score_below_chance(audit):
    images = Random(0).sample(range(800), 800)
    found = audit([row | {"image": image // 4} for row, image in zip(build_pairs(400), images, strict=True)])
    assert list(found.blind.values()) == pytest.approx([50] * 3, abs=4)
    assert "No fold is trained on part of opposite pairs" in found.verdict[-1]


def test_a_hold_out_keeps_opposite_pairs_and_identical_scenes_together(tmp_path):
    write_table(tmp_path / "pairs/q.csv", build_pairs(200))
    assert run_here(tmp_path / "pairs", tmp_path / "out", models="ngram").results.rows[0].mean == 50
    rows = [{"question": f"Is it w{row}?", "answer": row % 2, "image": f"s{row}"} for row in range(100)]
    write_world(tmp_path / "scenes", rows, {f"s{row}": graph(thing("cube", row // 5)) for row in range(100)})
    finished = run_here(tmp_path / "scenes", tmp_path / "out", models="prior")
    assert finished.run.inputs.rows == {"train": 80, "test": 20}
    assert not any("train also has" in note for note in finished.run.inputs.notes)


@pytest.mark.parametrize("image", [None, "one.jpg", "own"])
def test_repeated_rows_give_no_blind_gain(audit, image):
    rows = [row | ({} if image == "own" else {"image": image}) for row in build_random(100, copies=4)]
    found = audit(rows)
    assert (found.bias[0].significant, found.bias[0].blind < 58) == (False, True)
    assert ("cannot keep together each image's rows" in found.verdict[-1]) == (image == "one.jpg")


def test_the_prior_is_the_best_constant_answer_and_an_unbiased_verdict_claims_nothing():
    compared = binvqa.compare([row | {"prediction": row["answer"]} for row in build_random(200)])
    assert compared.findings.row("prior").mean == compared.findings.bias[0].constant == 50
    assert compared.verdict[0].startswith("No language bias was detected")
    assert "gets wrong" not in str(compared)


def test_a_category_that_gives_the_answer_away_is_hidden_from_the_overall_baseline():
    rows = [
        {"question": f"Is it about {topic}?", "answer": topic == genre, "image": f"{genre}{n}", "category": genre}
        for genre in ("art", "Art", "law", "LAW")
        for n in range(5)
        for topic in ("art", "law")
    ]
    rows = [row | {"answer": row["category"].lower() in row["question"], "prediction": "yes"} for row in rows]
    compared = binvqa.compare(rows)
    assert [(bias.blind, bias.significant) for bias in compared.findings.bias] == [
        (50, False),
        (100, True),
        (100, True),
    ]
    assert "benchmarks of their own" in compared.verdict[0]


def test_the_verdict_names_the_worst_category_and_its_words_and_blames_no_model(capsys, tmp_path):
    rows = [row | {"category": "weather"} for row in build_biased(200)] + [
        row | {"category": "layout", "image": f"r{row['image']}"} for row in build_random(200, seed=1)
    ]
    compared = binvqa.compare([row | {"prediction": row["answer"]} for row in rows])
    assert "The worst is weather" in compared.verdict[0]
    assert '"sunny" (100% yes)' in compared.verdict[0]
    assert "property of the benchmark, not of a model" in compared.verdict[0]
    assert "p < 0.001" in str(compared)
    assert compared.bias.significant.tolist() == [True, False, True]
    assert "<bool>" not in call(capsys, "compare", "--help")[1]


def test_a_shared_prefix_does_not_empty_the_table_of_openings(audit):
    rows = [{"question": f"{['Is it', 'Does it get'][n % 2]} warm out w{n}?", "answer": n % 2} for n in range(40)]
    found = audit([row | {"question": f"Answer with one word: {row['question']}"} for row in rows])
    assert ([opening.accuracy for opening in found.openings], found.blind["first four words"]) == ([100, 100], 100)


def test_a_group_of_different_questions_is_no_pair(audit):
    found = audit([row | {"group": index // 4} for index, row in enumerate(build_biased(40))])
    assert (found.pairs, found.true_pairs, found.unbalanced_share) == (0, 0, 100)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda row: row, "Every test row is also in train"),
        (lambda row: row | {"answer": row["answer"] == "no", "image": "x"}, '"the opposite of train" scores 100.0'),
    ],
)
def test_check_and_audit_report_a_leak_between_splits(tmp_path, capsys, change, message):
    write_table(tmp_path / "train.csv", build_random(100))
    write_table(tmp_path / "test.csv", list(map(change, build_random(100))))
    code, output = call(capsys, "check", "--data", tmp_path)
    assert (code, message in output) == (1, True)
    assert message in json.loads(call(capsys, "audit", "--data", tmp_path, "--json")[1])[1]["leaks"][0]


def test_opposite_cue_words_in_train_are_reported(audit):
    rows = build_biased(200)
    flipped = [row | {"answer": row["answer"] == "no", "split": "test"} for row in rows[100:]]
    assert "far below chance" in audit([row | {"split": "train"} for row in rows[:100]] + flipped).leaks[0]


def test_check_counts_a_scene_of_two_splits_once(tmp_path, capsys):
    rows = [{"question": f"Is it {split}?", "answer": 1, "image": "s", "split": split} for split in ("train", "test")]
    assert "1 different scenes" in call(capsys, "check", "--data", write_world(tmp_path, rows, {"s": graph()}))[1]


@pytest.mark.parametrize("option_count", [2, 4])
def test_the_regression_is_scikit_learns_for_two_options_and_learns_any_number(monkeypatch, option_count):
    monkeypatch.setattr(regression, "PENALTIES", (2,))
    rng = np.random.default_rng(0)
    sentences, codes = (
        pa.chunked_array([[f"is w{n % 8} near v{n // 8}" for n in range(40)]]),
        rng.integers(40, size=900),
    )
    labels = np.where(rng.random(900) < 0.8, codes, rng.integers(40, size=900)) % option_count
    features = regression.build_ngram_features(sentences, np.bincount(codes))
    sample = regression.Sample.from_rows(features, codes, labels, option_count)
    found = regression.RegressionClassifier().fit(sample, sample, sample).predict_proba(features)
    assert found.argmax(1).tolist() == [n % option_count for n in range(40)]
    if option_count == 2:
        expected = LogisticRegression(C=0.5).fit(features[codes].toarray(), labels).predict_proba(features.toarray())
        assert found == pytest.approx(expected, abs=0.02)
