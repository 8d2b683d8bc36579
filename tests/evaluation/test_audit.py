import csv
import json

import pytest

from binvqa.datasets.readers.vqa.questions import COMPLEMENT
from binvqa.evaluation.audit import audit_data
from binvqa.storage import locate
from tests.support import call
from tests.worlds import write_table


def write_vqa(folder, rows, subtype, data_type="abstract_v002"):
    """A row is its id, its question, its answer and perhaps the votes that differ."""
    header = {"data_type": data_type, "data_subtype": subtype}
    questions, labels = [], []
    for id_, text, answer, *dissent in rows:
        key = {"question_id": id_, "image_id": id_ if id_ >= COMPLEMENT else id_ // 10}
        questions.append(key | {"question": text})
        labels.append(key | {"answer_type": "yes/no", "multiple_choice_answer": answer})
        if dissent:
            labels[-1]["answers"] = [{"answer": vote} for vote in [*dissent[0], *[answer] * 10][:10]]
    (folder / f"q-{subtype}.json").write_text(json.dumps(header | {"questions": questions}))
    (folder / f"a-{subtype}.json").write_text(json.dumps(header | {"annotations": labels}))


def audit(tmp_path, capsys, rows, data_type="abstract_v002", subtype="val2017"):
    write_vqa(tmp_path, rows, subtype, data_type)
    code, out = call(capsys, "audit", "--data", tmp_path, "--json", "--worklist", tmp_path / "todo.csv")
    assert code == 0
    return json.loads(out)[0], list(csv.DictReader((tmp_path / "todo.csv").read_text().splitlines()))


def test_a_set_with_complements(tmp_path, capsys):
    rows = [(10 * i, "Is there a fire burning?", "yes") for i in range(1, 16)]
    rows += [(200, "Is the dog not asleep?", "yes"), (COMPLEMENT + 200, "Is the dog not asleep?", "no")]
    rows += [(210, "Is it day?", "no"), (COMPLEMENT + 210, "Is it day?", "no"), (220, "=HYPERLINK(1) is it?", "no")]
    found, worklist = audit(tmp_path, capsys, rows)
    assert (found["pairs"], found["true_pairs"], found["yes_share"], found["negated_share"]) == (2, 1, 80, 10)
    assert (found["without_complement_share"], found["in_failed_pair_share"], found["unbalanced_share"]) == (80, 10, 90)
    assert found["openings"] == [{"opening": "is there a fire", "questions": 15, "answer": "yes", "accuracy": 100}]
    assert found["blind"]["prior"] == 80
    assert [row["question"] for row in worklist[:15]] == ["Is there a fire burning?"] * 15
    assert {row["question"] for row in worklist[15:]} == {"'=HYPERLINK(1) is it?"}
    assert found["failed_complements"] == [COMPLEMENT + 210]


@pytest.mark.parametrize(
    ("subtype", "votes", "unchecked"),
    [
        ("train2017", [], 1),
        ("train2017", [[]], 1),
        ("train2017", [["yes"]], 0),
        ("val2017", [], 1),
        ("val2017", [[]], 0),
    ],
)
def test_a_pair_that_nobody_voted_on_is_not_called_true(tmp_path, capsys, subtype, votes, unchecked):
    rows = [(10, "Is it day?", "yes", *votes), (COMPLEMENT + 10, "Is it day?", "no", *votes)]
    found, _ = audit(tmp_path, capsys, rows, subtype=subtype)
    assert (found["true_pairs"], found["unchecked_pairs"]) == (1 - unchecked, unchecked)
    assert ("Unchecked pairs" in call(capsys, "audit", "--data", tmp_path)[1]) == unchecked


def test_the_worklist_has_each_question_once_and_only_work_to_do(tmp_path, capsys):
    originals = [(id_, f"Is it {id_}?", "yes") for id_ in (10, 20, 30, 40)]
    write_vqa(tmp_path, originals, "val2015")
    complements = [(COMPLEMENT + 10, "Is it 10?", "no"), (COMPLEMENT + 20, "Is it 20?", "yes")]
    _, worklist = audit(tmp_path, capsys, originals[:3] + complements)
    assert sorted(row["question_id"] for row in worklist) == ["30", "40"]


def test_without_complement_ids_questions_are_matched_by_their_words(tmp_path, capsys):
    rows = [(10, "Is it day?", "yes"), (20, "is it day", "no"), (30, "Is it day?", "yes"), (40, "Is it wet?", "no")]
    found, worklist = audit(tmp_path, capsys, rows, "mscoco")
    assert found["unbalanced_share"] == 50
    assert {row["question_id"] for row in worklist} == {"30", "40"}


@pytest.mark.parametrize("columns", [("question", "answer", "group"), ("question", "answer")])
def test_folds_keep_a_sentences_opposite_answers_together(tmp_path, capsys, columns):
    """Each sentence has both answers equally often, so no blind model can do better or worse than a coin."""
    rows = [
        {"question": f"The {word}{n} is here.", "answer": answer, "group": f"{word}{n}"}
        for word in ("cat", "dog")
        for n in range(50)
        for answer in ("yes", "no")
    ]
    write_table(tmp_path / "rows.csv", [{column: row[column] for column in columns} for row in rows])
    (found,) = json.loads(call(capsys, "audit", "--data", tmp_path, "--json")[1])
    assert (found["part"], found["questions"], found["unbalanced_share"]) == ("all", 200, 0)
    assert set(found["blind"].values()) == {50}


def test_the_worklist_has_a_tables_own_ids(tmp_path, capsys):
    write_table(tmp_path / "test.csv", [{"id": "q-1", "scene": "kitchen", "text": "Is it day?", "label": "TRUE"}])
    (found,) = json.loads(call(capsys, "audit", "--data", tmp_path, "--json")[1])
    assert [(item["question_id"], item["image_id"]) for item in found["worklist"]] == [("q-1", "kitchen")]


def test_ids_that_a_spreadsheet_rounded_are_refused_and_two_answer_columns_need_a_choice(tmp_path, capsys):
    row = {"question": "Is it day?", "answer": "yes"}
    write_table(tmp_path / "test.csv", [row | {"group": "1.23E+11"}])
    assert "a spreadsheet has rounded" in call(capsys, "audit", "--data", tmp_path)[0]
    write_table(tmp_path / "test.csv", [row | {"label": "no"}])
    assert "--map answer=label" in call(capsys, "audit", "--data", tmp_path)[0]
    assert audit_data(locate(tmp_path), False, {"answer": ["label"]})[0].yes_share == 0
