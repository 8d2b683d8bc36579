"""Tables as people save them give the same rows, or a message that names the cause."""

import json
import shutil
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from binvqa.datasets.dataset import COLUMNS, ReadOptions
from binvqa.datasets.description import Part
from binvqa.datasets.entries import list_entries
from binvqa.datasets.loading import load_part, load_training_data, select_split
from binvqa.datasets.problems import Problems
from binvqa.datasets.readers.document import Document
from binvqa.datasets.scenes import Scenes
from binvqa.datasets.splitter import Splitter
from binvqa.errors import DataError
from binvqa.storage import locate
from tests.datasets.test_download import server  # noqa: F401
from tests.datasets.test_scene_file import APPLE, file_of
from tests.support import call
from tests.worlds import graph, nlvr_lines, thing, world, write_lines, write_table, write_world

ROWS, SCENES = world(20)


def read(folder, skip=False, split=None, strict=False, held_out=()):
    problems = Problems()
    entries = list_entries(locate(folder), problems)
    if split:
        data = load_part(entries, problems, Part("", split), {})
        select_split(data, split, problems, held_out)
    else:
        data = load_training_data(entries, problems, ReadOptions("scenes", photos=False, strict=strict))
    problems.raise_errors(skip)
    return data


def parts(data):
    return {str(part): rows for part, rows in data.parts.items()}


def seen_by_models(data):
    columns = COLUMNS["questions"] + COLUMNS["labels"]
    return {part: data.join_scenes(rows.select(columns)) for part, rows in data.parts.items()}


def changed(rows=ROWS, **changes):
    return [row | {name: change(row) for name, change in changes.items()} for row in rows]


def dropped(*columns):
    return [{name: value for name, value in row.items() if name not in columns} for row in ROWS]


def as_excel_saves_it(folder):
    write_table(folder / "q.csv", changed(answer=lambda row: str(row["answer"] == "yes").upper()), delimiter=";")
    header, *lines = (folder / "q.csv").read_text().splitlines()
    text = "\r\n".join(["Questions, 2024;;;;;", ";;;;;", header.title(), *lines[:5], ";;;;;", "", *lines[5:]])
    (folder / "q.csv").write_bytes(text.encode("utf-8-sig"))


def as_unicode_text(folder):
    write_table(folder / "q.txt", ROWS, delimiter="\t")
    (folder / "q.txt").write_bytes((folder / "q.txt").read_text().encode("utf-16"))


def as_json_lines_spelt_otherwise(folder):
    spelt = {"question": "Sentence", "answer": "LABEL", "image": "scene", "question_id": "id", "group": "pair"}
    rows = changed(answer=lambda row: row["answer"] == "yes")
    write_lines(folder / "q.json", [{spelt.get(name, name): value for name, value in row.items()} for row in rows])


def as_a_json_list(folder):
    (folder / "q.json").write_text(json.dumps(changed(answer=lambda row: int(row["answer"] == "yes")), indent=2))


def as_parquet(folder):
    pq.write_table(pa.Table.from_pylist(changed(answer=lambda row: float(row["answer"] == "yes"))), folder / "q.pq")


def a_file_a_split_without_ids(folder):
    for split, name in (("train", "Training set.csv"), ("dev", "dev/rows.csv"), ("test", "myTest2.csv")):
        bare = zip(dropped("split", "question_id"), ROWS, strict=True)
        write_table(folder / name, [row for row, whole in bare if whole["split"] == split])


def shuffled_with_other_ids(folder):
    rows = changed(question_id=lambda row: row["question_id"][::-1], group=lambda row: row["group"][::-1])
    write_table(folder / "q.csv", Random(0).sample(rows + rows[:3], len(rows) + 3))


def zipped_beside_other_files(folder):
    write_table(folder / "in/q.csv", changed(image=lambda row: f"{row['image']}.png"))
    shutil.make_archive(folder / "copy", "zip", folder / "in")
    write_table(folder / "results/runs/camera-ready/tables.csv", ROWS[:1], delimiter=";")
    for name in ("run.json", "report.html"):
        (folder / "results/runs/camera-ready" / name).write_text("{")
    (folder / "LICENSE").write_text("Any question is welcome.")
    (folder / "test-results.json").write_text('[{"question_id": 1, "answer": "yes"}]')


