"""What the page is given to show. Every picture is SVG from the one painter; the page draws no object itself."""

from typing import Any

from binvqa.datasets import library
from binvqa.drawing import instances, svg
from binvqa.drawing.instances import Instance
from binvqa.drawing.painter import Painter
from binvqa.drawing.postures import POSTURES, in_posture
from binvqa.drawing.svg import Box
from binvqa.editor.actions import limbs
from binvqa.editor.changes import limb_name, look_name

View = dict[str, Any]
_FACE_MARGIN = 1.7  # a face's picture is this many times as wide as the head is long


def object_view(item: Instance, park: bool, painter: Painter) -> View:
    joints = {joint.part: joint for joint in instances.joints(item, park)}
    key, count = instances.variants(item)
    return {
        "label": instances.label(item),
        "box": painter.box(item, park)._asdict(),
        "can": {"larger": item["z"] > 0, "smaller": item["z"] < library.DEPTHS - 1},
        "look": {"name": look_name(item), "value": int(item[key]) if count > 1 else 0, "count": count},
        "limbs": [joints[part]._asdict() | {"name": limb_name(part)} for part in limbs(item)],
    }


def choices(item: Instance, park: bool, painter: Painter) -> View:
    """A small picture of each look and posture that the object can take."""
    key, count = instances.variants(item)
    draw, postures = (_face, POSTURES) if instances.is_person(item) else (Painter.thumbnail, {})
    return {
        "looks": [draw(painter, item | {key: value}, park) for value in range(count) if count > 1],
        "postures": {name: painter.thumbnail(in_posture(item, angles), park) for name, angles in postures.items()},
    }


def _face(painter: Painter, person: Instance, park: bool) -> str:
    upright = instances.turned(person, "Torso", -instances.parts_of(person)["Head"][1])
    head = next(joint for joint in instances.joints(upright, park) if joint.part == "Head")
    neck, top = complex(head.x, head.y), complex(head.tip_x, head.tip_y)
    middle, side = (neck + top) / 2, _FACE_MARGIN * abs(top - neck)
    return svg.document(Box.centred(middle.real, middle.imag, side, side), painter.object(upright, park))


def palette(park: bool, painter: Painter) -> list[View]:
    """The library's objects that belong in this kind of scene."""
    return [
        {
            "name": clipart.name,
            "label": clipart.label,
            "category": clipart.category,
            "picture": painter.thumbnail(instances.new(clipart.name, park, 0, 0), park),
        }
        for clipart in library.LIBRARY
        if (clipart.park if park else clipart.indoor)
    ]
