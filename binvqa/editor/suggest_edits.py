"""The edits that the search tries on a scene, and how large each one is."""

import cmath
import math
from collections import Counter
from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

from binvqa.datasets import library
from binvqa.drawing import instances, postures
from binvqa.drawing.instances import Instance
from binvqa.editor.suggest_mentions import Mention

# Sizes, in which a change of expression counts 1. A move also counts 1 for each _PIXELS_PER_UNIT.
_RESTYLE = _FLIP = _MOVE = _POSE = 1.0
_RESIZE = _MOVE_LARGE = 1.5
_ADD_OR_REMOVE, _SWAP = 2.0, 5.0
_PIXELS_PER_UNIT = 250
_BEND, _LEAN = 0.2, 1.0  # more for each radian by which a posture turns a limb, and the whole body
MOST_COPIES, MOST_OBJECTS = 5, 100  # the scene interface's limits
_MOST_NAMES, _MOST_ANCHORS = 3, 6  # tried for one noun, and for one object to go to
_MARGIN = 20  # a centre stays this far inside the canvas
_DISTANCES = (60, 110, 170, 240, 330, 450, 600)
_WAYS = ("right", "down and right", "down", "down and left", "left", "up and left", "up", "up and right")
_BESIDE = (-60, 60, -45j, 45j, -45 + 40j, 45 + 40j)
_HIGH_UP = {"sun", "moon", "cloud", "window", "picture"}
_VARIANTS = {"expressionID": "expression", "poseID": "pose", "typeID": "type"}

_SAME_ANGLE = 0.45  # in radians: a posture this close to the present one is no edit


class Step(NamedTuple):
    kind: str  # its first word says what of the object changes
    slot: int  # of the object
    change: str  # in words
    size: float


class Edit(NamedTuple):
    objects: tuple[Instance | None, ...]  # the scene afterwards: None where one was removed, and new ones at the end
    steps: tuple[Step, ...] = ()

    @property
    def size(self) -> float:
        return sum(step.size for step in self.steps)

    @property
    def kinds(self) -> set[tuple[str, int]]:
        """What was done, and to which object."""
        return {(step.kind, step.slot) for step in self.steps}

    @property
    def is_direct(self) -> bool:
        """Whether no step redoes or undoes another."""
        aspects = [("move" if step.kind == "add" else step.kind.split()[0], step.slot) for step in self.steps]
        kinds = {step.kind for step in self.steps}
        return len(set(aspects)) == len(aspects) and not kinds >= {"add", "remove"}

    def then(self, kind: str, index: int, item: Instance | None, change: str, size: float) -> "Edit":
        return Edit(self._with(index, item), (*self.steps, Step(kind, index, change, size)))

    def undone(self, index: int, original: list[Instance]) -> "Edit":
        """With one object as it was."""
        objects = self._with(index, original[index] if index < len(original) else None)
        return Edit(objects, tuple(step for step in self.steps if step.slot != index))

    def _with(self, index: int, item: Instance | None) -> tuple[Instance | None, ...]:
        return (*self.objects[:index], item, *self.objects[index + 1 :])

    def item(self, index: int) -> Instance:
        item = self.objects[index]
        assert item
        return item

    def point(self, index: int) -> complex:
        return complex(self.item(index)["x"], self.item(index)["y"])

    def the(self, index: int) -> str:
        return f"the {instances.label(self.item(index))}"

    def present(self) -> list[int]:
        return [index for index, item in enumerate(self.objects) if item]


