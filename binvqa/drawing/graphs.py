"""The objects of a scene graph, which have only words and a box, and name tags that keep clear of each other."""

from collections.abc import Sequence

from PIL import ImageColor

from binvqa.datasets import library
from binvqa.drawing import sketch, svg
from binvqa.drawing.svg import Box

_SHAPES = ("circle", "triangle", "square")
_CLIPARTS = {clipart.label: clipart for clipart in library.LIBRARY if clipart.category != "human"}
_TAG_SIZE = 11.0


def _colour(attributes: Sequence[str]) -> str | None:
    return next((word for word in attributes if word in ImageColor.colormap), None)


def words(label: str, attributes: Sequence[str]) -> str:
    """For its name tag. A coloured shape speaks for itself."""
    return "" if _colour(attributes) and label in _SHAPES else " ".join([*attributes, label])


def draw(label: str, attributes: Sequence[str], box: Box) -> str:
    colour = _colour(attributes)
    style = {"fill": colour or svg.PLAIN, "stroke": svg.INK, "stroke_width": 0.7}
    if label == "circle":
        radii = {"rx": box.width / 2, "ry": box.height / 2}
        return svg.tag("ellipse", cx=box.centre.real, cy=box.centre.imag, **radii, **style)
    if label == "triangle":
        corners = complex(box.left, box.bottom), complex(box.right, box.bottom), complex(box.centre.real, box.top)
        return svg.polygon(*corners, **style).svg
    drawn = svg.rect(box, fill_opacity=1 if label == "square" else 0.5, **style)
    if label in _CLIPARTS and not colour:  # our colour must not contradict the graph's
        shape = sketch.shape(_CLIPARTS[label], 0)
        drawn += shape.at(box.centre, min(box.width / shape.box.width, box.height / shape.box.height)).svg
    return drawn


def name_tags(named: list[tuple[str, Box]], view: Box) -> list[str]:
    """Each name goes to the first free place at its box. One that finds none is left out."""
    placed: list[svg.Drawn] = []
    for name, box in named:
        size = svg.name_tag(name, 0, _TAG_SIZE).box
        across, down = size.width / 2, size.height / 2
        for y in (box.top - down, box.top + down, box.bottom + down, box.bottom - down, box.centre.imag):
            x = min(max(box.left + across, view.left + across), view.right - across)
            tag = svg.name_tag(name, complex(x, min(max(y, view.top + down), view.bottom - down)), _TAG_SIZE)
            if not any(tag.box.share_under(other.box) for other in placed):
                placed.append(tag)
                break
    return [tag.svg for tag in placed]
