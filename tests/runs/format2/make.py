"""Writes stored.tar.xz and recorded.json with the code of commit 3320d9b, which stored format 2.

    PYTHONPATH=<a checkout of 3320d9b> python tests/runs/format2/make.py

The archive holds runs on clipart, scene graphs and photos without their cache, a comparison, and an editor's store.
That code runs unchanged, except that large weight matrices are rounded before it stores them, so that they compress.
"""

import io
import json
import os
import shutil
import subprocess
import tempfile
import zipfile
from contextlib import redirect_stdout
from pathlib import Path

from fastapi.testclient import TestClient

import binvqa
from binvqa.cli import app
from binvqa.config import load_settings
from binvqa.datasets.generated.archives import write_archives
from binvqa.datasets.generated.examples import Recipe
from binvqa.editor.app import create_app
from binvqa.models.network import Network
from binvqa.pipeline.jobs import run_job
from binvqa.storage import Folder
from tests.editor.support import Person, open_desk, without_balanced_sets
from tests.photos.tiny_coco import write_coco
from tests.photos.tiny_models import write_tiny_models
from tests.runs.support import unpack_format_1
from tests.worlds import world, write_world

HERE = Path(__file__).resolve().parent
KEPT = "scenes", "graphs", "photo.jpg", "tiny", "output", "comparison", "unbalanced", "store.sqlite"
STEPS, LARGE = 12, 2000  # that a weight of 1 is divided into; the weights in a matrix that is rounded
learned = Network.learned


def rounded(network):
    return {name: (a * STEPS).round() / STEPS + 0 if a.size > LARGE else a for name, a in learned(network).items()}


def run(*arguments):
    """The arguments, and the JSON that the command prints."""
    with redirect_stdout(io.StringIO()) as out:
        app(list(arguments), standalone_mode=False)
    return arguments, json.loads(out.getvalue())


def write_runs():
    shutil.rmtree(unpack_format_1(Path()))  # for its scenes and its narrow word vectors
    Path("clipart").mkdir()
    write_archives(Path("clipart"), Recipe(20, test_scenes=4))
    write_world(Path("graphs"), *world(40))
    shutil.copy(min(write_coco(Path("coco")).glob("val2014/*")), "photo.jpg")
    tiny = write_tiny_models(Path("tiny"))
    for command, data, chosen in (
        ("ablations", "clipart", {"models": "reasoner", "train_sets": "balanced"}),
        ("ablations", "graphs", {"models": "tuple+a-img,relational,reasoner"}),
        ("photos", "coco", {"models": "weighed", "batch_size": 16, "saliency_model": tiny.pop("saliency"), **tiny}),
    ):
        settings = load_settings({"seeds": 1, "max_epochs": 4, "vectors": "vectors.txt", "precision": "fp32"} | chosen)
        run_job(command, Folder(data), Folder("output"), settings, use_ray=False)  # relative, so no path is recorded
    for folder in ("cache", "logs"):
        shutil.rmtree(f"output/{folder}", ignore_errors=True)


def write_store():
    """Two finished tasks, one of them with a vote."""
    desk = open_desk(without_balanced_sets("clipart", "unbalanced"), "store.sqlite")
    desk.store.set_worklist([question for question in desk.source.worklist() if question.split == "val"][:2])
    with TestClient(create_app(desk), "http://127.0.0.1:8000") as client:
        done = [Person(client, "maker").complete() for _ in range(2)]
        Person(client, "voter").vote(done[0]["answer"])


def record():
    asked = [
        [str(scene), question]
        for scene in sorted(Path("scenes").iterdir())[:2]
        for question in ("Is there a dog?", "Is the man near the tree?")
    ]
    asked += [
        ["graphs/scenes.json", "Is there a ball?", "--scene", scene, "--model", model]
        for scene in ("s4-yes", "s4-no")
        for model in ("tuple+a-img", "relational", "reasoner")
    ]
    asked += [["photo.jpg", question] for question in ("What color is the box?", "Is the box red?")]
    compared = binvqa.compare(Folder("graphs"), Folder(str(sorted(Path("output/runs").iterdir())[1])))
    compared.write(Folder("comparison"))
    recorded = {
        "ask": [run("ask", *arguments, "--run", "output") for arguments in asked],
        "runs": run("runs", "--output", "output", "--json")[1],
    }
    app(["export", "--data", "unbalanced", "--store", "store.sqlite", "exported"], standalone_mode=False)
    with zipfile.ZipFile(min(Path("exported").glob("Annotations*"))) as archive:
        return recorded | {"exported": json.loads(archive.read(archive.namelist()[0]))["annotations"]}


if __name__ == "__main__":
    Network.learned = rounded
    os.chdir(tempfile.mkdtemp())
    write_runs()
    write_store()
    (HERE / "recorded.json").write_text(json.dumps(record()) + "\n")
    subprocess.run(["tar", "--owner=0", "--group=0", "-cJf", HERE / "stored.tar.xz", *KEPT], check=True)
