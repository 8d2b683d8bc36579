"""A user's model as a row, without Ray. test_on_ray.py and the cluster tests run one on workers."""

import json
import shutil
import sys

import pyarrow.parquet as pq
import pytest

import binvqa
from binvqa.config import load_settings
from binvqa.errors import BinvqaError
from binvqa.user_code import UserCode
from tests.support import ROOT, built_stages, call, output_of, run_here, unpack, warm_copy

EXAMPLE = (ROOT / "jobs/my_model.py").read_text()
SETTINGS = {"train_sets": "balanced", "seeds": 1}


def saved(folder, text=EXAMPLE, name="MyModel"):
    folder.mkdir(exist_ok=True)
    (folder / "mine.py").write_text(text)
    return f"{folder}/mine.py:{name}"


@pytest.fixture(scope="module")
def finished(data, reference, tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    models = f"blind-q+tuple,{saved(folder)}"
    return run_here(data, warm_copy(reference, folder / "out"), models=models, axes={"width": ["16"]}, **SETTINGS)


@pytest.fixture
def output(finished, tmp_path):
    return warm_copy(finished, tmp_path / "out")


def test_the_example_is_short_and_makes_rows_with_paired_tests(finished):
    assert len(EXAMPLE.splitlines()) < 40
    assert [row.name for row in finished.results.rows if row.test == "pairs"] == [
        "blind-q+tuple",
        "MyModel",
        "MyModel (width=16)",
    ]
    tested = {(test.model, test.against) for test in finished.results.comparisons}
    assert tested == {("MyModel", "blind-q+tuple"), ("MyModel (width=16)", "MyModel")}
    assert finished.results.blind == ["blind-q+tuple"]
    assert not [file for file in output_of(finished).rglob("*") if file.is_file() and b"nn.Linear" in file.read_bytes()]


def test_only_a_change_to_its_code_trains_it_again(data, output, tmp_path):
    def run(text):
        return built_stages(run_here(data, output, models=saved(tmp_path / "moved", text), **SETTINGS))

    assert "train" not in run(EXAMPLE.replace("# a new setting", "# my setting"))
    (tmp_path / "moved/layers").mkdir()
    importing = EXAMPLE.replace("16 *", "SCALE *").replace(
        "import pyarrow", "from layers.scale import SCALE\nimport pyarrow"
    )
    weights = []
    for scale in (16, 4):
        (tmp_path / "moved/layers/scale.py").write_text(f"SCALE = {scale}")
        assert "train" in run(importing)
        weights.append(max(output.glob("runs/*/models/balanced/MyModel-seed0.safetensors")).read_bytes())
    assert min(output.glob("runs/*/models/balanced/MyModel-seed0.safetensors")).read_bytes() == weights[0] != weights[1]


@pytest.mark.parametrize("changed", ["code/beside.txt", "current.txt", "set.txt", "lab/shared_layers.py"])
def test_a_change_to_what_its_code_reads_trains_it_again(data, output, tmp_path, monkeypatch, changed):
    text = EXAMPLE.replace("width: int", 'table: str = ""\n        width: int')
    model = saved(tmp_path / "code", f'{text}import shared_layers\nFILES = "beside.txt", "current.txt", "\\0", "."')
    (tmp_path / "lab").mkdir()
    for name in ("lab/shared_layers.py", changed):
        (tmp_path / name).write_text("SCALE = 1")
    monkeypatch.syspath_prepend(tmp_path / "lab")
    monkeypatch.delitem(sys.modules, "shared_layers", raising=False)
    monkeypatch.chdir(tmp_path)

    def is_trained():
        return "train" in built_stages(run_here(data, output, models=model, table="set.txt", max_epochs=1, **SETTINGS))

    assert (is_trained(), is_trained()) == (True, False)
    (tmp_path / changed).write_text("SCALE = 2")
    assert is_trained()


def test_the_version_of_any_package_that_it_imports_counts(tmp_path, monkeypatch):
    model = saved(tmp_path, "import psutil")
    before = UserCode.read(model).key
    monkeypatch.setattr("binvqa.user_inputs.library_version", lambda name: "0")
    assert UserCode.read(model).key != before


ONLY_FITTED = """
import numpy as np
from torch import nn
from binvqa.own_models import Network, NetworkSettings

class MyModel(Network):
    class Settings(NetworkSettings):
        def needs(self):
            return {"fitted"}

    def __init__(self, settings, context):
        super().__init__(settings, context)
        self.words = context.scenes.alignment.words
        self.head = nn.Linear(len(self.words), 2)

    def reader(self, rows):
        said = np.array([[word in text for word in self.words] for text in rows["question"].to_pylist()], np.float32)
        return lambda batch: {"said": said[batch]}

    def forward(self, batch):
        return self.head(batch["said"])
"""


def test_a_model_that_needs_only_what_was_fitted_gets_it(data, output, tmp_path):
    models = saved(tmp_path, ONLY_FITTED)
    alone = run_here(data, output, models=models, **SETTINGS)
    assert {row.model for row in alone.results.rows} == {"MyModel"}
    assert {"fit", "features"} & {unit.partition("/")[0] for unit in alone.run.units} == {"fit"}
    without_scenes = tmp_path / "data"
    shutil.copytree(data, without_scenes, ignore=shutil.ignore_patterns("scene_*", "corrections.json"))
    with pytest.raises(BinvqaError, match="has no scenes, but a model needs"):
        run_here(without_scenes, output, models=models, **SETTINGS)


def test_its_own_setting_can_be_searched(data, output, tmp_path):
    search = {"width": {"log": [8, 64]}}
    tried = run_here(data, output, models=saved(tmp_path), search=search, search_trials=3, **SETTINGS).results.search
    assert len({row.settings["width"] for row in tried}) == 3
    assert [row.model for row in tried if row.chosen] == ["MyModel"]


def test_ask_needs_the_file_that_trained_it_and_agrees_with_the_grid(finished, data, tmp_path, capsys):
    row = json.loads(min(unpack(data, tmp_path).glob("*val2015_questions.json")).read_text())["questions"]
    stored = pq.read_table(str(finished.folder / "predictions.parquet")).to_pandas().query("model == 'MyModel'")
    expected = stored.query("variant == 'width=16' and test == 'unbalanced'").iloc[0]
    (row,) = (question for question in row if question["question_id"] == expected["question_id"])
    scene = min(tmp_path.rglob(f"*val2015_{row['image_id']:012}.json"))
    ask = "ask", scene, row["question"], "--run", finished.folder, "--variant", "width=16", "--model"
    code, out = call(capsys, *ask, saved(tmp_path))
    assert code == 0
    assert (json.loads(out)["answer"], json.loads(out)["probability"]) == (
        expected["answer"],
        pytest.approx(expected["probability"], abs=1e-5),
    )
    assert "name its file too" in call(capsys, *ask, "mymodel")[0]
    assert (
        "is not the code that trained MyModel" in call(capsys, *ask, saved(tmp_path, EXAMPLE.replace("16 *", "8 *")))[0]
    )


def test_a_stored_run_never_makes_code_run(data, output, tmp_path, capsys):
    marker, models = tmp_path / "ran", saved(tmp_path / "code")
    alone = run_here(data, output, models=models, **SETTINGS)
    saved(tmp_path / "code", f"open({str(marker)!r}, 'w')")
    with pytest.raises(BinvqaError, match="name its file too"):
        binvqa.load(alone.folder.uri)
    run_here(data, output, models="prior")
    assert call(capsys, "runs", "--output", output)[0] == call(capsys, "clean", "--output", output, "--keep", 1)[0] == 0
    assert not marker.exists()


@pytest.mark.parametrize(
    ("old", "new", "name", "message"),
    [
        ("", "", "Other", "defines no Other"),
        ("", "", "", "write it as file.py:Name"),
        ("", "", "Tensor", "is no model"),
        ("MyModel", "Reasoner", "Reasoner", "another model is called Reasoner"),
        ("class MyModel(Network):", "class MyModel(Network)", "MyModel", "not valid Python.*line 9"),
        ("import pyarrow", "import pyarow", "MyModel", r"No module named 'pyarow' \(.*mine.py, line 3\)"),
        ("width: int = 128", "width: int", "MyModel", "needs a default"),
        ("width: int = 128", "seeds: int = 1", "MyModel", "'seeds' is one of the job's own"),
        ('"features"}', '"crops"}', "MyModel", "needs 'crops', but this job offers"),
        ('batch["scene"]', 'batch["scenes"]', "MyModel", r"MyModel failed: KeyError: 'scenes' \(.*mine.py, line 31\)"),
    ],
)
def test_a_mistake_gets_one_message(data, output, tmp_path, old, new, name, message):
    models = saved(tmp_path, EXAMPLE.replace(old, new), name)
    with pytest.raises(BinvqaError, match=message):
        run_here(data, output, models=models)


@pytest.mark.parametrize("encode", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_a_file_as_editors_save_it_is_the_same_code(tmp_path, encode):
    (tmp_path / "my model.py").write_bytes(encode(f"# é\n{EXAMPLE}"))
    (member,) = load_settings({"models": [f"{tmp_path}/my model.py:MyModel"]}).users_members.values()
    assert member.source.key == UserCode.read(f"{ROOT}/jobs/my_model.py:MyModel").key


def test_two_users_files_each_get_their_own_neighbours(tmp_path):
    codes = []
    for name in ("first", "second"):
        named = saved(tmp_path / name, "def value():\n    import helpers\n    return helpers.NAME", "value")
        (tmp_path / name / "helpers.py").write_text(f"NAME = {name!r}")
        codes.append(UserCode.read(named))
        (tmp_path / name / "helpers.py").unlink()  # as on a worker
    assert [code.load()() for code in (*codes, codes[0])] == ["first", "second", "first"]
    UserCode.read(f"{ROOT}/jobs/my_model.py:MyModel").load()
    assert "helpers" not in sys.modules
