"""Input as users have it: the same numbers, or one message that names the file and the cause."""

import json
import shutil
import zipfile
from random import Random
from unittest.mock import Mock

import pytest

from binvqa.datasets import entries
from binvqa.datasets.readers.vqa import catalog
from binvqa.datasets.readers.vqa.questions import COMPLEMENT
from binvqa.engine import pool
from binvqa.errors import BinvqaError
from tests.support import built_stages, call, editing, present, run_here, unpack, warm_copy

SCENE = "abstract_v002_val2015_000000000081.json"


def resave(folder, change):
    for file in folder.rglob("*.json"):
        file.write_bytes(change(json.loads(file.read_text())))


def reordered(value):
    if isinstance(value, dict):
        return (
            {"extra key": None} | {key: reordered(value[key]) for key in reversed(value)}
            if "Torso" not in value
            else value
        )
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return Random(0).sample([reordered(item) for item in value], len(value))
    return value


def nested_and_both(data, folder):
    unpack(data, folder / "mes données" / "un peu plus bas")
    shutil.copytree(data, folder / "zips")


def from_a_mac(data, folder):
    shutil.copytree(data, folder)
    (folder / "._Questions_Val_abstract_v002.zip").write_bytes(b"\0\5\x16\7")
    for archive in folder.glob("[!.]*.zip"):
        with zipfile.ZipFile(archive, "a") as opened:
            opened.writestr(f"__MACOSX/._{opened.namelist()[0]}", b"\0\5\x16\7")


def from_windows(data, folder):
    resave(unpack(data, folder), lambda value: json.dumps(value, indent=2).replace("\n", "\r\n").encode("utf-8-sig"))


def shuffled_with_extra_keys(data, folder):
    resave(unpack(data, folder), lambda value: json.dumps(reordered(value)).encode())


def capitalised(data, folder):
    resave(
        unpack(data, folder),
        lambda value: json.dumps(value).replace('"yes"', '"Yes"').replace('"no"', '"NO "').encode(),
    )


def renamed(data, folder):
    for number, file in enumerate(unpack(data, folder).glob("*.json")):
        file.rename(folder / f"file {number}.json")
    (folder / "my results.json").write_text("[]")


def without_scene_information(data, folder):
    for file in unpack(data, folder).glob("*information.json"):
        file.unlink()


@pytest.mark.parametrize(
    "save",
    [
        unpack,
        nested_and_both,
        from_a_mac,
        from_windows,
        shuffled_with_extra_keys,
        capitalised,
        renamed,
        without_scene_information,
    ],
)
def test_the_same_numbers(data, reference, tmp_path, save):
    save(data, tmp_path / "data")
    finished = run_here(tmp_path / "data", warm_copy(reference, tmp_path / "out"))
    assert finished.results == reference.results
    assert "train" not in built_stages(finished)


def test_an_output_inside_the_data_is_not_taken_for_data(data, reference, tmp_path):
    shutil.copytree(data, tmp_path / "data")
    finished = run_here(tmp_path / "data", warm_copy(reference, tmp_path / "data/results"))
    assert built_stages(finished) == {"checksums", "ingest"}  # the copies have new times


def each_copy(folder, change):
    for file in list(folder.rglob(SCENE)):
        change(file)


def cut_zip(folder):
    (folder / "more.zip").write_bytes(b"PK\3\4" + bytes(100))


def error_page(folder):
    (folder / "more.zip").write_text("<!DOCTYPE html><title>403</title>")


def cut_questions(folder):
    file = next(folder.glob("OpenEnded*train2017*"))
    file.write_bytes(file.read_bytes()[:-20])


def no_annotation_file(folder):
    next(folder.glob("*val2015_annotations.json")).unlink()


def cut_scene(folder):
    each_copy(folder, lambda file: file.write_bytes(file.read_bytes()[:500]))


def missing_scene(folder):
    each_copy(folder, lambda file: file.unlink())


def changed_object(**change):
    def edit(file):
        with editing(file.parent, file.name) as scene:
            present(scene)[-1].update(change)

    return lambda folder: each_copy(folder, edit)


def conflicting_scenes(folder):
    with editing(folder, SCENE) as scene:
        present(scene)[-1]["z"] = (present(scene)[-1]["z"] + 1) % 5


def missing_annotation(folder):
    with editing(folder, "*val2017_annotations.json") as content:
        del content["annotations"][:2]


def conflicting_questions(folder):
    with editing(folder, "OpenEnded*val2017*") as content:
        content["questions"].append(content["questions"][0] | {"question": "Is it something else?"})


