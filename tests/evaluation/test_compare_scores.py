import json
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

import binvqa
from binvqa.datasets.readers.mme import TASKS
from binvqa.evaluation.official_score import score_file
from binvqa.runs.store import finished_runs
from binvqa.storage import locate
from tests.evaluation.benchmark import figure, questions, refusal, word, write_lines
from tests.runs.support import unpack_format_1
from tests.support import call, run_here


@settings(max_examples=15)
@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=30))
def test_the_metrics_are_scikit_learns(rows):
    truth, said = zip(*rows, strict=True)
    compared = binvqa.compare(
        [{"question": f"Is it {n}?", "answer": is_yes} for n, is_yes in enumerate(truth)], list(said)
    )
    expected = metrics.precision_recall_fscore_support(truth, said, average="binary", zero_division=0)[:3]
    for metric, value in zip(
        ("exact_match", "precision", "recall", "f1"), (metrics.accuracy_score(truth, said), *expected), strict=True
    ):
        row = compared.findings.row("model", metric=metric)
        assert row.low <= row.mean == pytest.approx(100 * value, abs=1e-3)
        assert row.mean <= row.high


def test_intervals_and_folds_keep_an_images_questions_together():
    """An image's five questions have its own word and its one answer, so they count once and teach nothing."""
    coins = np.random.default_rng(0).random((2, 400)) < 0.5
    frame = pd.DataFrame({"image": range(400), "answer": coins[0], "prediction": coins[1]}).loc[np.arange(2000) // 5]
    compared = binvqa.compare(frame.assign(question=[f"Is it w{image}?" for image in frame.image]))
    row = compared.findings.row("model")
    assert row.high - row.low == pytest.approx(2 * 1.96 * 2.5, rel=0.1)
    assert figure(compared, model="blind-regression") < 58
    assert compared.findings.row("blind-regression").train == "cross-validated"
    assert "not measurably different from the blind baseline" in compared.verdict[1]


def test_accuracy_where_the_blind_model_is_wrong():
    rows = [row | {"label": "no"} if row["question_id"] in (1, 8) else row for row in questions()]
    compared = binvqa.compare(rows, [word(row) for row in questions()])
    assert [(row.n, row.mean) for row in compared.findings.blind_wrong if row.model == "model"] == [(2, 50)]


def test_only_whole_groups_count_in_a_subset():
    rows = [{"id": n, "question": "Is it day?", "answer": n % 2, "group": n // 2} for n in range(8)]
    found = binvqa.compare(rows, {0: "no", 1: "yes", 2: "no", 3: "no", 4: "no"}, subset=True).findings
    assert [(r.n, r.mean) for r in (found.row("model", metric=f"{m}_accuracy") for m in ("pair", "group"))] == [
        (2, 50)
    ] * 2


MME = [  # three of four answers and one of two pictures are right, so each task scores 125
    ("1.jpg", 'Is the word "a"? Please answer yes or no.', "Yes", "yes, it is"),
    ("1.jpg", 'Is the word "b"? Please answer yes or no.', "No", "It is not.\nIt is a."),
    ("2.jpg", "Is it red? Please answer yes or no.", "Yes", "Yes"),
    ("2.jpg", "Is it blue? Please answer yes or no.", "No", ""),
]


@pytest.fixture
def mme(tmp_path):
    (tmp_path / "LaVIN.v2").mkdir()
    for task in TASKS["perception"]:
        (tmp_path / f"LaVIN.v2/{task}.txt").write_text("".join("\t".join(line).strip() + "\n" for line in MME))
    return tmp_path / "LaVIN.v2"


def test_mme(mme):
    compared = binvqa.compare(answers=mme)
    assert [figure(compared, metric, "count", "LaVIN.v2") for metric in ("exact_match", "group_accuracy")] == [75, 50]
    assert (compared.findings.mme[0].test, compared.findings.mme[0].mean) == ("perception", 1250)
    assert "first four characters, and gives LaVIN.v2 500.00 for perception" in " ".join(compared.notes)
    (mme / "color.txt").write_text("".join((mme / "color.txt").read_text().splitlines(keepends=True)[:-1]))
    assert "color.txt: 1 MME pictures with only one question (line 4)" in refusal(answers=mme)
    (mme / "count.txt").write_text((mme / "count.txt").read_text().replace("\tNo\t", "\tNah\t"))
    assert "count.txt, line 2: not a picture, a question and Yes or No" in refusal(answers=mme)


def test_mme_as_llava_and_lmms_eval_save_it(mme, tmp_path):
    lines = [(task, *line) for task in TASKS["perception"] for line in MME]
    llava = [
        {"question_id": f"{task}/images/{picture}", "prompt": question.split("?")[0] + "?\nOne word.", "text": text}
        for task, picture, question, _, text in lines[::-1]
    ]
    for task, picture, question, truth, _ in lines:
        (folder := tmp_path / "release" / task / "questions_answers_YN").mkdir(parents=True, exist_ok=True)
        with (folder / picture.replace("jpg", "txt")).open("a") as file:
            file.write(f"{question}\t{truth}\n")
    for data in (mme, tmp_path / "release"):
        assert binvqa.compare(data, write_lines(tmp_path / "llava.jsonl", llava)).findings.mme[0].mean == 1250
    logged = [
        {"doc": {"question_id": f"{task}/{picture}", "question": q, "category": task}, "target": a, "resps": [[text]]}
        for task, picture, q, a, text in lines
    ]
    assert binvqa.compare(answers=write_lines(tmp_path / "samples.jsonl", logged)).findings.mme[0].mean == 1250


def test_a_run_gets_its_own_figures_back(reference):
    found = binvqa.compare(answers=reference.folder.parent.parent).findings
    assert found.generated
    own = [row for row in reference.results.rows if row.train == "balanced" and row.test != "unbalanced"]
    for row in own:
        name = row.model if row.model in found.models else f"{reference.folder.parent.parent.name}/{row.model}"
        again = found.row(name, metric=row.metric)
        assert (again.mean, again.per_seed, again.n) == (row.mean, row.per_seed, row.n)
    assert len(found.models) == len(own) / 2


def test_a_run_of_format_1_is_compared(tmp_path):
    unpack_format_1(tmp_path)
    run = finished_runs(locate(tmp_path / "output"))[0].folder
    rows = json.loads((run / "results.json").read())["rows"]
    (stored,) = [
        r
        for r in rows
        if (r["model"], r["variant"], r["train"], r["test"]) == ("relational", "", "balanced", "balanced")
    ]
    assert binvqa.compare(tmp_path / "data", run).findings.row("relational").mean == stored["mean"]


def test_a_run_on_one_table_is_scored_on_the_rows_that_it_held_out(tmp_path):
    rows = [
        {"question": row["text"], "answer": row["label"], "pair": f"p{n // 2}"} for n, row in enumerate(questions())
    ]
    finished = run_here(write_lines(tmp_path / "data/q.jsonl", rows).parent, tmp_path / "out", models="ngram")
    compared, own = binvqa.compare(answers=tmp_path / "out"), finished.results.rows[0]
    assert (figure(compared, model="out/ngram"), compared.findings.rows[0].n) == (own.mean, own.n)
    assert compared.findings.subset
    stored = pd.read_parquet(str(finished.folder / "predictions.parquet"))
    assert stored.group.tolist() == [f"p{(n - 1) // 2}" for n in stored.question_id]
    write_lines(tmp_path / "data/q.jsonl", rows[::-1])
    assert "to another question" in refusal(answers=tmp_path / "out")


def test_a_results_file_gets_the_official_score(data, tmp_path):
    annotations = locate(data / "Annotations_Val_abstract_v002.zip")
    ids = [annotation["question_id"] for annotation in json.loads(zipped(annotations))["annotations"]]
    (tmp_path / "r.json").write_text(json.dumps([{"question_id": n, "answer": ("yes", "no")[n % 3 > 0]} for n in ids]))
    compared = binvqa.compare(data, tmp_path / "r.json")
    assert figure(compared, "vqa_accuracy") == score_file(annotations, locate(tmp_path / "r.json"), "yes/no")["overall"]
    assert not any("match no question" in note for note in compared.notes)


def zipped(archive):
    with zipfile.ZipFile(archive.uri) as opened:
        return opened.read(opened.namelist()[0])


@pytest.fixture
def files(tmp_path):
    rows = [row | {"category": "<b>&_%"} for row in questions()]
    given = [{"question_id": row["question_id"], "text": word(row)} for row in rows]
    return "--data", write_lines(tmp_path / "t.json", rows), write_lines(tmp_path / "my.model.jsonl", given)


def test_the_command_prints_json_and_imports_no_ray_or_torch(files, tmp_path):
    code = "import sys, binvqa.cli\ntry: binvqa.cli.main()\nfinally: assert not {'ray', 'torch'} & set(sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, "compare", *files, "--json"], capture_output=True, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    printed = json.loads(done.stdout)
    assert {row["model"] for row in printed["rows"]} == {"my.model", "prior", "ngram", "blind-regression"}
    assert printed["rows"][0].items() >= {"test": "all", "metric": "exact_match", "mean": 83.3333, "n": 120}.items()
    assert [(c["against"], c["p"] < 0.001) for c in printed["comparisons"][:1]] == [("prior", True)]
    assert not (tmp_path / "comparison").exists()


def test_the_report_opens_with_the_verdict_and_replaces_only_its_own_files(files, tmp_path, capsys):
    many = [row | {"category": row["text"]} for row in questions()]
    binvqa.compare(many, files[2]).write(tmp_path / "out")
    assert (tmp_path / "out/figures/categories.pdf").exists()
    for data in (files[1], tmp_path):  # the second time, the first report lies among the data
        assert call(capsys, "compare", "--data", data, files[2], "--output", tmp_path / "out")[0] == 0
    assert not (tmp_path / "out/figures/categories.pdf").exists()
    page = (tmp_path / "out/report.html").read_text()
    assert page.index("my.model scores 83.3") < page.index("16.7 points worse than the blind") < page.index("<img")
    assert (tmp_path / "out/figures/intervals.pdf").read_bytes().startswith(b"%PDF")
    first = pd.read_parquet(tmp_path / "out/predictions.parquet").iloc[0]
    assert first[["question", "truth", "text", "answer"]].tolist() == [
        "Is there a dog in the image?",
        "yes",
        "No",
        "no",
    ]
    (tmp_path / "out/tables.tex").write_text("my edits")
    assert "edited since: tables.tex" in call(capsys, "compare", *files, "--output", tmp_path / "out")[0]
    assert (tmp_path / "out/tables.tex").read_text() == "my edits"
