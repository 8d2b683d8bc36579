"""A generated world as the scene interface would save it, absent instances included."""

from collections import defaultdict
from functools import cache
from random import Random
from typing import Any

import msgspec

from binvqa.datasets import library, skeleton
from binvqa.datasets.generated import bodies
from binvqa.datasets.generated.world import Thing, World
from binvqa.datasets.library import Clipart

_OFFERED = {"human": 8, "animal": 10, "largeObject": 17, "smallObject": 20}  # names, in five copies each


def scene_json(world: World, image_id: int, full_size: bool, rng: Random) -> bytes:
    present = defaultdict(list)
    for thing in world.things:
        present[thing.clipart].append(thing)
    offered = list(present)
    for category, count in _OFFERED.items():
        spare = [clipart for clipart in _available(category, world.park) if clipart not in present]
        missing = count - sum(clipart.category == category for clipart in present) if full_size else 1
        offered += rng.sample(spare, max(0, min(missing, len(spare))))
    available = []
    for clipart in offered:
        copies: list[Any] = [_instance(thing, i, world.park, full_size) for i, thing in enumerate(present[clipart])]
        listed = max(len(copies), 5 if full_size else 1)
        copies += [_absent(clipart, i, rng.randrange(8), full_size) for i in range(len(copies), listed)]
        available.append({"numInstance": listed, "instance": copies})
    scene = {"sceneType": "Park-All" if world.park else "Living-All", "availableObject": available}
    return msgspec.json.encode({"id": image_id, "generated": True, "scene": scene})


@cache
def _available(category: str, park: bool) -> list[Clipart]:
    return [c for c in library.LIBRARY if c.category == category and (c.park if park else c.indoor)]


@cache
def _absent(clipart: Clipart, copy: int, variety: int, full_size: bool) -> msgspec.Raw:
    thing = Thing(clipart, 0, 0, 2, variety % 2, 0)
    thing.strike("standing", Random(f"{clipart.name} {copy} {variety}"))
    instance = _instance(thing, copy, False, full_size)
    instance["present"] = False
    if clipart.age:
        instance |= dict.fromkeys(("deformableX", "deformableY"), [0] * len(instance["partIdxList"]))
    return msgspec.Raw(msgspec.json.encode(instance))


@cache
def _body(parts: tuple[str, ...]) -> msgspec.Raw:
    """Drawing data that nothing reads; it is here because it makes up most of a real file."""
    rng = Random(0)
    hinges = ("handleRadius", "parentX", "parentY", "childX", "childY")
    return msgspec.Raw(
        msgspec.json.encode(
            [
                {"part": part, "parent": "Torso", "clickTransfer": "null"}
                | {hinge: rng.randrange(200) for hinge in hinges}
                | {"initPose": [round(rng.uniform(-2, 2), 2) for _ in range(9)]}
                for part in parts
            ]
        )
    )


def _instance(thing: Thing, copy: int, park: bool, full_size: bool) -> dict[str, Any]:
    clipart = thing.clipart
    instance = {"deformable": bool(clipart.age), "type": clipart.category, "name": clipart.name, "instanceID": copy}
    instance |= {
        "present": True,
        "x": thing.x,
        "y": thing.y,
        "z": thing.z,
        "flip": thing.flip,
        "depth0": 0,
        "depth1": 5,
    }
    if clipart.category == "animal":
        return instance | {"numPose": clipart.poses, "poseID": thing.variant}
    if not clipart.age:
        return instance | {"baseDir": "Park" if park else "Living", "numType": clipart.types, "typeID": thing.variant}
    scale = float(library.depth_scale(park, thing.z))
    parts, joints = skeleton.PARTS, bodies.joints(thing.angles, clipart.age, thing.flip, scale)
    if clipart.age == "toddler":
        parts, joints = skeleton.BABY_PARTS, [joints[joint] for joint in bodies.BABY_JOINTS]  # type: ignore[assignment]
    scale *= skeleton.GLOBAL_SCALE[parts]
    return instance | {
        **({"body": _body(parts), "deformableLocalRot": thing.angles[: len(parts)]} if full_size else {}),
        "partIdxList": {part: index for index, part in enumerate(parts)},
        "globalScale": skeleton.GLOBAL_SCALE[parts],
        "deformableGlobalRot": [angle for _, angle in joints],
        "deformableX": [(thing.x + offset.real) / scale for offset, _ in joints],
        "deformableY": [(thing.y + offset.imag) / scale for offset, _ in joints],
        "numExpression": library.EXPRESSIONS,
        "expressionID": thing.variant,
    }
