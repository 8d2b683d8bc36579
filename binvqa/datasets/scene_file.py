"""A clipart scene file to its present objects. Absent instances, most of the file, are skipped and never validated."""

import math
from typing import Any

import msgspec
import numpy as np

from binvqa.datasets import library, skeleton
from binvqa.datasets.scene import UNKNOWN, Scene, SceneObject, as_words, check_count, coordinate
from binvqa.errors import DataError
from binvqa.storage.formats import from_json

MAX_SCENE_BYTES = 16 * 2**20  # a real file has about 220 KB
_NULL = msgspec.Raw(b"null")
_decode_positions = msgspec.json.Decoder(dict[str, int], strict=False).decode
_decode_floats = msgspec.json.Decoder(list[float]).decode
_SCALES = {park: library.depth_scale(park, np.arange(library.DEPTHS)).tolist() for park in (False, True)}


class _Instance(msgspec.Struct, gc=False):
    present: bool | float
    name: Any = None
    type: Any = None
    x: Any = None
    y: Any = None
    z: Any = None
    flip: Any = None
    typeID: Any = None
    poseID: Any = None
    expressionID: Any = None
    globalScale: Any = None
    partIdxList: msgspec.Raw = _NULL
    deformableX: msgspec.Raw = _NULL
    deformableY: msgspec.Raw = _NULL
    deformableGlobalRot: msgspec.Raw = _NULL


class _Available(msgspec.Struct, gc=False):
    instance: list[_Instance]


class _Scene(msgspec.Struct, gc=False):
    sceneType: str = ""
    availableObject: list[_Available] | None = None
    scene: "_Scene | None" = None  # official files wrap the scene; the interface saves it bare


def is_clipart(keys: dict[str, msgspec.Raw]) -> bool:
    return "availableObject" in keys or b'"availableObject"' in bytes(keys.get("scene", _NULL))


def check_size(size: int, name: str) -> None:
    if size > MAX_SCENE_BYTES:
        raise DataError(f"{name}: {size:,} bytes; the limit for a scene file is {MAX_SCENE_BYTES:,}")


def read_scene(data: bytes, name: str) -> Scene:
    check_size(len(data), name)
    scene = from_json(data, _Scene, name)
    scene = scene.scene or scene
    if scene.availableObject is None:
        raise DataError(f"{name}: not a scene file: it has no availableObject")
    present = [instance for available in scene.availableObject for instance in available.instance if instance.present]
    check_count(len(present), name)
    kind = as_words(scene.sceneType.partition("-")[0])
    setting = library.LIVING_ROOM if kind == "living" else kind
    if setting in (library.PARK, library.LIVING_ROOM):
        return _read_objects(present, setting == library.PARK, setting, name)
    # Another type of scene shrinks with depth as a room or as a park does; its people's torsos tell which.
    return min((_read_objects(present, park, setting, name) for park in (False, True)), key=_torso_error)


def _read_objects(present: list[_Instance], park: bool, setting: str, name: str) -> Scene:
    objects = []
    for instance in present:
        try:
            objects.append(_read_object(instance, park))
        except ValueError as error:
            raise DataError(f"{name}: object {str(instance.name)[:40]!r} {error}") from error
    return Scene(park, sorted(objects), setting)


def _torso_error(scene: Scene) -> float:
    people = [item for item in scene.objects if item.skeleton]
    return sum(math.dist(np.frombuffer(item.skeleton, np.float32, 2), (item.x, item.y)) for item in people)


def _choice(value: Any, count: int, key: str) -> int:
    if value not in range(count):
        raise ValueError(f"has {key} = {repr(value)[:40]}; the library allows 0 to {count - 1}")
    return int(value)


def _read_object(instance: _Instance, park: bool) -> SceneObject:
    x, y = coordinate(instance.x, "x"), coordinate(instance.y, "y")
    z, flip = _choice(instance.z, library.DEPTHS, "z"), _choice(instance.flip, 2, "flip")
    if (index := library.NAME_INDEX.get(str(instance.name))) is None:
        return _named(SceneObject(UNKNOWN, x, y, z, flip), instance, park)
    clipart, first = library.LIBRARY[index], library.FIRST_INSTANCE[index]
    if clipart.category == "human":
        expression = _choice(instance.expressionID, library.EXPRESSIONS, "expressionID")
        parts = skeleton.BABY_PARTS if clipart.age == "toddler" else skeleton.PARTS
        return SceneObject(first, x, y, z, flip, expression, _read_skeleton(instance, parts, _SCALES[park][z]))
    if clipart.category == "animal":
        return SceneObject(first, x, y, z, flip, _choice(instance.poseID, library.POSE_SLOTS, "poseID"), b"")
    return SceneObject(first + _choice(instance.typeID, clipart.types, "typeID"), x, y, z, flip, 0, b"")


def _named(placed: SceneObject, instance: _Instance, park: bool) -> SceneObject:
    """An object of a larger library, known only by what the file says of it."""
    if not isinstance(instance.name, str) or not (label := as_words(instance.name.rstrip("0123456789"))):
        raise ValueError("has no name")
    category = library.CATEGORIES.index(instance.type) if instance.type in library.CATEGORIES else library.SMALL
    placed = placed._replace(label=label, category=category, attributes=library.CATEGORY_WORDS.get(category, ()))
    if category != library.HUMAN:
        return placed
    parts = skeleton.PARTS if b'"Hair"' in bytes(instance.partIdxList) else skeleton.BABY_PARTS
    return placed._replace(
        label="person" if label == "doll" else label,  # the interface's name for all its people
        pose=_choice(instance.expressionID, library.EXPRESSIONS, "expressionID"),
        skeleton=_read_skeleton(instance, parts, _SCALES[park][placed.z]),
    )


def _read_skeleton(instance: _Instance, parts: tuple[str, ...], depth_scale: float) -> bytes:
    try:
        position = _decode_positions(instance.partIdxList)
        raws = instance.deformableX, instance.deformableY, instance.deformableGlobalRot
        values = np.array([_decode_floats(raw) for raw in raws])  # [3, parts]
        joints = values.T[[position[part] for part in parts]]
    except (ValueError, LookupError) as error:
        raise ValueError(f"has NaN or missing joints ({error})") from error
    scale = skeleton.GLOBAL_SCALE[parts] if instance.globalScale is None else instance.globalScale
    joints[:, :2] *= coordinate(scale, "globalScale") * depth_scale
    coordinate(float(np.abs(joints).max()), "a joint")
    return (joints if parts is skeleton.PARTS else skeleton.grow_up(joints)).astype(np.float32).tobytes()