@pytest.mark.parametrize(
    "save",
    [
        as_excel_saves_it,
        as_unicode_text,
        as_json_lines_spelt_otherwise,
        as_a_json_list,
        as_parquet,
        a_file_a_split_without_ids,
        shuffled_with_other_ids,
        zipped_beside_other_files,
    ],
)
def test_models_see_the_same_rows(tmp_path, save):
    clean = read(write_world(tmp_path / "clean", ROWS, SCENES))
    assert {name: len(rows) for name, rows in parts(clean).items()} == {"train": 24, "dev": 8, "test": 8}
    (tmp_path / "saved").mkdir()
    shutil.copy(tmp_path / "clean/scenes.json", tmp_path / "saved")
    save(tmp_path / "saved")
    assert seen_by_models(read(tmp_path / "saved")) == seen_by_models(clean)


@given(
    st.lists(st.text(st.sampled_from("ab ,;|\t\"'\n#é"), max_size=12), min_size=1, max_size=5), st.sampled_from(",;|\t")
)
def test_any_text_survives_any_delimiter(tmp_path_factory, texts, delimiter):
    file = tmp_path_factory.getbasetemp() / "any.csv"
    write_table(file, [{"question": text, "answer": "no"} for text in texts], delimiter=delimiter)
    table = Document(file.read_bytes(), "f").table
    assert table.get_texts("question") == [" ".join(text.split()) for text in texts]
    assert table.get_texts("answer") == ["no"] * len(texts)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("q.csv", "frage,answer\nIs it?,yes", "q.csv: no column is named question, text, sentence"),
        ("q.csv", "question,wahrheit\nIs it?,yes", "q.csv: no row has an answer"),
        ("q.csv", "question,Answer,answer\nIs it?,yes,no", "two columns are named answer"),
        ("q.csv", "question,answer\nIs it?,yes\nIs it red?,maybe", r"not yes/no.* \(line 3; answer 'maybe'\)"),
        ("q.csv", "question,answer\nIs it?,yes\nIs it red?,", r"not yes/no.* \(line 3; answer ''\)"),
        ("q.csv", "question,answer\n\nIs it, then?,yes", r"more cells than the header.*line 3"),
        ("q.csv", 'question,answer\n"Is it?,yes\nIs it?,no', "line 2: a quotation mark"),
        ("q.csv", "question,answer,split\nIs it?,yes,test\nIs it?,no,", "rows without a split.*line 3"),
        ("q.csv", "question,answer,label\nIs it?,yes,no", "answer and label differ.*--map answer=label"),
        ("q.csv", "id,question,answer\n7,Is it?,yes\n7,Is it?,no", "share an id and differ.*id '7'"),
        ("q.csv", "question,answer\nIs it a caf\xe9?,yes", "line 2 is not UTF-8"),
        ("q.jsonl", '{"text": "Is it?", "label": 1}\n{"text": "Is', "q.jsonl, line 2: cut short"),
        ("q.jsonl", '{"label": 1}\r{"text": "Is it?", "label": 1}', r"without English words.*line 1"),
        ("q.parquet", "PAR1 and no more", "a cut or damaged Parquet file"),
        ("q.xlsx", "PK\3\4", "a cut or damaged spreadsheet"),
    ],
)
def test_a_bad_table_names_the_place_and_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content.encode("latin-1"))
    with pytest.raises(DataError, match=message):
        read(tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("more.csv", "question,answer\nIs it?,yes", "more.csv: other tables have a split"),
        ("val.csv", "frage,answer\nIs it?,yes", "val.csv: no column is named"),
        ("scenes.json", json.dumps(SCENES)[:-9], "scenes.json: cut short"),
        ("scenes.json", "// mine\n" + json.dumps(SCENES), "scenes.json: holds no scenes in GQA's format"),
    ],
)
def test_a_file_that_would_change_the_experiment_is_never_passed_over(tmp_path, name, content, message):
    (write_world(tmp_path, ROWS, SCENES) / name).write_text(content)
    with pytest.raises(DataError, match=message):
        read(tmp_path, skip=True)


def test_open_questions_are_left_out_and_counted(tmp_path):
    others = [
        ("What colour is it?", "red"),
        ("How many cubes are there?", "1"),
        ("Is it on the mat or the rug?", "mat"),
    ]
    rows = [ROWS[0] | {"question_id": text, "question": text, "answer": answer} for text, answer in others]
    data = read(write_world(tmp_path, ROWS + rows, SCENES))
    assert len(parts(data)["train"]) == 24
    assert data.notes == ["Excluded 3 questions that yes or no does not answer in train."]


