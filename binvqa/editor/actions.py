"""What a person can do to a scene. Each action gives the new objects, and which of them is then selected."""

from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from binvqa.datasets import library
from binvqa.datasets.scene import MAX_COORDINATE
from binvqa.drawing import instances
from binvqa.drawing.instances import Instance
from binvqa.drawing.postures import POSTURES, in_posture
from binvqa.errors import BinvqaError

Number = Annotated[float, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE, allow_inf_nan=False)]
_COPY_OFFSET = 30  # pixels


class Edited(NamedTuple):
    objects: list[Instance]
    selected: int | None


def _moved(item: Instance, park: bool, dx: float, dy: float) -> Instance:
    """The centre stays on the canvas, or gets no farther from it, so that no object is lost from sight."""
    x = min(max(item["x"] + round(dx), min(0, item["x"])), max(library.WIDTH, item["x"]))
    y = min(max(item["y"] + round(dy), min(0, item["y"])), max(library.HEIGHT, item["y"]))
    return instances.placed(item, park, x=x, y=y)


def _added(objects: list[Instance], item: Instance) -> Edited:
    """After the other copies of its name, which is where a scene file has it."""
    copies = [index for index, other in enumerate(objects) if other["name"] == item["name"]]
    place = copies[-1] + 1 if copies else len(objects)
    return Edited([*objects[:place], item, *objects[place:]], place)


def limbs(item: Instance) -> list[str]:
    return [part for part in instances.HANDLES if instances.is_person(item) and part in instances.parents(item)]


class _Action(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Add(_Action):
    kind: Literal["add"]
    name: str
    x: Number
    y: Number

    def apply(self, objects: list[Instance], park: bool) -> Edited:
        if self.name not in library.NAME_INDEX:
            raise BinvqaError(f"The library has no object named {self.name[:40]!r}.")
        return _added(objects, _moved(instances.new(self.name, park, 0, 0), park, self.x, self.y))


class OnObject(_Action):
    object: Annotated[int, Field(ge=0)]

    def item(self, objects: list[Instance]) -> Instance:
        if self.object >= len(objects):
            raise BinvqaError("The scene has no such object.")
        return objects[self.object]


class Remove(OnObject):
    kind: Literal["remove"]

    def apply(self, objects: list[Instance], park: bool) -> Edited:
        removed = self.item(objects)
        return Edited([item for item in objects if item is not removed], None)


class Copy(OnObject):
    kind: Literal["copy"]

    def apply(self, objects: list[Instance], park: bool) -> Edited:
        item = self.item(objects)
        towards_middle = _COPY_OFFSET if item["x"] < library.WIDTH / 2 else -_COPY_OFFSET
        return _added(objects, _moved(item, park, towards_middle, 0))


class _Change(OnObject):
    def changed(self, item: Instance, park: bool) -> Instance:
        raise NotImplementedError

    def apply(self, objects: list[Instance], park: bool) -> Edited:
        changed = self.changed(self.item(objects), park)
        return Edited([*objects[: self.object], changed, *objects[self.object + 1 :]], self.object)


class Move(_Change):
    kind: Literal["move"]
    dx: Number
    dy: Number

    def changed(self, item: Instance, park: bool) -> Instance:
        return _moved(item, park, self.dx, self.dy)


class Flip(_Change):
    kind: Literal["flip"]

    def changed(self, item: Instance, park: bool) -> Instance:
        return instances.placed(item, park, flip=1 - int(item["flip"]))


class Resize(_Change):
    """A scene file has five sizes, which are its depths."""

    kind: Literal["larger", "smaller"]

    def changed(self, item: Instance, park: bool) -> Instance:
        depth = int(item["z"]) + (1 if self.kind == "smaller" else -1)
        return instances.placed(item, park, z=depth) if depth in range(library.DEPTHS) else item


class Look(_Change):
    """Another type, pose or expression."""

    kind: Literal["look"]
    value: int

    def changed(self, item: Instance, park: bool) -> Instance:
        key, count = instances.variants(item)
        if self.value not in range(count):
            raise BinvqaError(f"The {instances.label(item)} has no such look.")
        return item | {key: self.value}


class Posture(_Change):
    kind: Literal["posture"]
    value: str

    def changed(self, item: Instance, park: bool) -> Instance:
        if self.value not in POSTURES or not instances.is_person(item):
            raise BinvqaError(f"The {instances.label(item)} has no such posture.")
        return in_posture(item, POSTURES[self.value])


class _OnLimb(_Change):
    part: str

    def item(self, objects: list[Instance]) -> Instance:
        if self.part not in limbs(item := super().item(objects)):
            raise BinvqaError(f"The {instances.label(item)} has no such limb.")
        return item


class Point(_OnLimb):
    kind: Literal["point"]
    x: Number
    y: Number

    def changed(self, item: Instance, park: bool) -> Instance:
        return instances.pointed(item, park, self.part, self.x, self.y)


class Turn(_OnLimb):
    kind: Literal["turn"]
    radians: Number

    def changed(self, item: Instance, park: bool) -> Instance:
        return instances.turned(item, self.part, self.radians)


class History(_Action):
    kind: Literal["undo", "redo", "reset"]


class Accept(_Action):
    kind: Literal["accept"]
    suggestion: Annotated[int, Field(ge=0)]


Action = Annotated[
    Add | Remove | Copy | Move | Flip | Resize | Look | Posture | Point | Turn | History | Accept,
    Field(discriminator="kind"),
]
