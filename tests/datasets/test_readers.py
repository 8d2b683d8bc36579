"""Each producer's files are read as its source defines them, and every row is accounted for."""

import base64
import json
import struct
import zipfile
import zlib
from random import Random

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import binvqa
from binvqa.datasets.dataset import MULTIPLE_CHOICE, OPEN, REPEATED, ReadOptions
from binvqa.datasets.entries import list_entries
from binvqa.datasets.loading import load_training_data
from binvqa.datasets.problems import Problems
from binvqa.datasets.scenes import Scenes
from binvqa.evaluation.audit import audit_data
from binvqa.storage import locate
from tests.evaluation.benchmark import figure, refusal, write_lines
from tests.worlds import write_table

QUESTIONS = [f"Is there a w{index} in the image?" for index in range(8)]
TRUTHS = ["yes", "no"] * 4
REPLIES = ["Yes", "Yes", "Yes", "No", "Yes", "No", "No", "No"]  # six of the eight are right
ROWS = [
    {"id": index + 1, "image": f"{index // 2}.jpg", "question": question, "answer": truth}
    for index, (question, truth) in enumerate(zip(QUESTIONS, TRUTHS, strict=True))
]
ANSWERED = list(zip(ROWS, REPLIES, strict=True))


@pytest.fixture
def truth(tmp_path):
    write_table(tmp_path / "truth.csv", ROWS)
    return tmp_path / "truth.csv"


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))
    return path


def write_workbook(path, rows):
    """Write the least that makes an xlsx file."""
    relations = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    cells = "".join(
        "<row>" + "".join(f'<c t="inlineStr"><is><t>{cell}</t></is></c>' for cell in row) + "</row>"
        for row in [rows[0], *(row.values() for row in rows)]
    )
    with zipfile.ZipFile(path, "w") as archive:
        for name, target in ("_rels/.rels", "xl/workbook.xml"), ("xl/_rels/workbook.xml.rels", "worksheets/sheet1.xml"):
            kind = "worksheet" if "sheet" in target else "officeDocument"
            link = f'<Relationship Id="r" Type="{relations}/{kind}" Target="{target}"/>'
            archive.writestr(name, f"<Relationships>{link}</Relationships>")
        sheets = '<sheets><sheet name="s" sheetId="1" r:id="r"/></sheets>'
        archive.writestr("xl/workbook.xml", f'<workbook xmlns:r="{relations}">{sheets}</workbook>')
        archive.writestr("xl/worksheets/sheet1.xml", f"<worksheet><sheetData>{cells}</sheetData></worksheet>")
    return path


def assert_scored(compared, accuracy=75, count=8):
    findings = compared.findings
    assert (figure(compared), findings.bias[0].n) == (accuracy, count)
    for counts in findings.input.values():
        assert counts.rows == counts.scored + sum(counts.excluded.values())
    return [(counts.rows, counts.excluded) for counts in findings.input.values()]


def log_sample(index, **columns):
    metric = {"question_id": str(index % 4 + 1), "score": 1.0, "prediction": "yes"}
    sample = {"doc_id": index, "target": TRUTHS[index], "filtered_resps": [REPLIES[index]], "input": QUESTIONS[index]}
    return sample | {"pope_accuracy": metric} | columns


def test_lmms_eval_counts_each_doc_id_once_and_each_filter_apart(tmp_path):
    padded = write_lines(tmp_path / "logs/samples.jsonl", [log_sample(index % 8) for index in range(10)])
    write_json(tmp_path / "logs/results.json", {"results": {}, "configs": {}})
    assert assert_scored(binvqa.compare(answers=padded.parent)) == [(10, {REPEATED: 2})]
    filtered = [log_sample(n, filter="loose") for n in range(8)]
    filtered += [log_sample(n, filter="strict", filtered_resps=["[invalid]"]) for n in range(8)]
    compared = binvqa.compare(answers=[padded, write_lines(tmp_path / "m.jsonl", filtered)])
    assert [figure(compared, model=name) for name in ("samples", "m (loose)", "m (strict)")] == [75, 75, 0]


