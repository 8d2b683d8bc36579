import json
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from binvqa.columns import numbers
from binvqa.datasets.dataset import ReadOptions
from binvqa.datasets.description import Part
from binvqa.datasets.entries import list_entries
from binvqa.datasets.loading import load_training_data
from binvqa.datasets.pairs import find_opposite_pairs
from binvqa.datasets.problems import Problems
from binvqa.datasets.splitter import Splitter
from binvqa.errors import DataError
from binvqa.storage import locate
from tests.photos.tiny_coco import write_coco
from tests.photos.tiny_models import write_tiny_models
from tests.support import call, run_here

TRAIN, VAL = Part("coco", "train"), Part("coco", "val")
FILE = "v2_mscoco_{}2014_complementary_pairs.json"
PAIRS = [[10 * id_ + 1, 10 * id_ + 11] for id_ in range(101, 113, 2)]  # "Is the box red?"


@pytest.fixture
def coco(tmp_path):
    return write_coco(tmp_path / "coco", pairs=True)


def read(folder):
    problems = Problems()
    data = load_training_data(list_entries(locate(folder), problems), problems, ReadOptions("pictures", photos=True))
    problems.raise_errors(skip_bad_rows=False)
    return data


def scored_pairs(data):
    assert data.description.tests[-1].name == "pairs"
    return sorted(map(sorted, numbers(data.parts[VAL], "question_id")[find_opposite_pairs(data.parts[VAL])].tolist()))


def test_version_2_is_downloaded_with_its_pairs(coco, tmp_path, capsys, monkeypatch):
    (served := tmp_path / "served").mkdir()
    for split in ("train", "val"):
        archives = {f"{split}2014.zip": f"{split}2014/*"}
        for kind in ("Questions", "Annotations", "Complementary_Pairs"):
            archives[f"v2_{kind}_{split.title()}_mscoco.zip"] = f"*{split}2014_{kind.lower()}.json"
        for name, pattern in archives.items():
            with zipfile.ZipFile(served / name, "w") as archive:
                for file in coco.glob(pattern):
                    archive.write(file, file.relative_to(coco))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        mirror = f"http://127.0.0.1:{server.server_port}"
        code, _ = call(capsys, "download", "coco", tmp_path / "got", "--vqa-version", 2, "--mirror", mirror)
        server.shutdown()
    assert code == 0
    assert scored_pairs(read(tmp_path / "got")) == PAIRS


def test_without_a_list_there_is_no_pair_test(tmp_path):
    assert "pairs" not in [test.name for test in read(write_coco(tmp_path)).description.tests]


def test_repeated_absent_and_unlike_pairs(coco):
    (coco / FILE.format("val")).write_text(json.dumps([*PAIRS[:2], PAIRS[0][::-1], [1051, 9], [1071, 1080]]))
    data = read(coco)
    assert scored_pairs(data) == PAIRS[:2]
    assert [note[:47] for note in data.notes] == ["2 of the 4 listed pairs are not used for coco v"]


@pytest.mark.parametrize("content", ["[[1011, 1021], [1031]]", "[[1011, 1021], [10", '[["a", "b"]]'])
def test_a_broken_list_is_named(coco, content):
    (coco / FILE.format("val")).write_text(content)
    with pytest.raises(DataError, match=FILE.format("val")):
        read(coco)


@pytest.mark.parametrize("chained", [False, True])
def test_validation_keeps_pairs_whole_and_photos_where_it_can(coco, chained):
    if chained:
        listed = [[10 * id_ + id_ % 2, 10 * id_ + 10 + id_ % 2] for id_ in range(1, 40)]
        (coco / FILE.format("train")).write_text(json.dumps(listed))
    data = read(coco)
    held_out = Splitter(numbers(data.parts[TRAIN], "family_id")).hold_out().test
    parted = {
        name: bool(set(values[held_out]) & set(values[~held_out]))
        for name, values in ((name, numbers(data.parts[TRAIN], name)) for name in ("group_id", "image_id"))
    }
    assert parted == {"group_id": False, "image_id": chained}
    assert any("split by pair" in note for note in data.notes) == chained


def test_the_photo_grid_reports_pair_accuracy(coco, tmp_path):
    tiny = write_tiny_models(tmp_path / "models")
    settings = {"encoder": tiny["encoder"], "precision": "fp32", "seeds": 1, "max_epochs": 1}
    finished = run_here(coco, tmp_path / "out", "photos", models="blind,baseline", photo_network="paper", **settings)
    pairs = {row.model: row for row in finished.results.rows if row.test == "pairs"}
    assert [(row.metric, row.n) for row in pairs.values()] == [("pair_accuracy", len(PAIRS))] * 2
    assert pairs["blind"].mean == 0
    assert "Pairs of complementary photos" in (finished.folder / "report.md").read().decode()
