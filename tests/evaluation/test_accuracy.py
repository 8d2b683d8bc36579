import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from binvqa.evaluation.accuracy import vqa_accuracy
from binvqa.evaluation.normalise import normalise
from tests.support import call


@pytest.mark.parametrize(("matches", "expected"), [(0, 0), (1, 0.3), (2, 0.6), (3, 0.9), (4, 1), (10, 1)])
def test_known_scores(matches, expected):
    assert vqa_accuracy("yes", ["yes"] * matches + ["no"] * (10 - matches)) == pytest.approx(expected)


@given(st.lists(st.sampled_from(["yes", "no", "2"]), min_size=10, max_size=10), st.sampled_from(["yes", "2", "red"]))
def test_it_is_the_mean_over_leaving_one_out(answers, answer):
    each = [min(1, (answers[:i] + answers[i + 1 :]).count(answer) / 3) for i in range(10)]
    assert vqa_accuracy(answer, answers) == pytest.approx(sum(each) / 10)


@pytest.mark.parametrize(
    ("answer", "normalised"),
    [
        ("The Two dogs!", "2 dogs"),
        ("none", "0"),
        ("1,000", "1000"),
        ("t-shirt", "t shirt"),
        ("2.5.", "2.5"),
        ("dont", "don't"),
        ("its", "its"),
        ("10:30", "10:30"),
    ],
)
def test_normalising(answer, normalised):
    assert normalise(answer) == normalised


def test_unanimous_answers_are_only_trimmed():
    assert [vqa_accuracy(answer, ["no"] * 10) for answer in (" no\n", "No", "no.")] == [1, 0, 0]
    assert vqa_accuracy("No.", ["no"] * 9 + ["yes"]) == 1
    assert vqa_accuracy("no", ["No"] * 10) == 1


def score(tmp_path, capsys, results, *flags, voters=True):
    votes = {1: ["yes"] * 8 + ["no"] * 2, 2: ["2"] * 10}
    annotations = [
        {"question_id": id_, "question_type": kind, "answer_type": answer_type, "multiple_choice_answer": votes[id_][0]}
        | ({"answers": [{"answer": vote} for vote in votes[id_]]} if voters else {})
        for id_, kind, answer_type in ((1, "is", "yes/no"), (2, "how many", "number"))
    ]
    (tmp_path / "a.json").write_text(json.dumps({"annotations": annotations}))
    (tmp_path / "r.json").write_text(
        json.dumps([{"question_id": id_, "answer": answer} for id_, answer in results]), "utf-8-sig"
    )
    code, out = call(
        capsys, "score", "--annotations", tmp_path / "a.json", "--results", tmp_path / "r.json", "--json", *flags
    )
    return code or json.loads(out)


def test_the_command(tmp_path, capsys):
    scores = score(tmp_path, capsys, [(2, 2), ("1", "no")])
    assert (scores["overall"], scores["perAnswerType"]) == (80, {"number": 100, "yes/no": 60})
    assert scores["perQuestionType"] == {"how many": 100, "is": 60}
    assert score(tmp_path, capsys, [(1, "no")], "--answer-type", "yes/no")["overall"] == 60
    majority = score(tmp_path, capsys, [(1, "no"), (2, "2")], voters=False)
    assert (majority["metric"], majority["overall"]) == ("exact_match", 50)


@pytest.mark.parametrize("answer_type", ["Yes/No", "yes-no"])
def test_an_answer_type_is_read_however_it_is_spelt(tmp_path, capsys, answer_type):
    label = {"question_id": 1, "answer_type": "yes/no", "multiple_choice_answer": "yes"}
    (tmp_path / "a.json").write_text(json.dumps({"annotations": [label]}))
    (tmp_path / "r.json").write_text('[{"question_id": 1.0, "answer": "yes"}]')
    flags = "--annotations", tmp_path / "a.json", "--results", tmp_path / "r.json", "--answer-type", answer_type
    assert call(capsys, "score", *flags)[1].startswith("Overall: 100.00")


def test_missing_extra_and_repeated_ids_are_named(tmp_path, capsys):
    message = score(tmp_path, capsys, [(1, "no"), (1, "no"), (7, "no")])
    assert "1 missing (question_id 2); 1 extra (question_id 7); 1 repeated (question_id 1)" in message
