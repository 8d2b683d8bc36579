"""The examples in the docs run as they are written."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from binvqa import grid
from binvqa.cli import app
from binvqa.config import Settings, load_settings
from binvqa.engine.runner import Runner
from binvqa.pipeline import shards
from binvqa.pipeline.rows import read_rows
from binvqa.storage import locate
from tests.datasets.test_download import server  # noqa: F401
from tests.photos.tiny_coco import write_coco
from tests.photos.tiny_models import write_tiny_models
from tests.support import ROOT, latest, prepared
from tests.vlm.tiny_vlms import write_tiny_vlm


def examples(page):
    return re.findall(r"```(sh|python|yaml)\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def run(language, code, folder):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    command = ["bash", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, f"{code}\n{done.stderr}"


@pytest.mark.slow
def test_ten_lines_and_a_scene_file_give_a_report_of_every_model(tmp_path):
    for language, code in examples("own-data.md"):
        run(language, code, tmp_path)
    assert len((tmp_path / "kitchen/questions.csv").read_text().splitlines()) == 10
    rows = latest(tmp_path / "kitchen-results")["rows"]
    assert [row["model"] for row in rows if row["test"] == "test"] == list(grid.SCENE_MODELS)
    assert [row["question_id"] for row in json.loads((tmp_path / "answers.json").read_text())] == ["q7", "q8", "q9"]


@pytest.mark.slow
def test_each_command_has_an_example_that_runs(tmp_path, server):  # noqa: F811
    shutil.copy(next(write_coco(tmp_path / "coco").glob("val2014/*.jpg")), tmp_path / "photo.jpg")
    write_tiny_vlm(tmp_path / "HuggingFaceTB/SmolVLM-256M-Instruct")
    tiny = write_tiny_models(tmp_path / "tiny")
    for role, name in Settings().photo_models().items():  # a folder of that name stands in for the hub's model
        shutil.copytree(tiny[role], tmp_path / name)
    blocks = examples("commands.md") + examples("formats.md")
    for language, code in blocks:
        run(language, re.sub(r"(binvqa download .*)", rf"\1 --mirror {server.url}", code), tmp_path)
    shown = set(re.findall(r"^binvqa (\w+)", "".join(code for _, code in blocks), re.MULTILINE))
    assert shown == {command.callback.__name__ for command in app.registered_commands}
    assert all((tmp_path / name).stat().st_size for name in ("scene.png", "regions.png", "worklist.csv"))


def test_a_copy_of_the_example_model_is_trained_and_asked(tmp_path):
    """Not marked slow, so that `make test` runs one whole job on Ray."""
    shutil.copy(ROOT / "jobs/my_model.py", tmp_path)
    run(*examples("own-models.md")[0], tmp_path)
    assert {row["model"] for row in latest(tmp_path / "results")["rows"]} == {"blind-q+tuple", "MyModel"}


def test_the_example_stage_runs(reference, tmp_path):
    names = {**vars(shards), "__name__": "example"}
    exec(examples("flow.md")[1][1], names)
    train = prepared(reference).inputs["", "balanced"].train
    longest = max(len(question.split()) for question in read_rows(train)["question"].to_pylist())
    assert names["longest_question"](Runner(locate(tmp_path)), train) == longest


def test_the_settings_examples_are_valid(tmp_path):
    (tmp_path / "search.yaml").write_text(examples("settings.md")[1][1])
    assert list(load_settings({}, str(tmp_path / "search.yaml")).search) == ["learning_rate", "dropout"]
    (tmp_path / "s.yaml").write_text(examples("settings.md")[0][1])
    assert len(load_settings({}, str(tmp_path / "s.yaml")).variants()) == 8


def test_links_lead_somewhere():
    for page in (ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")):
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name}: {file}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}, anchor
