"""The photo job on tiny generated photos, with tiny random stand-ins for the pretrained models."""

import json
import shutil
from collections import Counter
from random import Random
from zipfile import ZipFile

import pyarrow.parquet as pq
import pytest

import binvqa
from binvqa import grid
from binvqa.config import load_settings
from binvqa.datasets.entries import Entry
from binvqa.errors import BinvqaError
from binvqa.photos import weights
from binvqa.photos.images import open_photo
from binvqa.pipeline import photos
from binvqa.storage import locate
from tests.photos.tiny_coco import write_coco
from tests.photos.tiny_models import write_tiny_models
from tests.support import built_stages, call, run_here, warm_copy


@pytest.fixture(scope="module")
def coco(tmp_path_factory):
    return write_coco(tmp_path_factory.mktemp("coco"))


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return write_tiny_models(tmp_path_factory.mktemp("models"))


@pytest.fixture(scope="module")
def tiny(folders):
    models = {"retriever": folders["retriever"], "saliency_model": folders["saliency"], "encoder": folders["encoder"]}
    return models | {"precision": "fp32", "seeds": 1}


@pytest.fixture(scope="module")
def finished(coco, tiny, tmp_path_factory):
    return run_here(coco, tmp_path_factory.mktemp("out"), "photos", **tiny, max_epochs=12, batch_size=16)


def test_every_model_is_scored_and_those_that_see_can_tell_colours(finished):
    means = {(row.model, row.test): row.mean for row in finished.results.rows}
    assert means.keys() == {
        (model, test) for model in grid.PHOTO_MODELS for test in ("all", "yes/no", "number", "other")
    }
    assert means["blind", "other"] <= 50 < 80 < min(means["baseline", "other"], means["likeness", "other"])
    assert {test.against for test in finished.results.comparisons if test.model != "likeness"} == {"baseline"}
    assert {test.against for test in finished.results.comparisons if test.model == "likeness"} == {"blind", "baseline"}
    page = (finished.folder / "report.html").read().decode()
    assert "wins by question type" in page
    assert "data:image/jpeg" in page
    assert "for VGG on each crop" in page


def answers_of(run):
    return pq.read_table(str(run.folder / "predictions.parquet")).to_pandas().set_index(["model", "question_id"])


def assert_ask_agrees(run, coco, model, picture=None):
    photo = coco / "val2014/COCO_val2014_000000000101.jpg"
    for question_id, question in (1010, "What color is the box?"), (1011, "Is the box red?"):
        answer = binvqa.load(run.folder.uri, model).ask(photo, question, picture)
        expected = answers_of(run).loc[grid.model_name(model), question_id]
        assert answer.answer == expected["answer"]
        assert answer.probability == pytest.approx(expected["probability"], abs=0.002)
    return answer


@pytest.mark.parametrize("model", ["blind", "NLOR_3B_Sal", "weighed", "likeness"])
def test_ask_agrees_with_the_grid(finished, coco, tmp_path, model):
    answer = assert_ask_agrees(finished, coco, model, tmp_path / "p.png")
    assert len(answer.regions.get("retrieved", [])) == (0 if model == "blind" else 3)
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


def test_a_model_alone_needs_only_its_own_networks_and_answers_the_same(finished, coco, tiny, tmp_path):
    settings = tiny | {"retriever": "no such folder", "saliency_model": "no such folder", "models": "likeness"}
    alone = run_here(coco, warm_copy(finished, tmp_path / "out"), "photos", **settings, max_epochs=12, batch_size=16)
    assert list(alone.run.encoders[""]) == ["encoder"]
    expected = answers_of(finished).loc["likeness"]["probability"]
    assert list(answers_of(alone).loc["likeness"]["probability"]) == pytest.approx(list(expected), abs=0.01)
    assert assert_ask_agrees(alone, coco, "likeness", tmp_path / "p.png").regions == {"retrieved": [], "salient": None}


def test_a_shuffled_archive_is_decoded_once_in_its_order_with_the_same_result(
    finished, coco, tiny, tmp_path, monkeypatch
):
    folder, opened = shutil.copytree(coco, tmp_path / "coco", ignore=shutil.ignore_patterns("train2014")), []
    files = Random(0).sample(sorted(coco.glob("train2014/*")), 40)
    with ZipFile(folder / "train2014.zip", "w") as archive:
        for file in files:
            archive.write(file, f"train2014/{file.name}")
    monkeypatch.setattr(photos, "open_photo", lambda data, name: opened.append(name) or open_photo(data, name))
    zipped = run_here(folder, tmp_path / "out", "photos", **tiny, models="weighed", max_epochs=12, batch_size=16)
    assert Counter(Counter(opened).values()) == {1: 52}
    assert [name.rpartition("/")[2] for name in opened[:40]] == [file.name for file in files]
    expected = answers_of(finished).loc["weighed"]["probability"]
    assert list(answers_of(zipped).loc["weighed"]["probability"]) == pytest.approx(list(expected), abs=0.01)


