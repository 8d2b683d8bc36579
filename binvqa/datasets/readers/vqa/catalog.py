"""Sorts a data set's files by what they hold: questions, annotations, pairs, scenes, corrections, pictures."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from binvqa.datasets.corrections import is_corrections_file
from binvqa.datasets.entries import LAST_NUMBER, PICTURES, Entry, Image, check_file_size
from binvqa.datasets.problems import Problems
from binvqa.datasets.scene_file import MAX_SCENE_BYTES
from binvqa.errors import DataError
from binvqa.storage.formats import from_json

_START_BYTES = 2**20
_TABLE_KEY = re.compile(rb'"(?:answer|label|prediction|image_filename)"\s*:')  # VQA's questions have none of these
_SPLIT = re.compile(r"(?<![a-z])(train|val|test-dev|test)(\d{4})?(?![a-z])")


class Index(NamedTuple):
    """A JSON file that lists questions, annotations, compositions or pairs."""

    path: str
    records: msgspec.Raw
    split: str = ""  # empty if neither the file nor its path says
    year: str = ""
    photos: bool = False
    generated: bool = False


class _Composition(msgspec.Struct):
    image_id: int
    file_name: str


@dataclass
class Catalog:
    indexes: dict[str, list[Index]] = field(default_factory=lambda: defaultdict(list))
    scenes: list[Image] = field(default_factory=list)
    corrections: list[tuple[str, bytes]] = field(default_factory=list)

    @property
    def generated(self) -> bool:
        return any(index.generated for indexes in self.indexes.values() for index in indexes)


def pictures(entries: list[Entry]) -> list[Image]:
    found = [_by_name(entry) for entry in entries if entry.path.lower().endswith(PICTURES)]
    return [image for image in found if image]


def survey(entries: list[Entry], problems: Problems) -> Catalog:
    """Opens every JSON file but the scenes: of files that differ only in a number, a few stand for all."""
    catalog = Catalog()
    families = defaultdict(list)
    for entry in entries:
        if entry.path.lower().endswith(".json"):
            families[entry.path.removesuffix(entry.name) + re.sub(r"\d+", "#", entry.name)].append(entry)
    listed: dict[str, list[tuple[Index, int]]] = defaultdict(list)  # scene file name -> who lists it, with what id
    scene_files, broken = [], []
    for family in sorted(families.values(), key=lambda family: -max(entry.size for entry in family)):
        for position, entry in enumerate(family):
            try:
                is_scene = entry.name in listed or _classify_json_file(entry, catalog, listed)
            except DataError as error:
                broken.append((entry, error))
                continue
            if is_scene:
                scene_files += [entry for entry, _ in broken if entry in family[:position]] + family[position:]
                break
    scene_files += [entry for entry, _ in broken if entry.name in listed]
    known = dict.fromkeys(scene_files)
    for entry, cause in broken:
        if entry not in known:
            problems.add_fatal(cause)
    for entry in known:
        if image := _by_listing(entry, listed.get(entry.name, [])) or _by_name(entry):
            catalog.scenes.append(image)
        else:
            problems.add_skippable(f"{entry.path}: a scene with no id, in the scene information or in its name")
    return catalog


def _classify_json_file(entry: Entry, catalog: Catalog, listed: dict[str, list[tuple[Index, int]]]) -> bool:
    """Add an index file to the catalog. Returns whether the file is a scene instead."""
    if entry.size > MAX_SCENE_BYTES and (scenes := entry.start(_START_BYTES).count(b'"availableObject"')):
        return scenes == 1  # the authors' release repeats all its scenes in one file of some GB
    check_file_size(entry.size, entry.path)
    keys = from_json(content := entry.read(), dict[str, msgspec.Raw] | list[msgspec.Raw], entry.path)
    if is_corrections_file(entry.name, keys if isinstance(keys, dict) else None):
        catalog.corrections.append((entry.path, content))
        return False
    if isinstance(keys, list):  # such as a results file
        if "pairs" in entry.name.lower() and all(bytes(item).startswith(b"[") for item in keys[:1]):
            split, _ = _split_in(entry.path) or ("", "")
            catalog.indexes["pairs"].append(Index(entry.path, msgspec.Raw(msgspec.json.encode(keys)), split))
        return False
    if "scene" in keys or "availableObject" in keys:
        return True
    keys = {name.strip().lower(): raw for name, raw in keys.items()}

    def value(key: str) -> Any:
        return msgspec.json.decode(keys.get(key, b'""'))

    if "images" in keys and "annotations" in keys:  # COCO's own captions and boxes
        return False
    if _is_table(keys):
        return False
    split, year = _split_in(str(value("data_subtype"))) or _split_in(entry.path) or ("", "")
    generated = isinstance(info := value("info"), dict) and info.get("generated") is True
    photos = "coco" in (str(value("data_type")) or entry.name).lower()
    for kind in keys.keys() & {"questions", "annotations", "compositions"}:
        index = Index(entry.path, keys[kind], split, year, photos, generated)
        if kind == "compositions":
            for composition in records(index, _Composition):
                listed[composition.file_name.rpartition("/")[2]].append((index, composition.image_id))
            index = index._replace(records=msgspec.Raw())
        catalog.indexes[kind].append(index)
    return False


def _is_table(keys: dict[str, msgspec.Raw]) -> bool:
    """Whether a list that has the name of one of VQA's is a table instead, such as CLEVR's questions."""
    return "questions" in keys and bool(_TABLE_KEY.search(memoryview(keys["questions"])[:_START_BYTES]))


def records(index: Index, record: type) -> list[Any]:
    try:
        return msgspec.json.decode(index.records, type=list[record], strict=False)  # type: ignore[valid-type]
    except msgspec.DecodeError as error:
        raise DataError(f"{index.path}: {error}") from error


def _split_in(text: str) -> tuple[str, str] | None:
    """The last split named, preferably one with a year, as in val2017."""
    found = _SPLIT.findall(text.lower())
    return ([match for match in found if match[1]] or found or [None])[-1]


def _by_listing(entry: Entry, listings: list[tuple[Index, int]]) -> Image | None:
    """Several archives may use one file name; the information file nearest to the scene speaks for it."""
    if not listings:
        return None
    if len({(index.split, image_id) for index, image_id in listings}) > 1:
        listings = [
            max(listings, key=lambda listing: len(os.path.commonpath([f"./{listing[0].path}", f"./{entry.path}"])))
        ]
    return Image(listings[0][0].split, listings[0][1], entry)


def _by_name(entry: Entry) -> Image | None:
    number = LAST_NUMBER.search(entry.name)
    split, year = _split_in(entry.path) or ("", "")
    return Image(split if year else "", int(number[1][-18:]), entry) if number else None
