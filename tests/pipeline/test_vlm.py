"""The vision-language job on tiny generated pictures, with a tiny random model."""

import json
import shutil

import pyarrow.parquet as pq
import pytest
from PIL import Image

from binvqa.config import load_settings
from binvqa.datasets.generated.archives import write_archives
from binvqa.datasets.generated.examples import Recipe
from binvqa.errors import BinvqaError
from binvqa.models.answers import probability_of_yes
from binvqa.pipeline import vlm
from binvqa.storage import locate
from tests.photos.tiny_coco import write_coco
from tests.support import built_stages, finish, latest, start, unpack, warm_copy
from tests.vlm.test_model import QUESTIONS, picture, plainly
from tests.vlm.tiny_vlms import write_tiny_vlm

ROWS = [  # question, picture, answer, group; pictures 2 and 3 have two questions
    (QUESTIONS[group % 4], image, answer, group)
    for group, images in enumerate([(0, 1), (2, 3), (3, 2), (4, 5), (6, 7)])
    for image, answer in zip(images, ("yes", "no"), strict=True)
]


def run(data, output, model, **settings):
    chosen = load_settings({"vlm_model": str(model), "precision": "fp32", "vlm_tiles": True} | settings)
    return vlm.run_vlm(locate(data), locate(output), chosen, use_ray=False)


def predictions(finished, model):
    table = pq.read_table(str(finished.folder / "predictions.parquet"), filters=[("model", "=", model)])
    return table.sort_by("question_id")


@pytest.fixture(autouse=True, scope="module")
def small_shards():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(vlm, "PICTURES_PER_STEP", 2)
        patch.setattr(vlm, "QUESTIONS_PER_STEP", 2)
        yield


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return write_tiny_vlm(tmp_path_factory.mktemp("model"))


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    folder = tmp_path_factory.mktemp("table")
    for number in range(8):
        picture(number, (24, 16)).save(folder / f"{number}.png")
    lines = [f"{id_},{text},{image}.png,{answer},{group},test" for id_, (text, image, answer, group) in enumerate(ROWS)]
    (folder / "questions.csv").write_text("\n".join(["id,question,image,answer,group,split", *lines]))
    return folder


@pytest.fixture(scope="module")
def finished(table, model, tmp_path_factory):
    return run(table, tmp_path_factory.mktemp("out"), model)


def test_each_row_gets_the_answer_of_a_plain_loop(finished, model):
    means = {(row.model, row.test): row.mean for row in finished.results.rows}
    for name, sees in (model, True), (f"{model} blind", False):
        p_yes = plainly(model, [(picture(image, (24, 16)) if sees else None, [text]) for text, image, *_ in ROWS])[0]
        assert probability_of_yes(predictions(finished, name)) == pytest.approx(p_yes, abs=1e-5)
        right = (p_yes >= 0.5) == [answer == "yes" for _, _, answer, _ in ROWS]
        assert means[name, "test"] == pytest.approx(100 * right.mean())
        assert means[name, "test groups"] == pytest.approx(100 * right.reshape(-1, 2).all(1).mean())
    assert {(test.model, test.against) for test in finished.results.comparisons} == {(model, f"{model} blind")}
    report = (finished.folder / "report.md").read().decode()
    assert all(words in report for words in ("may have seen", "another word than yes or no", "the question alone"))
    assert "spaCy" not in report


def test_only_what_changed_is_asked_again(finished, table, model, tmp_path):
    output, asking = warm_copy(finished, tmp_path / "out"), {"beliefs", "blind_beliefs"}
    assert not built_stages(run(table, output, shutil.copytree(model, tmp_path / "moved"))) & asking
    changed = shutil.copytree(table, tmp_path / "changed")
    picture(9, (24, 16)).save(changed / "0.png")
    again = [unit for unit in run(changed, output, model).run.built if unit.partition("/")[0] in asking]
    assert 1 <= len(again) <= 3 < sum(unit.startswith("beliefs/") for unit in finished.run.units)
    assert asking <= built_stages(run(table, output, write_tiny_vlm(tmp_path / "other", seed=1)))
    assert asking <= built_stages(run(table, output, model, vlm_prompt="{question}"))


def test_bad_pictures_are_named_before_the_model_runs(table, model, tmp_path):
    folder = shutil.copytree(table, tmp_path / "data")
    (folder / "3.png").write_bytes((folder / "3.png").read_bytes()[:60])
    with pytest.raises(BinvqaError, match=r"3\.png: the image is cut short"):
        run(folder, tmp_path / "out", model)
    assert not list(tmp_path.glob("out/cache/*beliefs"))
    skipped = run(folder, tmp_path / "out", model, skip_bad_rows=True)
    assert predictions(skipped, model)["question_id"].to_pylist() == [0, 1, 2, 5, 6, 7, 8, 9]


def test_a_prompt_must_hold_the_question():
    with pytest.raises(BinvqaError, match="vlm_prompt"):
        load_settings({"vlm_prompt": "Answer yes or no."})


def test_coco_with_its_pairs(model, tmp_path):
    rows = run(write_coco(tmp_path / "coco", pairs=True), tmp_path / "out", model).results.rows
    blind = {row.test: (row.metric, row.n, row.mean) for row in rows if row.model.endswith("blind")}
    assert blind == {"yes/no": ("vqa_accuracy", 12, 50), "pairs": ("pair_accuracy", 6, 0)}


def test_abstract_scenes_by_their_pngs(model, tmp_path):
    write_archives(tmp_path, Recipe(12, test_scenes=1))
    folder = unpack(tmp_path, tmp_path / "data")
    for file in folder.glob("OpenEnded*val201?_questions.json"):
        for id_ in {question["image_id"] for question in json.loads(file.read_text())["questions"]}:
            Image.new("RGB", (14, 8), id_ % 2**24).save(folder / f"abstract_v002_val2015_{id_:012}.png")
    results = run(folder, tmp_path / "out", model, vlm_tiles=False).results
    assert results.generated
    assert [row.test for row in results.rows if row.model == model] == ["unbalanced", "balanced", "pairs"]
    assert [row.mean for row in results.rows if row.model != model and row.test == "pairs"] == [0]


@pytest.mark.cluster  # `make test` runs the command among the examples of the docs
@pytest.mark.slow
def test_the_command_on_ray_gives_the_same_answers(finished, table, model, tmp_path):
    settings = "--set", "precision=fp32", "--set", "vlm_tiles=true"
    out, _ = finish(start("vlm", "--data", table, "--model", model, "--output", tmp_path, *settings))
    assert "Group accuracy" in out
    assert latest(tmp_path)["rows"] == json.loads((finished.folder / "results.json").read())["rows"]
