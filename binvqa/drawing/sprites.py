"""The drawings in sprites/*.svg, by id.

Each is a group that faces left, in canvas pixels at depth 0. `data-box` is its left, top, right and bottom. A shape
without a fill takes the sprite's colour, as `currentColor` does; `data-colours` lists one for each type. An object's
id is its name in the library, and a type or pose with a shape of its own adds its number, as in "tree-3".
"""

from functools import cache
from importlib.resources import files
from typing import NamedTuple
from xml.etree import ElementTree

from binvqa.drawing import svg
from binvqa.drawing.svg import Box, Drawn


class Sprite(NamedTuple):
    drawn: Drawn
    colours: list[str]


def _markup(element: ElementTree.Element) -> str:
    return svg.tag(element.tag.rpartition("}")[2], *map(_markup, element), **element.attrib)


@cache
def _sprites() -> dict[str, Sprite]:
    found = {}
    for file in (files("binvqa.drawing") / "sprites").iterdir():
        for group in ElementTree.fromstring(file.read_bytes()) if file.name.endswith(".svg") else ():
            drawn = Drawn("".join(map(_markup, group)), Box(*map(float, group.attrib["data-box"].split())))
            found[group.attrib["id"]] = Sprite(drawn, group.get("data-colours", "").split())
    return found


def part(name: str) -> Drawn:
    """In the colours of the group that it is put in."""
    return _sprites()[name].drawn


def whole(name: str, variant: int) -> Drawn:
    drawn, colours = _sprites().get(f"{name}-{variant}") or _sprites()[name]
    colour = colours[variant % len(colours)]
    return drawn.styled(fill=colour, color=colour)
