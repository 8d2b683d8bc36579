"""A data set as a pretrained model sees it: only the yes/no questions to test on, and a picture for each."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import pyarrow as pa
from msgspec import structs

from binvqa.datasets.dataset import YES_NO, Dataset
from binvqa.datasets.description import Part, Test
from binvqa.datasets.entries import LAST_NUMBER, PICTURES, Entry, Image
from binvqa.datasets.readers.vqa.sets import COCO_TEST
from binvqa.datasets.scene_index import normalize_image_name
from binvqa.datasets.split_names import find_split_in_path

UNTRAINED = ""  # the `train` of a model that comes trained
_TITLES = {"rows": "Accuracy", "pairs": "Pair accuracy", "groups": "Group accuracy"}


def select_test_sets(data: Dataset) -> Dataset:
    """Leaves out the training questions, unless there are no others, and all that describes training on them."""
    tested = {test.part for test in data.description.tests} & data.parts.keys()
    tests = [test for test in data.description.tests if test.part in tested and test.scores in _TITLES]
    if not tests:
        tests = [Test(part.file, part, "", UNTRAINED) for part in data.parts]
        grouped = [part for part, rows in data.parts.items() if len(rows["group_id"].unique()) < len(rows)]
        kinds: dict[Part, Literal["groups", "pairs"]] = {
            part: "groups" if data.parts[part]["grouped"].to_numpy().any() else "pairs" for part in grouped
        }
        tests += [Test(f"{part.file} {kind}", part, "", UNTRAINED, kind) for part, kind in kinds.items()]
    description = structs.replace(
        data.description,
        title="Yes/no questions for a vision-language model",
        trains={},
        tests=[_untrained(test) for test in tests],
        official_rows={},
        published=[],
        prior_note="",
        language_test="",
    )
    return replace(data, description=description, parts={test.part: data.parts[test.part] for test in tests})


def _untrained(test: Test) -> Test:
    """These are not the papers' tables, and of COCO's questions only one type is asked."""
    name = YES_NO if (test.part, test.scores) == (COCO_TEST, "rows") else test.name
    return Test(name, test.part, _TITLES[test.scores], UNTRAINED, test.scores)


def find_pictures(parts: dict[Part, pa.Table], entries: list[Entry]) -> list[Image]:
    """Return the files that the rows of `parts` name. Of several, a row takes its own split's."""
    names = {
        part: set(zip(rows["given_image"].to_pylist(), rows["image_id"].to_pylist(), strict=True))
        for part, rows in parts.items()
    }
    find = _finder({name for given in names.values() for name, _ in given}, entries)
    return [
        Image(part.split, image_id, entry)
        for part, given in names.items()
        for name, image_id in sorted(given)
        for entry in _own(part, find(name))
    ]


def _own(part: Part, entries: list[Entry]) -> list[Entry]:
    return [entry for entry in entries if find_split_in_path(entry.path) == part.split] or entries


def _finder(names: set[str], entries: list[Entry]) -> Callable[[str], list[Entry]]:
    """A name is the end of a path. Failing that it is a file's name without its ending, or the last number in one."""
    by_path, by_stem, by_number = defaultdict(list), defaultdict(list), defaultdict(list)
    for entry in (entry for entry in entries if entry.path.lower().endswith(PICTURES)):
        steps = entry.path.split("/")
        for start in range(len(steps)):
            by_path["/".join(steps[start:])].append(entry)
        by_stem[normalize_image_name(entry.name)].append(entry)
        if number := LAST_NUMBER.search(entry.name):
            by_number[normalize_image_name(number[1])].append(entry)
    paths = {name: name.replace("\\", "/").removeprefix("./") for name in names}
    stems = Counter(map(normalize_image_name, set(paths.values())))

    def find(name: str) -> list[Entry]:
        path, stem = paths[name], normalize_image_name(paths[name])
        if path in by_path:
            return by_path[path]
        if not name or stems[stem] > 1:  # cats/1.jpg must not stand in for a missing dogs/1.jpg
            return []
        return by_stem.get(stem) or (by_number.get(stem, []) if name.isdigit() else [])

    return find
