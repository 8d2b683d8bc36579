"""Each answer finds its own question, or the cause is named."""

import random

import pytest

import binvqa
from tests.evaluation.benchmark import figure, questions, refusal, word, write_lines

SPLITS = {"adversarial": questions(0), "popular": questions(1), "random": questions(2)}  # each counts from 1
EXPECTED = {"adversarial": 83.33, "popular": 100, "random": 50}
ROWS = SPLITS["adversarial"]


def answers(split, **columns):
    say = {"adversarial": word, "popular": lambda row: row["label"], "random": lambda row: "yes"}[split]
    return [
        {"question_id": row["question_id"], "text": say(row)} | {name: cell(row) for name, cell in columns.items()}
        for row in SPLITS[split]
    ]


def prompted(split):
    return answers(split, prompt=lambda row: f"<image>\n{row['text']} Answer briefly.")


def shuffled(rows):
    return random.Random(0).sample(rows, len(rows))


@pytest.fixture
def pope(tmp_path):
    for split, rows in SPLITS.items():
        write_lines(tmp_path / f"truth/coco_pope_{split}.json", rows)
    return tmp_path / "truth"


@pytest.fixture
def one(pope):
    return pope / "coco_pope_adversarial.json"


@pytest.fixture
def saved(tmp_path):
    return lambda rows, name="m.jsonl": write_lines(tmp_path / name, rows)


def assert_each_split(compared, prefix="coco_pope_"):
    assert {split: figure(compared, test=prefix + split) for split in SPLITS} == EXPECTED


def test_ids_that_restart_are_told_apart_by_prompt_category_or_file_name(pope, saved, tmp_path):
    assert_each_split(binvqa.compare(pope, saved(shuffled([row for split in SPLITS for row in prompted(split)]))))
    labelled = [row for split in SPLITS for row in answers(split, category=lambda _, split=split: split)]
    assert_each_split(binvqa.compare(pope, saved(shuffled(labelled))))
    assert figure(binvqa.compare(pope / "coco_pope_random.json", saved(labelled))) == 50
    for split in SPLITS:
        saved(answers(split), f"llava/{split}-answers.jsonl")
    assert_each_split(compared := binvqa.compare(pope, tmp_path / "llava"))
    assert compared.findings.models == ["llava"]
    assert "each fit several questions" in refusal(pope, saved([row for split in SPLITS for row in answers(split)]))


def test_splits_that_share_questions_are_told_apart_by_their_order(tmp_path, saved):
    """As in POPE, every split has the same questions whose answer is yes."""
    given = []
    for split, say in (("b", "yes"), ("a", "no")):
        rows = [
            row if row["label"] == "yes" else row | {"text": f"Is there a {split}{row['text'][11:]}"} for row in ROWS
        ]
        write_lines(tmp_path / f"shared/{split}.json", rows)
        given += [{"question_id": row["question_id"], "prompt": row["text"], "text": say} for row in rows]
    compared = binvqa.compare(tmp_path / "shared", saved(given))
    assert [figure(compared, "yes_share", split) for split in "ab"] == [0, 100]
    assert figure(binvqa.compare(tmp_path / "shared/a.json", saved(given)), "yes_share") == 0


def test_one_table_with_a_category_column_gives_what_three_files_give(pope, saved):
    table = saved([row | {"category": split} for split, rows in SPLITS.items() for row in rows], "table.jsonl")
    given = saved([row for split in SPLITS for row in prompted(split)])
    assert_each_split(compared := binvqa.compare(table, given), prefix="")
    # Pooled, the splits' opposite biases partly cancel, since the figure for all rows never sees a category.
    assert {figure(compared, test=split, model="blind-regression") for split in SPLITS} == {100}
    assert figure(binvqa.compare(pope, given), model="blind-regression") == 77.78


def test_a_row_that_lists_several_categories_counts_in_each(saved):
    rows = [
        {"question": row["text"], "answer": row["label"], "prediction": word(row), "image_path": row["image"]}
        | {"category": "a,b" if row["label"] == "yes" else "ab"[row["question_id"] % 2]}
        for row in ROWS
    ]
    found = binvqa.compare(answers=saved(rows)).findings
    assert [(row.n, row.mean) for row in (found.row("m", test) for test in "ab")] == [(100, 80), (80, 75)]


def test_other_ids_are_named_and_order_is_used_only_on_request(pope, saved):
    rows = [row for split in ("random", "adversarial", "popular") for row in prompted(split)]
    file = saved([row | {"question_id": 10_000 + number} for number, row in enumerate(rows)])
    message = refusal(pope, file, subset=True)
    assert "360 of the 360 questions are missing an answer (id 1, 2, 3" in message
    assert "360 answers match no question of the data (id 10000, 10001" in message
    assert_each_split(binvqa.compare(pope, file, by_order=True))
    assert "do not follow the truth" in refusal(pope, saved(shuffled(rows)), by_order=True)


