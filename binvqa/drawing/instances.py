"""The objects of a scene file, as the dicts that the file holds: making, moving and posing them.

No function changes its arguments. A point is a complex number, x + iy, with y pointing down.
"""

import cmath
from typing import Any, NamedTuple

import msgspec

from binvqa.datasets import library, skeleton
from binvqa.datasets.scene import UNKNOWN, Scene, SceneObject
from binvqa.datasets.scene_file import read_scene
from binvqa.drawing import dolls, layers

Instance = dict[str, Any]
SceneFile = dict[str, Any]
HANDLES = (
    *("Torso", "Head"),
    *(side + limb + end for side in ("Right", "Left") for limb in ("Arm", "Leg") for end in ("Top", "Bottom", "")),
)
_MIDDLE_DEPTH = 2  # the interface's size for a new object
_ARMS_OUT = {"RightArmTop": 0.2, "LeftArmTop": -0.2, "RightArm": 0.6, "LeftArm": -0.3}


class Joint(NamedTuple):
    """A part turns about x, y, and reaches to the tip. All are canvas pixels."""

    part: str
    parent: str
    x: float
    y: float
    angle: float
    tip_x: float
    tip_y: float


def present(scene: SceneFile) -> list[Instance]:
    available = (scene.get("scene") or scene)["availableObject"]
    return [instance for entry in available for instance in entry["instance"] if instance["present"]]


def with_present(scene: SceneFile, instances: list[Instance]) -> SceneFile:
    """The scene with these objects and no others. Each name has one entry, and each copy a number of its own."""
    if scene.get("scene"):
        return scene | {"scene": with_present(scene["scene"], instances)}
    by_name: dict[str, list[Instance]] = {}
    for instance in instances:
        by_name.setdefault(instance["name"], []).append(instance)
    entries = [{"numInstance": len(copies), "instance": _numbered(copies)} for copies in by_name.values()]
    return scene | {"availableObject": entries}


def _numbered(copies: list[Instance]) -> list[Instance]:
    """A copy keeps its number, unless an earlier one has it."""
    given = [copy.get("instanceID") for copy in copies]
    free = (number for number in range(len(copies)) if number not in given)
    return [
        copy | {"instanceID": next(free)} if number is None or number in given[:place] else copy
        for place, (copy, number) in enumerate(zip(copies, given, strict=True))
    ]


def read_file(scene: SceneFile) -> Scene:
    return read_scene(msgspec.json.encode(scene), "the scene")


def read(instance: Instance, park: bool) -> SceneObject:
    """Checked as in any scene file."""
    entry = {"instance": [instance | {"present": True}]}
    return read_file({"sceneType": "Park" if park else "Living", "availableObject": [entry]}).objects[0]


def clipart_of(item: SceneObject) -> library.Clipart | None:
    return None if item.instance == UNKNOWN else library.LIBRARY[library.NAME_OF[item.instance]]


def label(instance: Instance) -> str:
    if (index := library.NAME_INDEX.get(instance["name"])) is None:
        return read(instance, park=False).label
    return library.LIBRARY[index].label


def is_person(instance: Instance) -> bool:
    return variants(instance)[0] == "expressionID"


def variants(instance: Instance) -> tuple[str, int]:
    """The key that says how the object looks, and how many values it can take."""
    index = library.NAME_INDEX.get(instance["name"])
    clipart = None if index is None else library.LIBRARY[index]
    category = clipart.category if clipart else instance.get("type")
    if category == "human":
        return "expressionID", library.EXPRESSIONS
    if category == "animal":
        return "poseID", clipart.poses if clipart else 1
    return "typeID", clipart.types if clipart else 1


def new(name: str, park: bool, x: float, y: float) -> Instance:
    clipart = library.LIBRARY[library.NAME_INDEX[name]]
    instance = {"deformable": bool(clipart.age), "type": clipart.category, "name": name, "instanceID": 0}
    instance |= {"present": True, "x": x, "y": y, "z": _MIDDLE_DEPTH, "flip": 0} | layers.defaults(name, park)
    if clipart.category == "animal":
        return instance | {"numPose": clipart.poses, "poseID": 0}
    if clipart.category != "human":
        return instance | {"numType": clipart.types, "typeID": 0}
    parts = skeleton.BABY_PARTS if clipart.age == "toddler" else skeleton.PARTS
    instance |= {
        "body": msgspec.to_builtins(list(dolls.BODIES[name].values())),
        "partIdxList": {part: index for index, part in enumerate(parts)},
        "globalScale": skeleton.GLOBAL_SCALE[parts],
        "deformableGlobalRot": [0.0] * len(parts),
        "deformableLocalRot": [0.0] * len(parts),
        "numExpression": library.EXPRESSIONS,
        "expressionID": 1,
    }
    points = {"Torso": complex(x, y) / part_scale(instance, park)}
    for part in parts[1:]:
        points[part] = points[parents(instance)[part]] + dolls.bone(name, part)
    instance |= {"deformableX": [p.real for p in points.values()], "deformableY": [p.imag for p in points.values()]}
    for part in _ARMS_OUT.keys() & points.keys():
        instance = turned(instance, part, _ARMS_OUT[part])
    return instance