def test_vlmevalkit_workbooks_votes_and_base64_images(tmp_path):
    rows = [
        {"index": n, "question": QUESTIONS[n], "answer": TRUTHS[n].title(), "prediction": REPLIES[n]} for n in range(8)
    ]
    workbook = write_workbook(tmp_path / "m.xlsx", [row | {"extracted": "Unknown"} for row in rows])
    assert_scored(binvqa.compare(answers=workbook))
    voted = binvqa.compare([row | {"answer": repr([row["answer"]] * 9 + ["cat"])} for row in rows])
    assert figure(voted, "vqa_accuracy") == 75
    images = [n - 1 if n % 2 else base64.b64encode(bytes([n]) * 200_000).decode() for n in range(8)]
    tsv = [{"index": n, "image": images[n], "question": QUESTIONS[n], "answer": TRUTHS[n]} for n in range(8)]
    write_table(tmp_path / "bench.tsv", tsv, delimiter="\t")
    compared = binvqa.compare(tmp_path / "bench.tsv", workbook)
    assert (figure(compared), compared.predictions.image.nunique()) == (75, 4)


@pytest.fixture
def pope(tmp_path):
    for split in ("adversarial", "popular", "random"):
        rows = [
            {"question_id": r["id"], "image": r["image"], "text": r["question"], "label": r["answer"]} for r in ROWS
        ]
        rows[1]["text"] = f"Is there a {split} in the image?"
        write_lines(tmp_path / f"pope/coco_pope_{split}.json", rows)
    return tmp_path / "pope"


def test_pope_with_llavas_ids_gives_its_mean_f1(pope, tmp_path):
    by_split = REPLIES, ["Yes"] * 8, TRUTHS  # adversarial, random, popular
    lines = [
        {"question_id": split * 10_000_000 + index + 1, "prompt": "", "text": reply, "model_id": "m"}
        for split, replies in enumerate(by_split)
        for index, reply in enumerate(replies)
    ]
    compared = binvqa.compare(pope, write_lines(tmp_path / "m.jsonl", lines))
    assert [figure(compared, test=f"coco_pope_{name}") for name in ("adversarial", "random", "popular")] == [
        75,
        50,
        100,
    ]
    assert figure(compared, "mean_f1") == round((75 + 200 / 3 + 100) / 3, 2)
    assert audit_data(locate(pope), False)[0].bias == compared.findings.bias


def test_a_row_that_lists_pope_splits_counts_in_each_for_audit_too(tmp_path):
    rows = [row | {"category": "random,popular" if row["answer"] == "yes" else "random"} for row in ROWS]
    write_table(tmp_path / "data.csv", rows)
    (audit,) = audit_data(locate(tmp_path), False)
    assert ([bias.n for bias in audit.bias], [count.scored for count in audit.input.values()]) == ([12, 4, 8], [8])
    assert_scored(binvqa.compare(tmp_path / "data.csv", {row["id"]: reply for row, reply in ANSWERED}), count=12)


def build_samples():
    def build_output(reply):
        content = [{"type": "reasoning", "reasoning": "No, wait."}, {"type": "text", "text": reply}]
        return {"choices": [{"message": {"role": "assistant", "content": content}}]}

    def build_input(row):
        content = [
            {"type": "image", "image": f"attachment://{row['image']}"},
            {"type": "text", "text": row["question"]},
        ]
        return [{"role": "system", "content": "Be brief."}, {"role": "user", "content": content}]

    return [
        {"id": row["id"], "epoch": epoch, "input": build_input(row), "target": row["answer"]}
        | {"output": build_output(reply) if epoch == 1 else {"choices": []}}
        for row, reply in ANSWERED
        for epoch in (1, 2)
    ]


