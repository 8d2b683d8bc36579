"""Clipart objects in drawings of our own, for when the official art is not there."""

from functools import lru_cache
from typing import NamedTuple

from binvqa.datasets import library
from binvqa.datasets.scene import SceneObject
from binvqa.drawing import animals, instances, people, sprites, svg
from binvqa.drawing.svg import Box, Drawn

CANVAS = Box(0, 0, library.WIDTH, library.HEIGHT)
_BACKGROUNDS = {library.PARK: "park", library.LIVING_ROOM: "living-room"}
_HIDDEN = 0.5  # an object counts as hidden when another's box covers this share of its telling part
_IN_VIEW = 0.75  # the share of it that must be on the canvas


class Sketch(NamedTuple):
    drawn: Drawn
    telling: Box  # the part that a reader must see: a person's head, or all of anything else
    large: bool = False  # a large object, such as furniture


def background(setting: str) -> str:
    return sprites.part(_BACKGROUNDS.get(setting, "elsewhere")).svg


def shape(clipart: library.Clipart, variant: int) -> Drawn:
    """An animal in a pose or a thing of a type, centred on the origin."""
    drawn = animals.draw(clipart.name, variant) if clipart.poses else sprites.whole(clipart.name, variant)
    return drawn.at(-drawn.box.centre).styled(**svg.OUTLINE)


@lru_cache(maxsize=4096)  # the editor draws a scene again after each change to one object
def draw(item: SceneObject, park: bool) -> Sketch:
    clipart, scale = instances.clipart_of(item), float(library.depth_scale(park, item.z))
    centre = complex(item.x, item.y)
    if item.skeleton:
        drawn, head = people.draw(item, clipart, scale)
        return Sketch(drawn.styled(**svg.OUTLINE), head)
    if clipart:
        kind = item.instance - library.FIRST_INSTANCE[library.NAME_INDEX[clipart.name]]
        drawn = shape(clipart, item.pose if clipart.poses else kind).at(centre, scale, flip=item.flip)
    else:
        box = Box.centred(item.x, item.y, *(library.NOMINAL_SIZES[item.category] * scale).tolist())
        plate = Drawn(svg.rect(box, rx=6, fill=svg.PLAIN, stroke=svg.INK), box)
        drawn = svg.together(plate, svg.name_tag(item.label, centre))
    return Sketch(
        drawn, drawn.box, (clipart.category if clipart else library.CATEGORIES[item.category]) == "largeObject"
    )


def none_hidden(order: list[int], sketches: list[Sketch]) -> list[int]:
    """The order from back to front, except that an object comes in front of one that would hide it.

    Our sizes are not the art's, and generated scenes are placed at random, so the true order can hide what matters.
    """
    shown: list[int] = []
    for item in order:
        ahead = [item]
        for other in shown:  # one that comes forward may hide a later one in turn
            if any(_hides(sketches[front], sketches[other]) for front in ahead):
                ahead.append(other)
        shown = [other for other in shown if other not in ahead] + ahead
    return shown


def _hides(front: Sketch, back: Sketch) -> bool:
    """Unless it would fare worse itself the other way round, or only sits on a large object."""
    if back.large and not front.large:
        return False
    return back.telling.share_under(front.drawn.box) > max(_HIDDEN, front.telling.share_under(back.drawn.box))


def whole_view(sketches: list[Sketch]) -> Box:
    """The canvas, widened for the heads and things that it cuts off, unless they are far away."""
    lost = [sketch.telling for sketch in sketches if sketch.telling.share_under(CANVAS) < _IN_VIEW]
    near = [box for box in lost if box.share_under(CANVAS.grown(library.HEIGHT / 2)) > _HIDDEN]
    return Box.around(corner for box in (CANVAS, *near) for corner in box.corners)