def test_without_a_split_a_fifth_of_the_groups_is_held_out_and_predict_finds_the_same_rows(tmp_path):
    train, test = parts(read(write_world(tmp_path, dropped("split"), SCENES))).values()
    assert (len(train), len(test)) == (32, 8)
    assert not set(train["group_id"].to_pylist()) & set(test["group_id"].to_pylist())
    assert parts(read(tmp_path, split="test")) == {"test": test}
    other_rows = {
        (row["given_id"], row["question"]) for row in train.slice(0, 5).to_pylist()
    }  # as another release chose
    assert parts(read(tmp_path, split="test", held_out=other_rows)) == {"test": train.slice(0, 5)}


def test_an_unanswered_test_split_is_for_predict_alone(tmp_path):
    rows = [row | {"answer": ""} if row["split"] == "test" else row for row in ROWS]
    write_world(tmp_path, rows, SCENES | {"unused": graph(thing("cube", x=None))})
    assert list(parts(read(tmp_path))) == ["train", "dev"]
    assert len(parts(read(tmp_path, split="test"))["test"]) == 8
    with pytest.raises(DataError, match="scene unused: object 'o0' has x = NaN or missing"):
        read(tmp_path, strict=True)
    with pytest.raises(DataError, match="no val split; it has train, dev, test"):
        read(tmp_path, split="val")


def test_a_missing_scene_is_a_bad_row_and_files_may_reuse_scene_ids(tmp_path):
    write_world(tmp_path / "a", ROWS, {id_: scene for id_, scene in SCENES.items() if id_ != "s0-no"})
    with pytest.raises(DataError, match=r"1 questions without a readable scene \(line 3; image 's0-no'\)"):
        read(tmp_path / "a")
    assert len(parts(read(tmp_path / "a", skip=True))["train"]) == 23
    for split, name in (("train", "cube"), ("test", "ball")):
        write_table(tmp_path / f"b/{split}.csv", [{"question": "Is it?", "answer": "no", "image": 7}])
        (tmp_path / f"b/{split}_scenes.json").write_text(json.dumps({"007": graph(thing(name))}))
    data = read(tmp_path / "b")
    assert [data.join_scenes(rows)["label"].to_pylist() for rows in data.parts.values()] == [[["cube"]], [["ball"]]]


def test_a_table_may_name_clipart_files(tmp_path):
    (tmp_path / "scene_007.json").write_bytes(file_of(APPLE))
    images = (7, "scene_007", "pictures/scene_007.png")
    write_table(tmp_path / "test.csv", [{"question": "Is it?", "answer": "no", "image": image} for image in images])
    data = read(tmp_path)
    assert data.description.scenes == "clipart"
    assert (Scenes.from_table(data.scenes).label.tolist(), len(parts(data)["test"])) == (["apple"], 3)


def test_nlvr_is_split_by_directory_and_its_identifiers_reach_no_model(tmp_path):
    lines = list(nlvr_lines(40))
    swapped = [line | {"identifier": line["identifier"][:-1] + str(int(line["label"] == "true"))} for line in lines]
    for folder, train in (("a", lines), ("b", swapped[::-1])):
        write_lines(tmp_path / folder / "train/train.json", train)
        write_lines(tmp_path / folder / "dev/dev.json", nlvr_lines(4, first=40))
    data = read(tmp_path / "a")
    assert seen_by_models(data) == seen_by_models(read(tmp_path / "b"))
    train = parts(data)["train"]
    held_out = [
        int(id_.split("-")[0]) // 4
        for id_ in train.filter(Splitter(train["family_id"].to_numpy()).hold_out().test)["given_id"].to_pylist()
    ]
    assert (len(held_out), len(train["group_id"].unique())) == (8 * len(set(held_out)), 40)
    assert [test.name for test in data.description.tests] == ["dev", "dev groups"]
    assert data.description.unofficial == "the rows to test on are not the published ones"


def test_download_fetches_nlvr_into_its_folders(server, tmp_path, capsys):  # noqa: F811
    server.content = "".join(json.dumps(line) + "\n" for line in nlvr_lines(3)).encode()
    assert call(capsys, "download", "nlvr", tmp_path, "--mirror", server.url)[0] == 0
    assert sorted(str(file.relative_to(tmp_path)) for file in tmp_path.rglob("*.json")) == [
        f"{split}/{split}.json" for split in ("dev", "test", "train")
    ]
    code, out = call(capsys, "check", "--data", tmp_path)
    assert (code, "Every dev row is also in train" in out) == (1, True)  # the server has only one file
    assert "dev: 6 usable yes/no questions, against the official 989" in out
