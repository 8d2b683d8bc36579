"""However the answers were saved, the figures are the same."""

import json

import numpy as np
import pandas as pd
import pytest

import binvqa
from tests.evaluation.benchmark import figure, questions, refusal, says_yes, word, write_lines

ROWS = questions()
PROMPT = "\nAnswer the question using a single word or phrase."


def ident(row):
    return {"question_id": row["question_id"]}


def chance(row):
    return 0.8 if says_yes(row) else 0.3


LINES = {
    "llava": lambda r: ident(r) | {"prompt": r["text"] + PROMPT, "text": word(r), "answer_id": "x", "metadata": {}},
    "llava with the truth": lambda r: ident(r) | {"prompt": r["text"], "text": word(r), "answer": r["label"]},
    "llava's sentences": lambda r: (
        ident(r) | {"text": f"There is {'a' if says_yes(r) else 'no'} {r['text'].split()[3]} in the image."}
    ),
    "the truth's lines and an answer": lambda r: r | {"answer": word(r)},
    "the truth's lines and any column": lambda r: r | {"qwen": word(r), "temperature": 0},
    "pope's own, without ids": lambda r: {"question": r["text"].lower(), "answer": word(r)},
    "lmms-eval": lambda r: {
        "doc_id": r["question_id"] - 1,
        "doc": {"id": "0", "question_id": str(r["question_id"]), "question": r["text"], "answer": r["label"]},
        "target": r["label"],
        "filtered_resps": [word(r)],
        "pope_accuracy": {"score": 1.0},
    },
    "vlmevalkit": lambda r: {
        "index": r["question_id"] - 1,
        "question": r["text"],
        "answer": r["label"],
        "prediction": word(r),
        "score": True,
    },
    "ids as text": lambda r: {"Question ID": f"{r['question_id']:06}", "Answer": word(r)},
    "ids as floats": lambda r: {"id": float(r["question_id"]), "pred": says_yes(r)},
    "ones and zeros": lambda r: ident(r) | {"label": int(says_yes(r))},
    "probabilities": lambda r: ident(r) | {"probability": chance(r)},
    "an answer and its own probability": lambda r: ident(r) | {"answer": word(r), "probability": 0.9},
    "two probabilities": lambda r: ident(r) | {"probs_yes": chance(r) / 10, "probs_no": 0.05},
    "logits": lambda r: ident(r) | {"yes_logit": -3 if says_yes(r) else -9, "no_logit": -5},
}


@pytest.fixture
def truth(tmp_path):
    return write_lines(tmp_path / "truth.json", ROWS)


def assert_known(compared):
    metrics = "exact_match", "precision", "recall", "f1", "yes_share", "unreadable"
    assert [figure(compared, metric) for metric in metrics] == [83.33, 100, 66.67, 80, 33.33, 0]


@pytest.mark.parametrize("form", LINES)
def test_json_lines(truth, tmp_path, form):
    assert_known(binvqa.compare(truth, write_lines(tmp_path / "m.jsonl", map(LINES[form], ROWS))))


FRAME = pd.DataFrame([ident(row) | {"answer": word(row)} for row in ROWS[::-1]])
FILES = {
    "results.json": FRAME.to_json(orient="records"),
    "columns.json": FRAME.to_json(),
    "split.json": FRAME.to_json(orient="split"),
    "lists.json": json.dumps(FRAME.to_dict("list")),
    "wrapped.json": json.dumps({"args": {"model": "m"}, "logs": FRAME.to_dict("records")}),
    "mapping.json": json.dumps({row["question_id"]: chance(row) for row in ROWS}),
    "objects.json": json.dumps({row["question_id"]: {"response": word(row)} for row in ROWS}, indent=1),
    "pairs.json": FRAME.to_json(orient="values"),
    "table.csv": FRAME.to_csv(),
    "excel.csv": "\ufeffMy model\r\n\r\n" + FRAME.to_csv(index=False, sep=";", lineterminator="\r\n"),
    "headless.csv": FRAME.to_csv(index=False, header=False),
    "trailing.csv": FRAME.assign(empty="").to_csv(index=False, header=False),
    "table.parquet": FRAME.to_parquet(),
}


@pytest.mark.parametrize("name", FILES)
def test_other_files(truth, tmp_path, name):
    content = FILES[name]
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    compared = binvqa.compare(truth, tmp_path / name)
    assert compared.findings.models == [name.rpartition(".")[0]]
    assert_known(compared)


@pytest.mark.parametrize("form", ["lmms-eval", "vlmevalkit", "llava with the truth", "the truth's lines and an answer"])
def test_a_file_that_holds_the_truth_needs_no_data(tmp_path, form):
    assert_known(binvqa.compare(answers=write_lines(tmp_path / "m.jsonl", map(LINES[form], ROWS))))


