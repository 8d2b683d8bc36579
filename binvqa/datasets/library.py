"""The clipart library (appendix B): 150 named objects with 254 instances.

library.csv holds facts from the scene interface's tables (GT-Vision-Lab/abstract_scenes_v002); `label` is ours.
"""

import csv
from importlib.resources import files

import msgspec
import numpy as np

CATEGORIES = ("human", "animal", "largeObject", "smallObject")
HUMAN, ANIMAL, LARGE, SMALL = range(4)
CATEGORY_WORDS = {HUMAN: ("person",), ANIMAL: ("animal",)}
NOMINAL_SIZES = np.array([(70, 170), (64, 44), (120, 84), (44, 28)], np.float32)  # by category, at depth 0
PARK, LIVING_ROOM = "park", "living room"
AGES = ("toddler", "child", "teenager", "adult", "elder")
SEXES = ("female", "male")
SKINS = ("Asian", "Black", "White")
WIDTH, HEIGHT, DEPTHS = 700, 400, 5
POSE_SLOTS = 10  # appendix F has ten slots for expressions, and ten for animal poses
EXPRESSIONS = 9  # 0 is faceless


class Clipart(msgspec.Struct, frozen=True):
    name: str
    label: str  # what people would call it
    category: str
    types: int
    poses: int
    indoor: bool
    park: bool
    age: str
    sex: str
    skin: str

    @property
    def attributes(self) -> tuple[str, ...]:
        traits = (self.age, self.sex, self.skin.lower()) if self.age else ()
        return (*CATEGORY_WORDS.get(CATEGORIES.index(self.category), ()), *traits)


_rows = csv.DictReader((files("binvqa.datasets") / "library.csv").read_text().splitlines())
LIBRARY = msgspec.convert(list(_rows), list[Clipart], strict=False)
NAME_INDEX = {clipart.name: index for index, clipart in enumerate(LIBRARY)}

# An instance is a name and a typeID. These arrays are indexed by instance.
NAME_OF = np.repeat(np.arange(len(LIBRARY)), [clipart.types for clipart in LIBRARY])
CATEGORY_OF = np.array([CATEGORIES.index(LIBRARY[name].category) for name in NAME_OF])
INSTANCES = len(NAME_OF)
FIRST_INSTANCE: list[int] = np.searchsorted(NAME_OF, np.arange(len(LIBRARY))).tolist()


def depth_scale(park: np.ndarray | bool, depth: np.ndarray | int) -> np.ndarray:
    """How much smaller an object is drawn at a depth."""
    return np.where(park, 0.9, 0.95) ** depth