def long_question(folder):
    with editing(folder, "OpenEnded*val2017*") as content:
        content["questions"][0]["question"] *= 200


BROKEN_FILES = [
    (cut_zip, "more.zip: a cut or damaged zip"),
    (error_page, "more.zip: an HTML or XML page"),
    (cut_questions, "train2017_questions.json: cut short"),
    (no_annotation_file, "val2015_questions.json: all 120 questions lack annotations"),
]
BAD_ROWS = [
    (cut_scene, f"{SCENE}: cut short"),
    (missing_scene, r"val questions: \d questions without a readable scene file \(question_id 81"),
    (changed_object(name=""), f"{SCENE}: object '' has no name"),
    (changed_object(x=float("nan")), f"{SCENE}: object .* has x = NaN"),
    (conflicting_scenes, f"{SCENE} and .*{SCENE}: conflicting duplicates"),
    (missing_annotation, r"val2017_questions.json: 2 questions without an annotation \(question_id \d+, \d+\)"),
    (conflicting_questions, "val2017_questions.json: 1 questions with conflicting duplicates"),
    (long_question, "val2017_questions.json: 1 questions .* limit of 1,000 characters"),
]


@pytest.mark.parametrize(("spoil", "message"), BROKEN_FILES)
def test_a_broken_file_cannot_be_skipped(data, tmp_path, spoil, message):
    spoil(unpack(data, tmp_path / "data"))
    with pytest.raises(BinvqaError, match=message):
        run_here(tmp_path / "data", tmp_path / "out", skip_bad_rows=True)


@pytest.mark.parametrize(("spoil", "message"), BAD_ROWS)
def test_bad_rows_stop_the_job_unless_they_may_be_skipped_and_counted(data, reference, tmp_path, spoil, message):
    spoil(unpack(data, tmp_path / "data"))
    with pytest.raises(BinvqaError, match=message):
        run_here(tmp_path / "data", tmp_path / "out", models="prior")
    assert not (tmp_path / "out/latest.json").exists()
    finished = run_here(tmp_path / "data", tmp_path / "out", models="prior", skip_bad_rows=True)
    lost = sum(reference.run.inputs.rows.values()) - sum(finished.run.inputs.rows.values())
    assert sum(finished.run.inputs.dropped.values()) == lost > 0
    assert "- Skipped " in (finished.folder / "report.md").read().decode()


def test_only_check_minds_what_no_job_uses(data, reference, tmp_path, capsys):
    folder = unpack(data, tmp_path / "data")
    labels = json.loads(next(folder.glob("*train2015_annotations.json")).read_text())["annotations"]
    used = {label["image_id"] for label in labels if label["answer_type"] == "yes/no"}
    other = next(label for label in labels if label["answer_type"] != "yes/no")
    (next(folder.glob("scene_comp*train2015")) / f"abstract_v002_train2015_{max(used) + 500:012}.json").write_text("{")
    for pattern, question_id in (
        ("*test2015_questions.json", None),
        ("*train2015_questions.json", other["question_id"]),
    ):
        for file in folder.glob(pattern):
            with editing(folder, file.name) as content:
                next(q for q in content["questions"] if question_id in (None, q["question_id"]))["question"] = "???"
    assert run_here(folder, warm_copy(reference, tmp_path / "out")).results == reference.results
    code, out = call(capsys, "check", "--data", folder)
    assert (code, out.count("without English words"), out.count("cut short")) == (1, 2, 1)


def test_an_annotated_test_part_is_the_test_set_and_val_is_then_trained_on(data, reference, tmp_path):
    """The layout of the authors' own release."""
    folder = unpack(data, tmp_path / "data")
    for file in {*folder.glob("*test2015_q*.json"), *folder.glob("MultipleChoice*")}:
        file.unlink()
    for file in [*folder.glob("*questions.json"), *folder.glob("*annotations.json")]:
        content, kind = json.loads(file.read_text()), file.stem.rpartition("_")[2]
        split, year = content["data_subtype"][:-4], content["data_subtype"][-4:]
        parts = {"test": content[kind]} if split == "val" else {"train": content[kind][50:], "val": content[kind][:50]}
        file.unlink()
        for name, records in parts.items():
            part = folder / f"{'un' * (year == '2015')}balanced_{name}_data/vqa"
            part.mkdir(parents=True, exist_ok=True)
            (part / f"{kind}.json").write_text(json.dumps(content | {"data_subtype": name + year, kind: records}))
    finished = run_here(folder, warm_copy(reference, tmp_path / "out"))
    assert finished.results == reference.results
    assert "annotated balanced test questions are the test set" in " ".join(finished.run.inputs.notes)


