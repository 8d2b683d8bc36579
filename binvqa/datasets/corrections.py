"""Corrected tuples and alignments that a user supplies for section 5.4's analysis."""

import difflib
import re
from collections.abc import Collection
from functools import cache
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from binvqa.datasets.library import NAME_INDEX
from binvqa.datasets.problems import format_examples
from binvqa.datasets.scene import as_words
from binvqa.datasets.scenes import NO_OBJECT, Scenes
from binvqa.errors import DataError
from binvqa.storage.formats import from_json

UNCORRECTED = -2
_MEANT_AS_SLOTS = ("p", "r", "s", "subject", "predicate", "object", "tuple")
_CLOSE = 0.75  # difflib's ratio, from which an unknown key is taken for a misspelt one


class Referent(msgspec.Struct):
    name: str
    x: float | None = None  # tells copies apart
    y: float | None = None


class Correction(msgspec.Struct):
    """What is left out stays as the pipeline found it. A null object means that the phrase refers to none."""

    question_id: int | str  # the data's own
    primary: str | None = None
    relation: str | None = None
    secondary: str | None = None
    primary_object: Referent | msgspec.UnsetType | None = msgspec.UNSET
    secondary_object: Referent | msgspec.UnsetType | None = msgspec.UNSET


_KEYS, _REFERENT_KEYS = Correction.__struct_fields__, Referent.__struct_fields__


def is_corrections_file(name: str, keys: Collection[str] | None) -> bool:
    """Whether the file `name` holds corrections. `keys` are those of its JSON object, or None if it is no object."""
    if keys is None:
        return "correction" in name.lower() and name.lower().endswith(".json")
    return any(key.strip().lower() == "corrections" for key in keys)


def read_corrections(files: list[tuple[str, bytes]]) -> tuple[dict[str, Correction], list[str]]:
    """The corrections by id, and the keys that mean nothing to us."""
    by_id: dict[str, Correction] = {}
    ignored: set[str] = set()
    for name, content in files:
        listed = from_json(content, dict[str, Any] | list[Any], name)
        if isinstance(listed, dict):
            listed = {_spelt(key): value for key, value in listed.items()}.get("corrections")
        if not isinstance(listed, list):
            raise DataError(f'{name}: expected {{"corrections": [...]}}, with an object for each question')
        items = [_read(record, f"{name}, correction {number}", ignored) for number, record in enumerate(listed, 1)]
        if conflicts := [item.question_id for item in items if by_id.setdefault(str(item.question_id), item) != item]:
            raise DataError(f"{name}: conflicting corrections for question_id {format_examples(conflicts)}")
    return by_id, sorted(ignored)


@cache
def _spelt(key: str) -> str:
    """The same for primary_object, Primary Object and primaryObject."""
    return re.sub(r"[\s-]+", "_", as_words(key)).replace("questionid", "question_id")


@cache
def _is_misspelt(key: str) -> bool:
    slots = _KEYS[1:]
    is_close = key.startswith(slots) or difflib.get_close_matches(key, slots, 1, _CLOSE)
    return bool(is_close) or key in _MEANT_AS_SLOTS


def _known(record: dict[str, Any], keys: tuple[str, ...], place: str, ignored: set[str]) -> dict[str, Any]:
    """A key that is passed over would count as "the pipeline was right", so one that may be meant is refused."""
    spelt = {_spelt(key): value for key, value in record.items()}
    if len(spelt) < len(record):
        raise DataError(f"{place}: has one key in two spellings")
    others = [key for key in record if _spelt(key) not in keys]
    corrects_nothing = spelt.keys() & set(keys) <= {"question_id"}
    if refused := [key for key in others if corrects_nothing or _is_misspelt(_spelt(key))]:
        raise DataError(f"{place}: unknown key {refused[0][:40]!r}; the keys are {', '.join(keys)}")
    ignored.update(others)
    return spelt


def _read(record: Any, place: str, ignored: set[str]) -> Correction:
    if isinstance(record, dict):
        record = _known(record, _KEYS, place, ignored)
        for key in ("primary_object", "secondary_object"):
            if isinstance(record.get(key), dict):
                record[key] = _known(record[key], _REFERENT_KEYS, place, ignored)
            elif isinstance(record.get(key), str):
                record[key] = {"name": record[key]}
    try:
        correction = msgspec.convert(record, Correction, strict=False)
    except msgspec.ValidationError as error:
        raise DataError(f"{place}: {error}") from error
    correction.question_id = str(correction.question_id).strip()
    return correction


def apply_corrections(rows: pa.Table, by_id: dict[str, Correction]) -> pa.Table:
    """The rows that have a correction, with their tuples replaced and `<slot>_correction` columns added."""
    rows = rows.filter(pa.array([str(id_) in by_id for id_ in rows["given_id"].to_pylist()], pa.bool_()))
    chosen, scenes = [by_id[str(id_)] for id_ in rows["given_id"].to_pylist()], Scenes.from_table(rows)
    for slot in ("primary", "relation", "secondary"):
        given = [getattr(correction, slot) for correction in chosen]
        texts = [old if new is None else as_words(new) for old, new in zip(rows[slot].to_pylist(), given, strict=True)]
        rows = rows.set_column(rows.column_names.index(slot), slot, pa.array(texts, pa.string()))
    for slot in ("primary", "secondary"):
        objects = [_find(scenes, row, c, getattr(c, f"{slot}_object")) for row, c in enumerate(chosen)]
        rows = rows.append_column(f"{slot}_correction", pa.array(objects, pa.int16()))
    return rows


def _find(scenes: Scenes, row: int, correction: Correction, referent: Referent | msgspec.UnsetType | None) -> int:
    if not isinstance(referent, Referent):
        return NO_OBJECT if referent is None else UNCORRECTED
    objects = slice(*scenes.offsets[row : row + 2])
    name = referent.name.strip()
    copies = np.flatnonzero(scenes.name[objects] == NAME_INDEX.get(name))
    if not len(copies):  # by its English name, which is all that a scene graph's object has
        copies = np.flatnonzero(scenes.label[objects] == as_words(name))
    where = f"corrections: the scene of question_id {correction.question_id}"
    if not len(copies):
        raise DataError(f"{where} has no object named {referent.name!r}")
    if referent.x is not None and referent.y is not None:
        return int(copies[np.linalg.norm(scenes.position[objects][copies] - [referent.x, referent.y], axis=1).argmin()])
    if len(copies) > 1:
        raise DataError(f"{where} has {len(copies)} copies of {referent.name!r}; give x and y")
    return int(copies[0])