def placed(instance: Instance, park: bool, **where: float) -> Instance:
    """With another x, y, z or flip. A person's joints follow."""
    moved = instance | where
    if not is_person(instance):
        return moved
    before, after = (complex(one["x"], one["y"]) / part_scale(one, park) for one in (instance, moved))
    mirrored = moved["flip"] != instance["flip"]
    parts = {}
    for part, (point, angle) in parts_of(instance).items():
        offset = point - before
        parts[part] = (after - offset.conjugate(), -angle) if mirrored else (after + offset, angle)
    return _with_parts(moved, parts)


def turned(instance: Instance, part: str, radians: float) -> Instance:
    """A person with one part, and all that hang from it, turned clockwise."""
    parts, parent, pivot = parts_of(instance), parents(instance), pivot_of(instance, part)
    turning = {part}
    for other, (point, angle) in parts.items():  # parents come first
        if other in turning or parent[other] in turning:
            turning.add(other)
            parts[other] = pivot + (point - pivot) * cmath.rect(1, radians), angle + radians
    posed = _with_parts(instance, parts)
    local = instance.get("deformableLocalRot")
    if isinstance(local, list) and len(local) == len(instance["deformableGlobalRot"]):
        index = int(instance["partIdxList"][part])
        step = -radians if instance["flip"] else radians  # these are kept as if the person faced left
        posed["deformableLocalRot"] = [*local[:index], local[index] + step, *local[index + 1 :]]
    return posed


def pointed(instance: Instance, park: bool, part: str, x: float, y: float) -> Instance:
    """A person with one part turned so that its tip points at x, y."""
    joint = next(joint for joint in joints(instance, park) if joint.part == part)
    pivot = complex(joint.x, joint.y)
    now, wanted = complex(joint.tip_x, joint.tip_y) - pivot, complex(x, y) - pivot
    return turned(instance, part, cmath.phase(wanted * now.conjugate()))


def joints(instance: Instance, park: bool) -> list[Joint]:
    """Empty for all but people."""
    if not is_person(instance):
        return []
    parts, parent, scale = parts_of(instance), parents(instance), part_scale(instance, park)
    depth = float(library.depth_scale(park, instance["z"]))
    found = []
    for part, (point, angle) in parts.items():
        pivot, tip, down = pivot_of(instance, part) * scale, point * scale, cmath.rect(1, angle) * 1j
        if children := [other for other in parts if parent[other] == part != other]:
            tip = parts[children[0]][0] * scale
        elif part == "Head":
            tip -= down * dolls.BABY_HEAD * depth
        elif part.endswith("Leg"):
            tip += down * max(0, dolls.BABY_LEG * depth - abs(tip - pivot))
        found.append(Joint(part, parent[part], pivot.real, pivot.imag, angle, tip.real, tip.imag))
    return found


def parents(person: Instance) -> dict[str, str]:
    """Each part's parent. The torso is its own."""
    return dolls.PARENTS if "Hair" in person["partIdxList"] else dolls.BABY_PARENTS


def part_scale(person: Instance, park: bool) -> float:
    """Canvas pixels for each pixel of a part's art, which is also the unit of a file's joints."""
    size = person.get("globalScale") or skeleton.GLOBAL_SCALE[tuple(parents(person))]
    return size * float(library.depth_scale(park, person["z"]))


def parts_of(person: Instance) -> dict[str, tuple[complex, float]]:
    """Each part's point and angle, as the file has them."""
    index = {part: int(person["partIdxList"][part]) for part in parents(person)}
    xs, ys, angles = person["deformableX"], person["deformableY"], person["deformableGlobalRot"]
    return {part: (complex(xs[at], ys[at]), angles[at]) for part, at in index.items()}


def _with_parts(person: Instance, parts: dict[str, tuple[complex, float]]) -> Instance:
    xs, ys, angles = (list(person[key]) for key in ("deformableX", "deformableY", "deformableGlobalRot"))
    for part, (point, angle) in parts.items():
        at = int(person["partIdxList"][part])
        xs[at], ys[at], angles[at] = point.real, point.imag, angle
    return person | {"deformableX": xs, "deformableY": ys, "deformableGlobalRot": angles}


def pivot_of(person: Instance, part: str) -> complex:
    """A baby's leg turns about the hip, also where a generated file records the leg at its foot."""
    parts = parts_of(person)
    if not part.endswith("Leg") or part not in dolls.BODIES.get(person["name"], ()):
        return parts[part][0]
    (torso, lean), hip = parts["Torso"], dolls.bone(person["name"], part)
    return torso + (-hip.conjugate() if person["flip"] else hip) * cmath.rect(1, lean)