def test_answers_to_another_split_with_the_same_ids_are_refused(one, saved):
    assert "120 answers are to another question" in refusal(one, saved(prompted("popular")))
    moved = answers("adversarial", image=lambda row: row["question_id"] % 20 + 1)
    assert "another question or image" in refusal(one, saved(moved))


def test_a_reworded_prompt_is_scored_and_noted(one, saved):
    compared = binvqa.compare(one, saved(answers("adversarial", prompt=lambda row: f"Can you see {row['text'][9:]}")))
    assert figure(compared) == 83.33
    assert any("120 prompts do not hold their question's words" in note for note in compared.notes)


def test_a_mended_typo_is_the_same_question_and_an_unknown_thing_is_not(saved):
    truth = saved([row | {"text": row["text"].replace("image", "imange")} for row in ROWS], "truth.jsonl")
    assert figure(binvqa.compare(truth, saved(prompted("adversarial")))) == 83.33
    others = answers("adversarial", prompt=lambda row: row["text"].replace("dog", "zebra"))
    assert "20 answers are to another question" in refusal(truth, saved(others))


def test_without_ids_an_image_and_a_question_find_the_row_in_any_order(one, saved):
    rows = [{"image_id": int(r["image"][-10:-4]), "question": r["text"], "answer": word(r)} for r in ROWS]
    assert figure(binvqa.compare(one, saved(shuffled(rows)))) == 83.33
    assert "each fit several" in refusal(one, saved([row | {"image_id": None} for row in shuffled(rows)]))


def test_a_subset_is_scored_only_on_request_and_says_so(one, saved):
    whole, part = saved(answers("popular"), "whole.jsonl"), saved(answers("adversarial")[6:])
    assert "6 of the 120 questions are missing an answer (id 1, 2, 3, 4, 5, ...). Pass --subset" in refusal(one, part)
    compared = binvqa.compare(one, [whole, part], subset=True)
    assert {row.n for row in compared.findings.rows} == {114}
    assert compared.verdict[0] == "This is a subset: only 114 of the 120 questions are scored."


def test_ids_from_zero_are_not_scored_one_row_off(one, saved):
    file = saved([row | {"question_id": row["question_id"] - 1} for row in answers("adversarial")])
    assert "counts from 0" in refusal(one, file)
    assert figure(binvqa.compare(one, file, by_order=True)) == 83.33


def test_extra_and_repeated_ids_are_named(one, saved):
    rows = answers("adversarial")
    compared = binvqa.compare(one, saved([*rows, rows[4], {"question_id": "x9", "text": "Yes"}]))
    assert figure(compared) == 83.33
    assert "1 answers match no question of the data (id x9)" in " ".join(compared.notes)
    assert "1 answers are repeated (5)" in " ".join(compared.notes)
    assert "repeated with different answers (5)" in refusal(one, saved([*rows, rows[4] | {"text": "Yes"}]))


def test_answers_among_the_data_are_no_truth_and_equal_names_are_told_apart(pope, saved):
    files = [saved(prompted("popular"), f"own/{name}") for name in ("a/merge.jsonl", "b/merge.jsonl", "prior.jsonl")]
    saved(SPLITS["popular"], "own/truth.jsonl")
    assert binvqa.compare(pope.parent / "own", files).findings.models == ["a/merge", "b/merge", "own/prior"]


def test_the_split_is_the_one_answered_and_train_teaches_the_baselines(tmp_path, saved):
    """Train has the opposite bias, so a baseline that saw the scored rows would not get them all wrong."""
    for split, rows in {"train": questions(3, 30), "dev": questions(0, 10), "test": ROWS}.items():
        write_lines(tmp_path / f"data/{split}.jsonl", rows)
    compared = binvqa.compare(tmp_path / "data", saved(answers("adversarial")))
    blind = compared.findings.row("blind-regression")
    assert (figure(compared), blind.mean, blind.n, blind.train) == (83.33, 0, 120, "train")
    assert binvqa.compare(tmp_path / "data", saved(answers("adversarial")[:60])).findings.questions == 60
    assert "20 of the 120 test questions" in refusal(tmp_path / "data", saved(answers("adversarial")[:100]))
    write_lines(tmp_path / "data/dev.jsonl", ROWS)
    assert "choose one with --split" in refusal(tmp_path / "data", saved(answers("adversarial")))
    assert figure(binvqa.compare(tmp_path / "data", saved(answers("adversarial")), split="Dev")) == 83.33
