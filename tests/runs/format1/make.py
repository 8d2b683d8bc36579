"""Writes stored.tar.xz and recorded.json with the code of commit 6eb47e6, the release that stored format 1.

    PYTHONPATH=<a checkout of 6eb47e6> python tests/runs/format1/make.py

The archive holds generated data and an output with two runs, hard-linked to their cache as that release left them.
That code runs unchanged, except that trained weights are rounded before it stores them, so that they compress.
"""

import contextlib
import io
import json
import os
import shutil
import tarfile
import tempfile
import zipfile
from pathlib import Path
from random import Random

from binvqa.pipeline.job import run_job

from binvqa.cli import main
from binvqa.config import load_settings
from binvqa.datasets.generated.archives import write_archives
from binvqa.datasets.generated.examples import Recipe
from binvqa.datasets.library import LIBRARY
from binvqa.language.text import words
from binvqa.models.network import Network
from binvqa.storage import Folder

HERE = Path(__file__).resolve().parent
MODELS = ["ngram", "tuple+h-img", "q+a-img", "tuple+a-img", "q+tuple+a-img", "relational"]
STEPS = 16  # that a weight of 1 is divided into
learned = Network.learned


def rounded(network):
    return {name: (array * STEPS).round() / STEPS + 0 for name, array in learned(network).items()}


def printed(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.suppress(SystemExit):
        main(list(arguments))
    return out.getvalue()


def questions(archive):
    with zipfile.ZipFile(archive) as opened:
        return json.loads(opened.read(opened.namelist()[0]))["questions"]


def write_output():
    Path("data").mkdir()
    write_archives(Path("data"), Recipe(20, test_scenes=4))
    texts = [row["question"] for archive in Path("data").glob("Questions*") for row in questions(archive)]
    vocabulary, random = sorted(set(words(" ".join(texts + [clipart.label for clipart in LIBRARY])))), Random(0)
    lines = [" ".join([word, *(f"{random.gauss():.1f}" for _ in range(8))]) for word in vocabulary]
    Path("vectors.txt").write_text("\n".join([f"{len(lines)} 8", *lines, ""]))
    settings = {"seeds": 1, "max_epochs": 10, "train_sets": "balanced", "vectors": "vectors.txt"}
    for chosen in ({"models": "prior,ngram", "train_fraction": 0.5}, {"models": MODELS}):
        # Relative locations, so that no run records a path of this machine.
        run_job("ablations", Folder("data"), Folder("output"), load_settings(settings | chosen), use_ray=False)
    for file in Path("data").iterdir():
        if "val2017" not in file.name.lower():  # all that `predict` is asked about
            file.unlink()


def record():
    Path("scenes").mkdir()
    asked = questions("data/Questions_Binary_Val2017_abstract_v002.zip")[::5][:6]
    with zipfile.ZipFile("data/scene_json_abstract_v002_binary_val2017.zip") as opened:
        for row in asked:
            name = next(name for name in opened.namelist() if name.endswith(f"{row['image_id']:012}.json"))
            Path(f"scenes/{row['image_id']}.json").write_bytes(opened.read(name))
    recorded = {"ask": [], "predict": {}, "runs": json.loads(printed("runs", "--output", "output", "--json"))}
    for model in MODELS:
        flags = "--run", "output", "--model", model
        for row in asked:
            arguments = ["ask", f"scenes/{row['image_id']}.json", row["question"], *flags]
            recorded["ask"].append([arguments, json.loads(printed(*arguments))])
        printed("predict", "--data", "data", "--split", "val", "--balanced", "--results", "r.json", *flags)
        recorded["predict"][model] = [list(result.values()) for result in json.loads(Path("r.json").read_text())]
    arguments = arguments[:-2]  # the default model
    recorded["ask"].append([arguments, json.loads(printed(*arguments))])
    shutil.copytree("output", "cleaned")
    recorded["clean"] = [printed("clean", "--output", "cleaned", *flags) for flags in ([], ["--keep", "1"])]
    recorded["left"] = sorted(str(path.relative_to("cleaned")) for path in Path("cleaned").glob("[cr]*/*/*"))
    return recorded


def anonymous(info):
    return info.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    Network.learned = rounded
    os.chdir(tempfile.mkdtemp())
    write_output()
    (HERE / "recorded.json").write_text(json.dumps(record()) + "\n")
    with tarfile.open(HERE / "stored.tar.xz", "w:xz", preset=9) as archive:
        for name in ("data", "scenes", "vectors.txt", "output"):
            archive.add(name, filter=anonymous)