def write_zstd_archive(path, members):
    """Python's zipfile cannot write this method, so the members are stored, and then relabelled."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, value in members.items():
            content = json.dumps(value).encode()
            archive.writestr(name, pa.compress(content, "zstd", asbytes=True))
            info = archive.getinfo(name)
            info.compress_type, info.file_size, info.CRC = 93, len(content), zlib.crc32(content)
    assert struct.pack("<H", 93) in path.read_bytes()
    return path


def test_inspect_logs_have_a_seed_for_each_epoch_and_must_be_complete(tmp_path):
    log = {"version": 2, "status": "success", "eval": {}}
    members = {f"samples/{s['id']}_epoch_{s['epoch']}.json": s for s in build_samples()} | {"header.json": log}
    for file in (
        write_json(tmp_path / "m.json", log | {"samples": build_samples()}),
        write_zstd_archive(tmp_path / "m.eval", members),
    ):
        compared = binvqa.compare(answers=file)
        assert assert_scored(compared, 37.5) == [(16, {})]
        assert (compared.findings.row("m").per_seed, compared.predictions.image.nunique()) == ([75, 0], 4)
    assert "eval-retry" in refusal(answers=write_json(tmp_path / "m.json", log | {"status": "error", "samples": []}))


BATCHES = {
    "anthropic": lambda reply: {
        "result": {"message": {"content": [{"type": "thinking", "thinking": "No."}, {"type": "text", "text": reply}]}}
    },
    "chat completions": lambda reply: {"response": {"body": {"choices": [{"message": {"content": reply}}]}}},
    "responses": lambda reply: {
        "response": {
            "body": {
                "output": [
                    {"type": "reasoning", "summary": [{"type": "summary_text", "text": "No."}]},
                    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply}]},
                ]
            }
        }
    },
}


@pytest.mark.parametrize("api", BATCHES)
def test_batches_are_unordered_and_a_failed_request_is_unreadable(truth, tmp_path, api):
    def write_batch(pattern):
        lines = [{"custom_id": pattern.format(row["id"])} | BATCHES[api](reply) for row, reply in ANSWERED]
        lines[1] = dict.fromkeys(lines[1]) | {"custom_id": pattern.format(2), "error": {"code": "timeout"}}
        return write_lines(tmp_path / "m.jsonl", Random(0).sample(lines, 8))

    assert_scored(compared := binvqa.compare(truth, write_batch("{}")))
    assert compared.findings.extraction == {"m": {"exact": 7, "unreadable": 1}}
    assert "--by-order" in refusal(truth, write_batch("request-{}"))
    assert_scored(binvqa.compare(truth, write_batch("request-{}"), by_order=True))
    assert "--by-order" not in refusal(truth, write_batch("r{0}x{0}"))
    assert "missing an answer" in refusal(truth, write_batch("r{0}x{0}"), by_order=True)


def test_hugging_face_parquet_identifies_images_by_content_and_decodes_class_labels(tmp_path):
    rows = [
        row | {"image": {"bytes": row["image"].encode(), "path": None}, "answer": n % 2} for n, row in enumerate(ROWS)
    ]
    features = {"info": {"features": {"answer": {"_type": "ClassLabel", "names": ["yes", "no"]}}}}
    table = pa.Table.from_pylist(rows).replace_schema_metadata({"huggingface": json.dumps(features)})
    for shard in range(2):
        pq.write_table(table.slice(4 * shard, 4), tmp_path / f"test-0000{shard}-of-00002.parquet")
    compared = binvqa.compare(tmp_path, {row["id"]: reply for row, reply in ANSWERED})
    assert_scored(compared)
    assert (len(compared.findings.bias), compared.predictions.image.nunique()) == (1, 4)


def test_hallusionbench_in_its_own_layout_and_in_vlmevalkits():
    keys = [("VD", "shapes", n // 4, n // 2 % 2, n % 2) for n in range(8)] + [("VS", "map", 0, 0, 0)]
    names = "category", "subcategory", "set_id", "figure_id", "question_id"
    rows = [
        dict(zip(names, key, strict=True))
        | {"question": f"Is it w{key[2]}{key[4]}?", "gt_answer": "1", "model_prediction": "No" if n < 2 else "Yes"}
        for n, key in enumerate(keys)
    ]
    kit = [
        {"index": "{}_{}_1_{}_{}_{}".format(*key), "question": row["question"], "answer": "Yes"}
        | {"prediction": row["model_prediction"]}
        for key, row in zip(keys, rows, strict=True)
    ]
    truth = [{name: cell for name, cell in row.items() if name != "model_prediction"} for row in rows]
    for compared in binvqa.compare(rows), binvqa.compare(kit), binvqa.compare(truth, kit[::-1]):
        assert [figure(compared, metric) for metric in ("aAcc", "fAcc", "qAcc")] == [77.78, 75, 60]


def test_amber_joins_its_annotations_and_takes_no_as_positive(tmp_path):
    queries = [{"id": row["id"], "image": row["image"], "query": row["question"]} for row in ROWS]
    labels = [{"id": row["id"], "type": "discriminative-hallucination", "truth": row["answer"]} for row in ROWS]
    write_json(tmp_path / "data/query/query_all.json", [*queries, {"id": 9, "query": "Describe this image."}])
    write_json(tmp_path / "data/annotations.json", [*labels, {"id": 9, "type": "generative", "truth": ["sky"]}])
    replies = [{"id": index + 1, "response": reply} for index, reply in enumerate(["No", *REPLIES[1:], "A sky."])]
    compared = binvqa.compare(tmp_path / "data", write_json(tmp_path / "m.json", replies))
    assert assert_scored(compared, 62.5) == [(9, {OPEN: 1})] * 3
    assert [figure(compared, metric, "existence") for metric in ("precision_no", "recall_no")] == [60, 75]
    assert "F1 for no" in str(compared)


def test_naturalbench_as_lists_and_as_the_hubs_table(tmp_path):
    answers = "Yes", "No", "No", "Yes"
    lists = [[f"Is it w{n // 2}?", f"{n // 4}_{n % 2}.jpg", answers[n % 4], "yes_no"] for n in range(8)]
    lists += [[f"Which is w{n // 2}? A:Up; B:Down;", f"2_{n % 2}.jpg", "ABBA"[n], "multiple_choice"] for n in range(4)]
    wide = [
        {"Index": n, "Question_0": rows[0][0], "Question_1": rows[2][0], "Image_0": rows[0][1], "Image_1": rows[1][1]}
        | {f"Image_{at % 2}_Question_{at // 2}": row[2] for at, row in enumerate(rows)}
        for n, rows in enumerate([lists[:4], lists[4:8], lists[8:]])
    ]
    replies = write_json(tmp_path / "m.json", ["No", "Yes", "No", "Yes", *answers, *"ABBA"])
    for name, content in ("lists", lists), ("wide", wide):
        compared = binvqa.compare(write_json(tmp_path / f"{name}.json", content), replies)
        assert [figure(compared, metric) for metric in ("Acc", "Q-Acc", "I-Acc", "G-Acc")] == [75, 75, 50, 50]
        assert assert_scored(compared)[1] == (12, {MULTIPLE_CHOICE: 4})


def test_vsr_captions_are_statements_by_relation(tmp_path):
    rows = [{"image": f"{n}.jpg", "caption": f"The w{n} is on it.", "label": n % 2, "relation": "on"} for n in range(8)]
    (audit,) = audit_data(locate(write_lines(tmp_path / "test.jsonl", rows)), False)
    assert (audit.questions, audit.yes_share, audit.bias[1].test) == (8, 50, "on")


def load_scenes(directory):
    problems = Problems()
    dataset = load_training_data(list_entries(locate(directory), problems), problems, ReadOptions("scenes", False))
    problems.raise_errors(skip_bad_rows=False)
    return Scenes.from_table(dataset.scenes)


def test_gqa_scores_its_balanced_yes_no_questions_and_needs_no_boxes(tmp_path):
    questions = {f"0{r['id']}": {"imageId": "n1", "question": r["question"], "answer": r["answer"]} for r in ROWS}
    questions["9"] = questions["01"] | {"question": "Does it look dry?", "answer": "wet"}
    questions["10"] = questions["01"] | {"isBalanced": False}
    write_json(tmp_path / "gqa/val_balanced_questions.json", questions)
    objects = {"1": {"name": "cup", "relations": [{"name": "on", "object": "2"}]}, "2": {"name": "table"}}
    write_json(tmp_path / "gqa/val_sceneGraphs.json", {"n1": {"objects": objects}})
    replies = [
        {"questionId": id_, "prediction": reply} for id_, reply in zip(questions, [*REPLIES, "wet"], strict=False)
    ]
    counts = assert_scored(binvqa.compare(tmp_path / "gqa", write_json(tmp_path / "m.json", replies)))
    assert [sum(excluded.values()) for _, excluded in counts] == [2, 1]
    scenes = load_scenes(tmp_path / "gqa")
    assert (len(scenes), scenes.relations.name.tolist(), scenes.size.any()) == (1, ["on"], False)


def test_clevr_answers_follow_its_questions_and_a_count_is_not_yes(tmp_path):
    pairs = [
        ("What number of cubes is there?", "1"),
        *zip(QUESTIONS, TRUTHS, strict=True),
        ("The cube is what?", "red"),
    ]
    questions = [
        {"question_index": n, "image_filename": "a.png", "split": "val", "question": text, "answer": answer}
        | {"program": [{"function": "exist"}]}
        for n, (text, answer) in enumerate(pairs)
    ]
    write_json(tmp_path / "clevr/questions.json", {"questions": questions})
    objects = [
        {"shape": shape, "color": "red", "size": "small", "material": "metal", "pixel_coords": [x, 9, 1]}
        for shape, x in (("cube", 10), ("sphere", 90))
    ]
    scene = {"image_filename": "a.png", "objects": objects, "relationships": {"left": [[], [0]]}}
    write_json(tmp_path / "clevr/scenes.json", {"scenes": [scene]})
    (tmp_path / "m.txt").write_text("\n".join(["1", *REPLIES, "red"]))
    assert assert_scored(binvqa.compare(tmp_path / "clevr", tmp_path / "m.txt")) == [(10, {OPEN: 2})] * 2
    scenes = load_scenes(tmp_path / "clevr")
    assert (scenes.label[scenes.relations.subject].tolist(), *scenes.relations.name) == (["cube"], "to the left of")


def test_multiple_choice_is_refused_by_name_unless_its_options_are_yes_and_no():
    rows = [{"question": text, "A": "No", "B": "Yes"} for text in QUESTIONS]
    rows = [row | {"answer": "BA"[n % 2], "prediction": "AB"[REPLIES[n] == "Yes"]} for n, row in enumerate(rows)]
    assert_scored(binvqa.compare(rows))
    lettered = [{"question": text, "options": list("uvwxyz"), "answer": "F", "response": "F"} for text in QUESTIONS]
    assert "multiple choice" in refusal(lettered, skip_bad_rows=True)
    assert "multiple choice" in refusal([row | {"C": "Maybe"} for row in rows[:5]] + rows[5:])


@pytest.mark.parametrize("text", ["Count the kites.", "The number of lamps is what?", "Number of goats in the field?"])
def test_a_count_of_one_is_not_yes(text):
    rows = [row | {"prediction": reply} for row, reply in ANSWERED]
    compared = binvqa.compare([*rows, {"id": 9, "question": text, "answer": 1, "prediction": 2}])
    assert assert_scored(compared) == [(9, {OPEN: 1})]


@pytest.mark.parametrize(
    "nest",
    [
        lambda rows: {"indoor": rows[:5], "outdoor": rows[5:]},
        lambda rows: {"results": rows[:5], "samples": rows[5:]},
        lambda rows: {name: {f"clip{n}": {"qa": [row]} for n, row in enumerate(rows)} for name in "ab"},
        lambda rows: [{"video": 1, "qa": rows[:1]}, {"video": 2, "qa": rows[1:]}],
    ],
)
def test_nested_rows_are_never_scored_in_part(tmp_path, nest):
    rows = [row | {"prediction": reply} for row, reply in ANSWERED]
    assert "save one" in refusal(answers=write_json(tmp_path / "m.json", nest(rows)), skip_bad_rows=True)


@pytest.mark.parametrize("column", ["qid", "uid", "sample_id", "example_id", "index", "idx", "questionId", "Nummer"])
def test_answers_are_joined_by_their_id_column_and_never_by_position(tmp_path, column):
    write_table(tmp_path / "t.csv", [{column if k == "id" else k: v for k, v in row.items()} for row in ROWS[::-1]])
    write_table(tmp_path / "m.csv", [{column: row["id"], "prediction": reply} for row, reply in ANSWERED])
    if column == "Nummer":
        assert "--map id=Nummer" in refusal(tmp_path / "t.csv", tmp_path / "m.csv")
    assert_scored(binvqa.compare(tmp_path / "t.csv", tmp_path / "m.csv", map=["id=Nummer"] * (column == "Nummer")))


@pytest.mark.parametrize(
    ("build_cells", "expected"),
    [
        (lambda reply: {"verdict": reply, "prob": 0.8}, 75),
        (lambda reply: {"urteil": reply, "prob": 0.8}, 75),
        (lambda reply: {"urteil": reply, "prob": 0.3}, "--column"),
        (lambda reply: {"prediction": "yes", "response": reply}, "--column"),
        (lambda reply: {"yes_logit": 0 if reply == "Yes" else -np.inf, "no_logit": -1}, 75),
        (lambda reply: {"response": [{"type": "thinking", "thinking": "No"}, {"type": "text", "text": reply}]}, 75),
        (lambda reply: {"response": f"{reply} \ud83d"}, 75),
        (lambda reply: {"response": [reply, "Maybe"]}, "several replies"),
    ],
)
def test_only_the_models_answer_is_taken_for_it(truth, tmp_path, build_cells, expected):
    file = write_lines(tmp_path / "m.jsonl", [{"id": row["id"]} | build_cells(reply) for row, reply in ANSWERED])
    assert expected in refusal(truth, file) if isinstance(expected, str) else figure(binvqa.compare(truth, file)) == 75


def test_a_frame_with_arrays_any_split_name_and_categories_in_any_case():
    frame = pd.DataFrame(ROWS).assign(prediction=REPLIES, embedding=list(np.eye(8)), split="testmini")
    compared = binvqa.compare(frame.assign(category=["animals"] * 5 + ["ANIMALS"] * 3))
    assert_scored(compared)
    assert [bias.test for bias in compared.findings.bias] == ["all", "animals"]


def test_a_long_table_has_a_model_for_each_name():
    rows = [
        {"model": name, "question": row["question"], "answer": row["answer"], "prediction": reply}
        for name, replies in (("a", REPLIES), ("b", TRUTHS))
        for row, reply in zip(ROWS, replies, strict=True)
    ]
    compared = binvqa.compare(rows)
    assert assert_scored(compared) == [(16, {})]
    assert figure(compared, model="model (b)") == 100


def test_skipping_is_advised_only_for_a_few_bad_rows_and_subset_for_a_few_other_prompts(truth, tmp_path):
    def corrupt_rows(count):
        return [row | {"prediction": "yes"} | ({"answer": "maybe"} if row["id"] <= count else {}) for row in ROWS]

    assert "--skip-bad-rows" in refusal(corrupt_rows(1))
    assert "--skip-bad-rows" not in refusal(corrupt_rows(6))
    lines = [{"id": row["id"], "prompt": row["question"], "response": reply} for row, reply in ANSWERED]
    lines[3]["prompt"] = "Are two zebras crossing a river?"
    file = write_lines(tmp_path / "m.jsonl", lines)
    assert "--subset" in refusal(truth, file)
    assert_scored(binvqa.compare(truth, file, subset=True), 71.43, 7)
    shifted = {row["id"] - 1: reply for row, reply in ANSWERED}
    assert "--subset" not in refusal(truth, shifted, subset=True)