def test_a_file_without_the_truth_asks_for_data(tmp_path):
    assert "--data" in refusal(answers=write_lines(tmp_path / "m.jsonl", map(LINES["pope's own, without ids"], ROWS)))


def test_a_models_own_reading_of_its_text_is_no_truth(tmp_path):
    rows = [{"prompt": row["text"], "text": f"{word(row)}, I think.", "answer": word(row)} for row in ROWS]
    assert "both may be the model's" in refusal(answers=write_lines(tmp_path / "m.jsonl", rows))


def test_from_python(truth):
    frame = pd.DataFrame(ROWS).sample(frac=1, random_state=0)
    said = frame.apply(word, axis=1)
    for answers in (
        FRAME,
        FRAME.set_index("question_id"),
        FRAME.set_index("question_id")["answer"],
        FRAME.to_dict("records"),
        dict(zip(FRAME.question_id, FRAME.answer, strict=True)),
        {"mine": said},
        said.tolist(),
        np.where(said == "Yes", 0.9, 0.1),
    ):
        assert_known(binvqa.compare(frame, answers))
    assert_known(binvqa.compare(truth, {"mine": FRAME}))
    assert_known(binvqa.compare(frame.assign(prediction=said)))
    wide = frame.assign(first=said, second=frame.label.astype("string").where(frame.question_id > 6))
    assert "first, second may each hold answers" in refusal(wide)
    compared = binvqa.compare(wide, columns=["first", "second"])
    assert compared.rows.query("model == 'second' and metric == 'unreadable'")["mean"].tolist() == [5]
    assert compared.comparisons.query("against == 'second'").difference.tolist() == [pytest.approx(-11.6667)]


def test_the_truth_itself_is_a_perfect_model(truth):
    assert figure(binvqa.compare(truth, truth)) == 100


def test_the_truth_beside_the_answers_is_never_taken_for_them(truth, tmp_path):
    def saved(columns):
        return write_lines(tmp_path / "m.jsonl", [ident(row) | columns(row) for row in ROWS])

    def stale(row):
        return "no" if row["question_id"] == 1 else row["label"]

    assert figure(binvqa.compare(truth, saved(lambda r: {"answer": r["label"], "probability": 0.9}))) == 100
    assert_known(binvqa.compare(truth, saved(lambda r: {"answer": r["label"], "probability": chance(r)})))
    assert_known(binvqa.compare(truth, saved(lambda r: {"answer": stale(r), "text": word(r)})))
    assert_known(binvqa.compare(truth, saved(lambda r: {"answer": word(r), "text": "A sunny street."})))
    assert "answer, qwen may each" in refusal(truth, saved(lambda r: {"answer": stale(r), "qwen": word(r)}))
    assert "answer, time may each" in refusal(truth, saved(lambda r: {"answer": r["label"], "time": chance(r)}))
    compared = binvqa.compare(truth, saved(lambda r: {"gt": stale(r), "answer": word(r)}))
    assert any("gt differs from the truth in 1 rows (1)" in note for note in compared.notes)


def test_what_cannot_be_read_is_wrong_and_is_shown(truth, tmp_path):
    rows = [ident(row) | {"text": "Hard to say." if row["question_id"] in (2, 4) else word(row)} for row in ROWS]
    compared = binvqa.compare(truth, write_lines(tmp_path / "m.jsonl", rows))
    assert [figure(compared, metric) for metric in ("exact_match", "precision", "recall")] == [81.67, 100, 65]
    assert "2 of its answers could not be read" in compared.verdict[1]
    assert "| 2  | Hard to say." in str(compared)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "holds no answers"),
        ('{"question_id": 1, "text": "Yes"}\n{"question_id": 2, "te', "line 2: cut short"),
        ("question_id,answer\n1,Yes, it is\n", "line 2: more cells than the header"),
        ("question_id,seconds\n" + "".join(f"{n},{n + 5}\n" for n in range(1, 121)), "no column holds"),
        ("question_id,p_yes\n" + "".join(f"{n},{n}\n" for n in range(1, 121)), "no probabilities of yes"),
        ("Yes\nNo\n" * 60, "--by-order"),
        ("{" + "".join(f'"{n}": "yes", ' for n in range(1, 121)) + '"7": "no"}', "different answers (7)"),
        ('```json\n{"question_id": 1, "answer": "yes"}\n```', "neither JSON, nor MME's lines"),
        ("PK\3\4", "damaged spreadsheet"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(truth, tmp_path, content, cause):
    (tmp_path / "m.txt").write_text(content)
    assert cause in refusal(truth, tmp_path / "m.txt")
