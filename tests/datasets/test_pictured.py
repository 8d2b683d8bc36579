import json
import shutil

import pytest

from binvqa.datasets.dataset import ReadOptions
from binvqa.datasets.entries import list_entries
from binvqa.datasets.loading import load_picture_tests
from binvqa.datasets.problems import Problems
from binvqa.errors import DataError
from binvqa.storage import locate
from tests.photos.tiny_coco import write_coco


def read(folder, skip_bad_rows=False):
    problems = Problems()
    data = load_picture_tests(list_entries(locate(folder), problems), problems, ReadOptions("pictures"))
    problems.raise_errors(skip_bad_rows)
    return data


def found(folder, names, files):
    """The files that each name is given."""
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text(file)
    rows = [{"question": "Is it red?", "answer": "yes", "image": name} for name in names]
    (folder / "test.jsonl").write_text("\n".join(map(json.dumps, rows)))
    data = read(folder, skip_bad_rows=True)
    (rows,) = data.parts.values()
    return {
        row["given_image"]: [image.entry.path for image in data.images if image.image_id == row["image_id"]]
        for row in rows.to_pylist()
    }


@pytest.mark.parametrize(
    "name",
    [
        "COCO_0042.jpg",
        "photos/COCO_0042.jpg",
        r"C:\data\coco_0042.JPG",
        "COCO_0042",
        "42",
    ],
)
def test_a_picture_is_found_by_its_path_name_or_number(tmp_path, name):
    files = ["photos/COCO_0042.jpg", "photos/COCO_0142.jpg"]
    assert found(tmp_path, [name], files) == {name: files[:1]}


def test_a_namesake_does_not_stand_in_for_a_missing_picture(tmp_path):
    names = ["cats/1.jpg", "dogs/1.jpg", "2.jpg", "3.jpg", "4.jpg", ""]
    assert found(tmp_path, names, ["cats/1.jpg", "train/2.jpg", "test/2.jpg", "a/3.jpg", "b/3.jpg", "v4.jpg"]) == {
        "cats/1.jpg": ["cats/1.jpg"],
        "2.jpg": ["test/2.jpg"],
        "3.jpg": ["a/3.jpg", "b/3.jpg"],  # joining refuses them unless they are equal
    }
    with pytest.raises(DataError, match=r"3 questions without a readable photo file .*dogs/1\.jpg"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("splits", "tests"), [(["train", "dev"], ["dev"]), (["train"], ["train"]), (["val", "test"], ["val", "test"])]
)
def test_training_rows_are_asked_only_if_there_are_no_others(tmp_path, splits, tests):
    for name in "ab":
        (tmp_path / f"{name}.png").write_text(name)
    for split in splits:
        (tmp_path / f"{split}.csv").write_text("question,answer,image,group\nIs it?,yes,a,1\nIs it?,no,b,1\n")
    data = read(tmp_path)
    assert {part.split: len(rows) for part, rows in data.parts.items()} == dict.fromkeys(tests, 2)
    assert [test.name for test in data.description.tests] == tests + [f"{test} groups" for test in tests]


def test_coco_gives_its_yes_no_test_questions_and_needs_no_training_photo(tmp_path):
    shutil.rmtree(write_coco(tmp_path, pairs=True) / "train2014")
    data = read(tmp_path)
    assert {str(part): len(rows) for part, rows in data.parts.items()} == {"coco val": 12}
    assert [test.name for test in data.description.tests] == ["yes/no", "pairs"]
    assert (len(data.images), data.description.published) == (12, [])


def test_scenes_need_their_pictures(data, tmp_path):
    with pytest.raises(DataError, match="download abstract --images"):
        read(data)
    with pytest.raises(DataError, match="keep one kind in a folder"):
        read(write_coco(shutil.copytree(data, tmp_path / "both")))