def test_complements_in_an_extra_file_bring_their_originals(data, tmp_path):
    folder = unpack(data, tmp_path / "data")
    for file in folder.glob("MultipleChoice*"):
        file.unlink()
    for file in [*folder.glob("*2017_questions.json"), *folder.glob("*2017_annotations.json")]:
        with editing(folder, file.name) as content:
            kind = file.stem.rpartition("_")[2]
            content[kind] = [record for record in content[kind] if record["question_id"] >= COMPLEMENT]
            content["data_subtype"] = content["data_subtype"].replace("2017", "2015")
    count = len(json.loads(next(folder.glob("*val2017_questions.json")).read_text())["questions"])
    finished = run_here(folder, tmp_path / "out", models="prior")
    assert finished.run.inputs.rows["balanced val"] == 2 * count
    assert any(row.test == "pairs" and row.n for row in finished.results.rows)
    for file in [*folder.glob("*val2015_questions.json"), *folder.glob("*val2015_annotations.json")]:
        file.unlink()
    notes = run_here(folder, tmp_path / "out", models="prior").run.inputs.notes
    assert any(note.startswith(f"{count} balanced val complements are in no pair") for note in notes)


def test_a_huge_file_is_refused_unread_unless_it_only_repeats_the_scenes(data, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(catalog, "MAX_SCENE_BYTES", 2**18)
    monkeypatch.setattr(entries, "MAX_FILE_BYTES", 2**19)
    folder = shutil.copytree(data, tmp_path / "data")
    with zipfile.ZipFile(folder / "more.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("all_train2015.json", json.dumps([{"scene": {"availableObject": []}}] * 20_000))
    assert call(capsys, "audit", "--data", folder)[0] == 0
    with zipfile.ZipFile(folder / "more.zip", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("questions.json", " " * 2**20)
    assert "more.zip/questions.json: 1,048,576 bytes; the limit" in call(capsys, "audit", "--data", folder)[0]


def test_a_member_that_would_fill_the_memory_is_refused_by_its_listed_size(data, tmp_path, capsys):
    with zipfile.ZipFile(shutil.copytree(data, tmp_path / "data") / "more.zip", "w") as archive:
        archive.writestr("questions.json", "{}")
        archive.getinfo("questions.json").file_size = 1_900_000_000
    assert "1,900,000,000 bytes; the limit" in call(capsys, "audit", "--data", tmp_path / "data")[0]


def test_an_object_outside_the_library_is_understood_through_its_name(data, reference, tmp_path):
    changed_object(name="Bunny01", type="animal")(unpack(data, tmp_path / "data"))
    finished = run_here(tmp_path / "data", warm_copy(reference, tmp_path / "out"))
    assert finished.run.inputs.notes == [
        "Test scenes have object names outside training's vocabulary (1: bunny (taken for rabbit))."
    ]


def test_damage_inside_an_archive_is_not_remembered_once_it_is_mended(data, tmp_path):
    archive = shutil.copytree(data, tmp_path / "data") / "scene_json_abstract_v002_binary_val2017.zip"
    whole = archive.read_bytes()
    archive.write_bytes(whole[:5000] + bytes(8) + whole[5008:])
    with pytest.raises(BinvqaError, match=r"val2017\.zip/.*damaged inside its archive"):
        run_here(tmp_path / "data", tmp_path / "out", models="prior", skip_bad_rows=True)
    archive.write_bytes(whole)
    assert run_here(tmp_path / "data", tmp_path / "out", models="prior").run.inputs.dropped == {}


def test_check_lists_every_problem_in_one_pass_on_any_number_of_cores(data, tmp_path, capsys, monkeypatch):
    code, out = call(capsys, "check", "--data", data)
    assert code == 0
    assert "Every torso lands" in out
    assert "against the official 24,396" in out

    folder = unpack(data, tmp_path)
    for spoil in (error_page, cut_scene, missing_annotation):
        spoil(folder)
    with editing(folder, "*test2015_000000000125.json") as scene:
        present(scene)[0]["x"] += 30
    code, out = call(capsys, "check", "--data", folder)
    assert code == 1
    for message in ("more.zip: an HTML", f"{SCENE}: cut short", "without an annotation", "125.json: a person's torso"):
        assert message in out

    monkeypatch.setattr(pool, "START_SECONDS", 1e-9)
    monkeypatch.setattr(pool, "local_cpus", lambda: 2)
    monkeypatch.setattr(pool, "worker_pool", spy := Mock(wraps=pool.worker_pool))
    assert call(capsys, "check", "--data", folder) == (code, out)
    assert spy.called
