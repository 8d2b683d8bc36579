import json
import shutil
import subprocess
import sys

import pyarrow.parquet as pq
import pytest
from PIL import Image

import binvqa
from binvqa import grid
from binvqa.errors import BinvqaError
from tests.support import call, editing, present, unpack


@pytest.fixture(scope="module")
def run(reference, tmp_path_factory):
    """The run's folder alone, far from its cache."""
    return shutil.copytree(reference.folder.uri, tmp_path_factory.mktemp("moved") / "run")


@pytest.fixture(scope="module")
def files(data, tmp_path_factory):
    return unpack(data, tmp_path_factory.mktemp("unpacked"))


@pytest.fixture(scope="module")
def stored(run):
    predictions = pq.read_table(run / "predictions.parquet").to_pandas()
    return predictions.query("train == 'balanced' and test == 'balanced' and seed == 1").set_index(
        ["model", "question_id"]
    )


def scene_of(files, image_id):
    return next(files.rglob(f"*_{image_id:012}.json"))


@pytest.mark.parametrize("model", grid.SCENE_MODELS)
def test_ask_agrees_with_the_grid(run, files, stored, model):
    trained = binvqa.load(run, model, seed=1)
    for row in json.loads(next(files.glob("OpenEnded*val2017*")).read_text())["questions"][:8]:
        answer, expected = (
            trained.ask(scene_of(files, row["image_id"]), row["question"]),
            stored.loc[model, row["question_id"]],
        )
        assert (answer.answer, answer.probability) == (
            expected["answer"],
            pytest.approx(expected["probability"], abs=1e-5),
        )


@pytest.mark.parametrize("model", ["ngram", "q+tuple+a-img", "relational", "reasoner"])
def test_predict_agrees_with_the_grid_and_can_be_scored(run, data, reference, stored, tmp_path, capsys, model):
    flags = "--run", run, "--data", data, "--model", model, "--seed", 1, "--results", tmp_path / "r.json"
    assert call(capsys, "predict", *flags, "--split", "val", "--balanced")[0] == 0
    answers = {result["question_id"]: result["answer"] for result in json.loads((tmp_path / "r.json").read_text())}
    assert answers == stored.loc[model]["answer"].to_dict()
    annotations = data / "Annotations_Binary_Val2017_abstract_v002.zip"
    overall = json.loads(
        call(capsys, "score", "--annotations", annotations, "--results", tmp_path / "r.json", "--json")[1]
    )["overall"]
    row = next(
        row for row in reference.results.rows if (row.model, row.train, row.test) == (model, "balanced", "balanced")
    )
    assert overall == pytest.approx(row.per_seed[1], abs=0.006)


def test_predict_picks_the_yes_no_questions_of_the_unannotated_split(run, files, tmp_path, capsys):
    assert call(capsys, "predict", "--run", run, "--data", files, "--results", tmp_path / "r.json")[0] == 0
    asked = json.loads(next(files.glob("OpenEnded*test2015*")).read_text())["questions"]
    expected = [row["question_id"] for row in asked if not row["question"].startswith(("How", "What"))]
    assert [result["question_id"] for result in json.loads((tmp_path / "r.json").read_text())] == expected


def test_ask_names_the_aligned_object_draws_it_and_starts_no_ray(run, files, tmp_path):
    scene = shutil.copy(scene_of(files, 81), tmp_path / "scene.json")
    with editing(tmp_path, "scene.json") as content:
        present(content)[-1].update(name="Deer", poseID=0, x=123, y=45)
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "binvqa",
        "ask",
        scene,
        "Is the deer not dozing?",
        "--run",
        run,
        "--model",
        "relational",
    ]
    done = subprocess.run([*command, "--picture", tmp_path / "p.svg"], capture_output=True, text=True, check=True)
    answer = json.loads(done.stdout)
    assert answer["tuple"] == {"primary": "deer", "relation": "dozing", "secondary": "", "negated": True}
    assert answer["aligned"] == {"primary": {"name": "Deer", "label": "deer", "x": 123, "y": 45}, "secondary": None}
    assert answer["model"] == "relational, seed 0, trained on the generated balanced set"
    assert answer["negation"] == "turns the answer round"
    assert "deer" in (tmp_path / "p.svg").read_text()
    assert "| ray\n" not in done.stderr


@pytest.mark.parametrize("model", ["q+tuple+a-img", "tuple+h-img", "relational", "reasoner"])
def test_an_empty_scene_and_unknown_words_get_an_answer(run, tmp_path, model):
    (tmp_path / "empty.json").write_text('{"scene": {"sceneType": "Park", "availableObject": []}}')
    assert 0.5 <= binvqa.load(run, model).ask(tmp_path / "empty.json", "Is the xqzzy blorping?").probability <= 1


@pytest.mark.parametrize("question", ["What color is the dog?", "Is it day or night?", "", "Is it " * 400])
def test_other_questions_are_refused(run, files, question):
    with pytest.raises(BinvqaError, match=r"not a yes/no question|limit"):
        binvqa.load(run, "prior").ask(scene_of(files, 81), question)


@pytest.mark.parametrize("model", ["ngram", "blind-q", grid.PAPERS_MODEL, "relational", "reasoner"])
def test_or_not_changes_no_answer(run, files, model):
    trained, scene = binvqa.load(run, model), scene_of(files, 81)
    assert trained.ask(scene, "Is there a rabbit or not?") == trained.ask(scene, "Is there a rabbit?")


def test_the_default_is_the_reasoner_and_options_are_read_as_they_are_meant(run):
    assert binvqa.load(run, train_set="Unbalanced").trained.description.startswith(
        "reasoner, seed 0, trained on the gen"
    )


def test_a_scene_may_be_given_as_its_content(run, files):
    trained, file = binvqa.load(run, "relational"), scene_of(files, 81)
    expected = trained.ask(file, "Is there a dog?")
    for scene in (json.loads(file.read_text()), file.read_text(), file.read_bytes()):
        assert trained.ask(scene, "Is there a dog?") == expected


def test_what_is_no_scene_or_no_text_is_named(run, files, data, tmp_path, capsys):
    Image.new("RGB", (8, 8)).save(tmp_path / "scene.png")
    trained = binvqa.load(run, "prior")
    for scene, cause in (
        (tmp_path / "scene.png", "a picture"),
        (min(data.glob("*.zip")), "an archive"),
        (7, "type int"),
    ):
        with pytest.raises(BinvqaError, match=cause):
            trained.ask(scene, "Is there a dog?")
    question = "Is there a café?".encode("latin-1").decode(errors="surrogateescape")
    assert "not UTF-8" in call(capsys, "ask", scene_of(files, 81), question, "--run", run, "--model", "prior")[0]


def test_a_missing_model_a_replaced_file_and_a_newer_format_are_named(run, tmp_path):
    with pytest.raises(BinvqaError, match="no seed '7'; it has '0', '1'"):
        binvqa.load(run, seed=7)
    copy = shutil.copytree(run, tmp_path / "run")
    shutil.copy(
        copy / "models/balanced/relational-seed1.safetensors", copy / "models/balanced/relational-seed0.safetensors"
    )
    with pytest.raises(BinvqaError, match=r"seed0\.safetensors: not the file that the run wrote"):
        binvqa.load(copy, "relational")
    with editing(copy, "run.json") as record:
        record["format"] += 1
    with pytest.raises(BinvqaError, match="upgrade binvqa"):
        binvqa.load(copy)
