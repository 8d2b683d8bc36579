"""How the parts of the library's people hang together.

dolls.csv holds facts from the scene interface's tables (GT-Vision-Lab/abstract_scenes_v002), in the pixels of the art:
a part's pivot is at childX, childY of its own picture, and at parentX, parentY of its parent's.
"""

import csv
from importlib.resources import files

import msgspec

from binvqa.datasets import skeleton

BABY_LEG, BABY_HEAD = 42, 30  # lengths in pixels at depth 0; a file has no joint at the far end of either


class Hinge(msgspec.Struct, frozen=True):
    part: str
    parent: str
    parentX: float
    parentY: float
    childX: float
    childY: float


def _read() -> dict[str, dict[str, Hinge]]:
    bodies: dict[str, dict[str, Hinge]] = {}
    for row in csv.DictReader((files("binvqa.drawing") / "dolls.csv").read_text().splitlines()):
        bodies.setdefault(row["name"], {})[row["part"]] = msgspec.convert(row, Hinge, strict=False)
    return bodies


BODIES = _read()  # by name, then by part, in the order of drawing
PARENTS = {part: skeleton.PARTS[parent] for part, parent in zip(skeleton.PARTS, skeleton.PARENT, strict=True)}
BABY_PARENTS = dict.fromkeys(skeleton.BABY_PARTS, "Torso") | {"RightHand": "RightArm", "LeftHand": "LeftArm"}


def bone(name: str, part: str) -> complex:
    """From the parent's pivot to the part's, when the parent is upright and faces left."""
    hinge = BODIES[name][part]
    parent = BODIES[name][hinge.parent]
    return complex(hinge.parentX - parent.childX, hinge.parentY - parent.childY)
