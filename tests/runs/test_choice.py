"""Which run answers, and what loading it does to the caller's process."""

import json
import random
import shutil

import numpy as np
import pytest
import torch
from PIL import Image

import binvqa
from binvqa.errors import BinvqaError
from tests.runs.support import folder_of, job, unpack_format_1
from tests.support import call, editing


@pytest.fixture
def output(tmp_path):
    """Its latest run has models that see."""
    return unpack_format_1(tmp_path)


@pytest.fixture
def scene(output):
    return min(output.parent.glob("scenes/*"))


def add_photo_run(output):
    """Only its record, which is all that choosing reads."""
    run = shutil.copytree(max((output / "runs").iterdir()), output / "runs/99991231T000000.000Z-abcd")
    with editing(run, "run.json") as record:
        record |= {"id": run.name, "command": "photos", "models": [record["models"][0] | {"member": "blind"}]}
    (output / "latest.json").write_text(f'{{"run": "runs/{run.name}"}}')
    return run


def test_a_newer_blind_run_does_not_answer_about_a_scene(data, out, output, scene):
    shutil.copytree(out / "cache", output / "cache", dirs_exist_ok=True)
    blind = job(data, output)
    assert binvqa.load(output).ask(scene, "Is there a dog?").model.startswith("relational")
    assert binvqa.load(output, "ngram").trained.run.id == blind.run.id
    assert binvqa.load(output, "q+a-img").trained.run.id != blind.run.id
    assert binvqa.load(output, kind="questions").trained.run.id == blind.run.id
    assert binvqa.load(folder_of(blind)).trained.model == "ngram"


def test_scenes_and_photos_each_find_their_run(output, scene, tmp_path):
    from binvqa.answering.kinds import kind_of_file

    Image.new("RGB", (8, 8)).save(photo := tmp_path / "photo", "PNG")
    with pytest.raises(BinvqaError, match="no run of `binvqa photos`"):
        binvqa.load(output, kind=kind_of_file(photo))
    run = add_photo_run(output)
    assert binvqa.load(output, kind=kind_of_file(scene)).trained.model == "relational"
    assert binvqa.load(output, kind=kind_of_file(photo)).trained.run.id == run.name
    with pytest.raises(BinvqaError, match="only runs of `binvqa photos`"):
        binvqa.load(run, kind=kind_of_file(scene))


def test_a_renamed_latest_run_still_answers(output):
    max((output / "runs").iterdir()).rename(output / "runs/1-camera-ready")
    assert binvqa.load(output).trained.folder.name == "1-camera-ready"


@pytest.mark.parametrize("model", ["q+tuple+a-img", "relational"])
def test_the_callers_process_is_unchanged(output, scene, model):
    def state():
        generators = torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()
        return torch.get_num_threads(), torch.initial_seed(), torch.is_grad_enabled(), generators

    threads = torch.get_num_threads()
    torch.set_num_threads(3)
    torch.manual_seed(1234)
    try:
        before = state()
        binvqa.load(output, model).ask(scene, "Is there a dog?")
        assert state() == before
    finally:
        torch.set_num_threads(threads)


def test_the_commands_pass_over_a_newer_photo_run(output, scene, tmp_path, capsys):
    add_photo_run(output)
    answer = json.loads(call(capsys, "ask", scene, "Is there a dog?", "--run", output)[1])
    assert answer["model"].startswith("relational")
    flags = "--data", output.parent / "data", "--split", "val", "--balanced", "--results", tmp_path / "r.json"
    assert "answers of relational" in call(capsys, "predict", "--run", output, *flags)[1]


def test_a_scene_gets_a_run_that_was_trained_on_its_kind(output, scene, tmp_path):
    from binvqa.answering.kinds import kind_of_file

    clipart = max((output / "runs").iterdir())
    newer = shutil.copytree(clipart, output / "runs/99991231T000000.000Z-abcd")
    with editing(newer, "run.json") as record:
        record["id"], record["inputs"]["description"] = newer.name, {"scenes": "nlvr"}
    (output / "latest.json").write_text(f'{{"run": "runs/{newer.name}"}}')
    (tmp_path / "boxes").write_text('{"structured_rep": [[{"y_loc": 1}], [], []]}', "utf-16")
    (tmp_path / "graph").write_text('{"1": {"objects": {}}}')
    for file, run in ((scene, clipart), (tmp_path / "boxes", newer), (tmp_path / "graph", newer)):
        assert binvqa.load(output, kind=kind_of_file(file)).trained.folder.name == run.name