def test_one_photo_less_changes_only_its_neighbours_steps():
    ids = Random(0).sample(range(10**6), 3000)
    files = {id_: Entry(locate("a.zip"), "", 1, "", offset) for offset, id_ in enumerate(ids)}
    before = list(photos.in_archive_order(files))
    assert ([id_ for step in before for id_ in step], max(map(len, before)) <= photos.MOST_PHOTOS) == (ids, True)
    del files[ids[100]]
    assert 1 <= sum(step not in before for step in photos.in_archive_order(files)) <= 3


def test_a_small_set_has_steps_for_many_cores():
    files = {id_: Entry(locate("a.zip"), "", 1, "", id_) for id_ in range(200)}
    steps = list(photos.in_archive_order(files))
    assert ([id_ for step in steps for id_ in step], max(map(len, steps)) <= 16) == (list(files), True)


def test_a_query_axis_is_a_row_of_the_models_that_retrieve(finished, coco, tiny, tmp_path):
    output, axes = warm_copy(finished, tmp_path / "out"), {"query": ["noun_phrases"]}
    phrases = run_here(coco, output, "photos", **tiny, models="nlor", max_epochs=1, axes=axes)
    assert {"queries", "look"} <= built_stages(phrases)
    assert {row.variant for row in phrases.results.rows} == {"", "query=noun_phrases"}


@pytest.mark.slow
def test_the_paper_preset_keeps_vgg_and_leaves_out_what_needs_texts(coco, tiny, folders, tmp_path):
    assert load_settings({"preset": "paper"}).encoder == weights.PAPERS_ENCODER
    settings = tiny | {"encoder": folders["vgg"], "preset": "paper", "max_epochs": 1}
    with pytest.raises(BinvqaError, match=r"likeness: the encoder .* cannot compare photos with texts; pass"):
        run_here(coco, tmp_path, "photos", **settings, models="likeness")
    paper = run_here(coco, tmp_path, "photos", **settings)
    assert {row.model for row in paper.results.rows} == grid.PHOTO_MODELS.keys() - {"likeness"}
    assert paper.run.inputs.left_out[0].startswith("likeness: the encoder")
    assert b"for VGG on each crop" not in (paper.folder / "report.html").read()
    assert_ask_agrees(paper, coco, "nlor-sal")


def test_damage_inside_a_photo_is_named_or_skipped(coco, tiny, tmp_path):
    folder = shutil.copytree(coco, tmp_path / "coco")
    photo = folder / "val2014/COCO_val2014_000000000101.jpg"
    photo.write_bytes(photo.read_bytes().replace(b"\xff\xc4\x00\x1f\x00", b"\xff\xc4\x00\x1f\x0f", 1))  # a code table
    settings = tiny | {"models": "baseline", "max_epochs": 1}
    with pytest.raises(BinvqaError, match=r"000000000101\.jpg: the image is cut short or damaged"):
        run_here(folder, tmp_path / "out", "photos", **settings)
    assert (
        run_here(folder, tmp_path / "out", "photos", **settings, skip_bad_rows=True).run.inputs.rows["coco val"] == 33
    )


def test_cut_and_missing_photos_are_named(finished, coco, tiny, tmp_path):
    folder, output = shutil.copytree(coco, tmp_path / "coco"), warm_copy(finished, tmp_path / "out")
    cut = folder / "val2014/COCO_val2014_000000000101.jpg"
    cut.write_bytes(cut.read_bytes()[:-200])
    with pytest.raises(BinvqaError, match=r"000000000101\.jpg: the image is cut short"):
        run_here(folder, output, "photos", **tiny)
    cut.unlink()
    with pytest.raises(
        BinvqaError, match=r"3 questions without a readable photo file \(question_id 1010.*image_id 101"
    ):
        run_here(folder, output, "photos", **tiny)
    assert (
        run_here(folder, output, "photos", **tiny, models="sal", skip_bad_rows=True).run.inputs.rows["coco val"] == 33
    )


def test_regions_keeps_the_order_of_its_lines(coco, tiny, capsys, tmp_path):
    photos = [f"val2014/COCO_val2014_{id_:012}.jpg" for id_ in (101, 102, 101)]
    lines = [{"photo": photo, "query": query} for photo, query in zip(photos, ("a box", "", "the wall"), strict=True)]
    (coco / "queries.jsonl").write_text("\n".join(map(json.dumps, lines)))
    (tmp_path / "tiny.json").write_text(json.dumps(tiny))
    code, out = call(capsys, "regions", coco / "queries.jsonl", "--config", tmp_path / "tiny.json")
    found = [json.loads(line) for line in out.splitlines()]
    assert code == 0
    assert [(line["photo"], len(line["retrieved"])) for line in found] == list(zip(photos, (3, 0, 3), strict=True))
    assert found[0]["salient"] == found[2]["salient"]
    assert found[0]["retrieved"][0]["score"] >= found[0]["retrieved"][2]["score"]
