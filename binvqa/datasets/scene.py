"""One scene, as every reader gives it."""

import hashlib
import re
import unicodedata
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from binvqa.datasets import library
from binvqa.errors import DataError

NO_OBJECT = UNKNOWN = -1
MAX_OBJECTS = 300  # the scene interface allows 100, and GQA's scenes have about 16
MAX_COORDINATE = 100_000


class SceneObject(NamedTuple):
    """The library supplies what follows `skeleton` for its own objects."""

    instance: int  # of the clipart library, or UNKNOWN
    x: float  # of the centre
    y: float
    z: int = 0
    flip: int = 0
    pose: int = 0  # a person's expression or an animal's pose
    skeleton: bytes = b""  # float32 [15, 3]: each part's pixel x, y and global angle; empty for all but clipart people
    label: str = ""
    category: int = UNKNOWN  # of clipart
    width: float = 0
    height: float = 0
    attributes: tuple[str, ...] = ()
    container: int = NO_OBJECT


class Scene(NamedTuple):
    park: bool
    objects: list[SceneObject]  # sorted, so the order in the file does not matter
    setting: str = ""
    canvas: tuple[float, float] = (library.WIDTH, library.HEIGHT)
    relations: tuple[tuple[int, str, int], ...] = ()  # subject, name, object
    clipart: bool = True


def content_key(scene: Scene) -> str:
    """Equal for two files with the same present objects."""
    return hashlib.sha256(msgspec.msgpack.encode(scene)).hexdigest()[:16]


@lru_cache(maxsize=2**16)
def as_words(name: str) -> str:
    """CoffeeTable, coffee_table and "Coffee table." all give "coffee table"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|_", " ", unicodedata.normalize("NFKC", name))
    return " ".join(spaced.lower().rstrip(". ").split())


def check_count(objects: int, name: str) -> None:
    if objects > MAX_OBJECTS:
        raise DataError(f"{name}: {objects:,} objects; the limit for a scene is {MAX_OBJECTS}")


def coordinate(value: Any, key: str) -> float:
    if type(value) not in (int, float) or not abs(value) <= MAX_COORDINATE:
        shown = "NaN or missing" if value is None else repr(value)[:40]
        raise ValueError(f"has {key} = {shown}; it must be a number within ±{MAX_COORDINATE:,}")
    return float(value)