class Edits:
    def __init__(self, mentions: list[Mention], park: bool) -> None:
        self.mentions, self.park = mentions, park

    def after(self, edit: Edit) -> Iterator[Edit]:
        """Each next step. Several copies may change in one, since a count or an "all" shows no gain until it is met."""
        named = sorted({index for mention in self.mentions for index in mention.among(edit.objects)})
        names_nothing = not named and all(mention.definite for mention in self.mentions)
        for index in edit.present() if names_nothing else named:
            yield from self._restyled(edit, index)
            yield from self._posed(edit, index)
            yield from self._moved(edit, index, _nearest(edit, index, named))
        for mention in self.mentions:
            copies = mention.among(edit.objects)
            anchors = [index for index in named if index not in copies][:_MOST_ANCHORS]
            yield from self._added(edit, mention, anchors)
            yield from self._swapped(edit, mention)
            for anchor in anchors:
                yield from self._herded(edit, _nearest(edit, anchor, copies), anchor)
            yield from _removed(edit, copies)

    def shifted(self, edit: Edit, shift: complex) -> Edit:
        """The same edit by a less steady hand."""
        objects = list(edit.objects)
        for kind, index in edit.kinds:
            if kind in ("move", "add") and objects[index]:
                point = edit.point(index) + shift
                objects[index] = instances.placed(edit.item(index), self.park, x=point.real, y=point.imag)
        return edit._replace(objects=tuple(objects))

    def _restyled(self, edit: Edit, index: int) -> Iterator[Edit]:
        item, the = edit.item(index), edit.the(index)
        key, count = instances.variants(item)
        first = 1 if key == "expressionID" else 0  # the art's expression 0 has no face
        for value in range(first, count):
            if count > 1 and value != item.get(key):
                change = f"Give {the} {_VARIANTS[key]} {value}"
                yield edit.then(f"{key} {value}", index, item | {key: value}, change, _RESTYLE)
        flipped = instances.placed(item, self.park, flip=1 - int(item["flip"]))
        yield edit.then("flip", index, flipped, f"Turn {the} round", _FLIP)
        for depth, size in ((0, "large"), (library.DEPTHS - 1, "small")):
            if depth != item["z"]:
                resized = instances.placed(item, self.park, z=depth)
                yield edit.then("resize", index, resized, f"Make {the} {size}", _RESIZE)

    def _posed(self, edit: Edit, index: int) -> Iterator[Edit]:
        if not instances.is_person(person := edit.item(index)):
            return
        for name, angles in postures.POSTURES.items():
            turns = {part: abs(turn) for part, turn in postures.turns(person, angles).items()}
            if max(turns.values()) > _SAME_ANGLE:
                size = _POSE + sum(turn * (_LEAN if part == "Torso" else _BEND) for part, turn in turns.items())
                posed = postures.in_posture(person, angles)
                yield edit.then(f"posture {name}", index, posed, f"Make {edit.the(index)} {name}", size)

    def _moved(self, edit: Edit, index: int, anchors: list[int]) -> Iterator[Edit]:
        start, goals = edit.point(index), {}
        for way in range(len(_WAYS)):
            for distance in _DISTANCES:
                goal = _on_canvas(start + cmath.rect(distance, way * math.tau / len(_WAYS)))
                goals[goal] = _way(goal - start)
        for anchor in anchors[:_MOST_ANCHORS]:
            goals |= dict.fromkeys(self._beside(edit, anchor), f"to {edit.the(anchor)}")
        for goal, where in goals.items():
            if abs(goal - start) > _DISTANCES[0] / 2:
                yield self._move(edit, index, goal, where)

    def _move(self, edit: Edit, index: int, goal: complex, where: str) -> Edit:
        moved = instances.placed(edit.item(index), self.park, x=int(goal.real), y=int(goal.imag))
        size = _MOVE_LARGE if moved.get("type") == "largeObject" else _MOVE
        size += abs(goal - edit.point(index)) / _PIXELS_PER_UNIT
        return edit.then("move", index, moved, f"Move {edit.the(index)} {where}", size)

    def _beside(self, edit: Edit, anchor: int) -> list[complex]:
        """Places around an object, and in a person's hands."""
        joints = instances.joints(edit.item(anchor), self.park)
        hands = [complex(joint.x, joint.y) for joint in joints if joint.part.endswith("Hand")]
        return [_on_canvas(point) for point in (*(edit.point(anchor) + offset for offset in _BESIDE), *hands)]

    def _herded(self, edit: Edit, copies: list[int], anchor: int) -> Iterator[Edit]:
        """The farthest few copies go to the anchor, or the nearest few go away. `copies` begin with the nearest."""
        the, spots, gathered, scattered = edit.the(anchor), self._beside(edit, anchor)[: len(_BESIDE)], edit, edit
        for count, (near, far) in enumerate(zip(copies[:MOST_COPIES], reversed(copies), strict=False)):
            spots.sort(key=lambda spot: -abs(spot - edit.point(far)))
            gathered = self._move(gathered, far, spots.pop(), f"to {the}")
            scattered = self._move(scattered, near, _away(scattered, near, anchor), f"away from {the}")
            if count:
                yield from (gathered, scattered)

    def _added(self, edit: Edit, mention: Mention, anchors: list[int]) -> Iterator[Edit]:
        there = [edit.item(index)["name"] for index in mention.among(edit.objects)]
        for name in self._offered(mention, there)[:_MOST_NAMES]:
            room = min(MOST_COPIES - Counter(there)[name], MOST_OBJECTS - len(edit.present()))
            label = library.LIBRARY[library.NAME_INDEX[name]].label
            more, size = edit, _ADD_OR_REMOVE + 1 - mention.fits[name]  # for "a cat", a cat before a kitten
            for _ in range(room):
                more = self._add(more, name, _free_place(more, label in _HIGH_UP), "", size)
                yield more
            for anchor in anchors if room > 0 else ():
                for spot in self._beside(edit, anchor):
                    yield self._add(edit, name, spot, f" at {edit.the(anchor)}", size)

    def _add(self, edit: Edit, name: str, point: complex, where: str, size: float) -> Edit:
        item = instances.new(name, self.park, int(point.real), int(point.imag))
        return edit.then("add", len(edit.objects), item, f"Add {_one(item)}{where}", size)

    def _offered(self, mention: Mention, there: list[str]) -> list[str]:
        """A name for each kind of thing that fits and belongs in this setting: those in the scene, then the fittest."""
        cliparts = [c for c in library.LIBRARY if c.name in mention.fits and (c.park if self.park else c.indoor)]
        by_label: dict[str, str] = {}
        for clipart in sorted(cliparts, key=lambda clipart: (clipart.name not in there, -mention.fits[clipart.name])):
            by_label.setdefault(clipart.label, clipart.name)
        return list(by_label.values())

    def _swapped(self, edit: Edit, mention: Mention) -> Iterator[Edit]:
        """For "Is the animal a dog?": another thing that the same words fit as well takes its place."""
        for index in mention.among(edit.objects) if mention.definite else ():
            old = edit.item(index)
            for name in self._offered(mention, []):
                new = instances.new(name, self.park, old["x"], old["y"])
                if mention.fits[name] >= mention.fits[old["name"]] and instances.label(new) != instances.label(old):
                    new = instances.placed(new, self.park, z=old["z"], flip=old["flip"])
                    if instances.is_person(new) and instances.is_person(old):
                        new = postures.in_posture(new, postures.angles_of(old)) | {"expressionID": old["expressionID"]}
                    yield edit.then("swap", index, new, f"Replace {edit.the(index)} with {_one(new)}", _SWAP)


