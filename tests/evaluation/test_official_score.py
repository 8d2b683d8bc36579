"""`binvqa score` gives the official figure, and says why it is lower than a user would expect."""

import json

import pyarrow as pa
import pytest

from binvqa.evaluation import official_score
from binvqa.evaluation.accuracy import score_answers
from binvqa.storage import locate
from tests.support import call


def write(folder, answer, truth="yes", votes=10):
    annotation = {"question_id": 1, "answer_type": "yes/no" if truth == "yes" else "number"}
    annotation |= {"multiple_choice_answer": truth, "answers": [{"answer": truth}] * votes}
    (folder / "a.json").write_text(json.dumps({"annotations": [annotation]}))
    (folder / "r.json").write_text(json.dumps([{"question_id": 1, "answer": answer}]))
    return folder / "a.json", folder / "r.json"


@pytest.mark.parametrize(
    ("answer", "truth", "votes", "overall", "cause"),
    [
        ("Yes, it is.", "yes", 10, 0, "write the bare word ('Yes, it is.'; question_id 1)"),
        ("yes.", "yes", 10, 0, "write the bare word"),
        (1, "yes", 10, 0, "write the bare word"),
        ("true", "yes", 0, 0, "write the bare word"),
        ("Yes", "yes", 10, 0, "only for their capitals"),
        ("two", "2", 10, 0, "numbers in digits"),
        ("yes", "yes", 3, 66.67, "a perfect model scores 66.67"),
        ("no", "yes", 10, 0, ""),
        ("yes", "yes", 4, 100, ""),
    ],
)
def test_the_cause_of_lost_marks_is_named(tmp_path, capsys, answer, truth, votes, overall, cause):
    assert official_score.score_file(*map(locate, write(tmp_path, answer, truth, votes)))["overall"] == overall
    said = capsys.readouterr().err
    assert cause in said if cause else not said
    assert "binvqa compare" in said or "bare word" not in cause


def test_a_huge_results_file_is_refused_unread(tmp_path, capsys):
    annotations, results = write(tmp_path, "yes")
    with results.open("r+b") as file:
        file.truncate(2**28 + 1)  # sparse
    assert (
        "the limit for a results file" in call(capsys, "score", "--annotations", annotations, "--results", results)[0]
    )


def test_running_out_of_memory_is_one_message(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(official_score, "from_json", lambda *_: bytes(2**62))
    annotations, results = write(tmp_path, "yes")
    assert "out of memory" in call(capsys, "score", "--annotations", annotations, "--results", results)[0]


def test_a_job_scores_a_row_of_three_votes_by_its_majority():
    labels = pa.table({"answer": ["yes", "yes"], "answers": [["no", "yes", "yes"], ["no"] + ["yes"] * 9]})
    scores = score_answers(labels, [pa.chunked_array([[answer] * 2]) for answer in ("yes", "no")])
    assert scores.round(6).tolist() == [[1, 1], [0, 0.3]]