def _removed(edit: Edit, copies: list[int]) -> Iterator[Edit]:
    """Each one alone, and each number of them."""

    def without(edit: Edit, index: int) -> Edit:
        return edit.then("remove", index, None, f"Remove {edit.the(index)}", _ADD_OR_REMOVE)

    yield from (without(edit, index) for index in copies)
    yield from (reduce(without, copies[:count], edit) for count in range(2, len(copies) + 1))


def _one(item: Instance) -> str:
    label = instances.label(item)
    return f"{'an' if label[0] in 'aeio' else 'a'} {label}"


def _way(step: complex) -> str:
    return _WAYS[round(cmath.phase(step) / math.tau * len(_WAYS)) % len(_WAYS)]


def _on_canvas(point: complex) -> complex:
    x = min(max(point.real, _MARGIN), library.WIDTH - _MARGIN)
    y = min(max(point.imag, _MARGIN), library.HEIGHT - _MARGIN)
    return complex(round(x), round(y))


def _nearest(edit: Edit, index: int, others: list[int]) -> list[int]:
    return sorted(set(others) - {index}, key=lambda other: abs(edit.point(other) - edit.point(index)))


def _places(heights: tuple[int, ...]) -> list[complex]:
    return [complex(x, y) for y in heights for x in range(70, library.WIDTH, 70)]


def _clearance(edit: Edit, place: complex) -> float:
    return min((abs(place - edit.point(index)) for index in edit.present()), default=0)


def _free_place(edit: Edit, high_up: bool) -> complex:
    return max(_places((80,) if high_up else (270, 340)), key=lambda place: _clearance(edit, place))


def _away(edit: Edit, index: int, anchor: int) -> complex:
    """The closest place that is well away from the anchor, and at best from all else."""
    places = [place for place in _places((60, 150, 250, 340)) if abs(place - edit.point(anchor)) > library.WIDTH / 3]
    return min(places, key=lambda place: (_clearance(edit, place) < 2 * _MARGIN, abs(place - edit.point(index))))
