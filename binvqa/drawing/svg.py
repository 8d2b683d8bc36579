"""SVG as text. It has no ids, scripts or styles, so any number of pictures can stand in one page."""

import cmath
import math
import re
from collections.abc import Iterable
from html import escape
from typing import NamedTuple

INK, PLAIN = "#33302e", "#d5dae3"
OUTLINE_WIDTH = 1.5
OUTLINE = {"stroke": INK, "stroke_width": OUTLINE_WIDTH, "stroke_linejoin": "round", "stroke_linecap": "round"}
FONT = "DejaVu Sans, Verdana, sans-serif"
_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, points: Iterable[complex]) -> "Box":
        xs, ys = zip(*((point.real, point.imag) for point in points), strict=True)
        return cls(min(xs), min(ys), max(xs), max(ys))

    @classmethod
    def centred(cls, x: float, y: float, width: float, height: float) -> "Box":
        return cls(x - width / 2, y - height / 2, x + width / 2, y + height / 2)

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> complex:
        return complex(self.left + self.right, self.top + self.bottom) / 2

    @property
    def corners(self) -> list[complex]:
        return [complex(x, y) for x in (self.left, self.right) for y in (self.top, self.bottom)]

    def grown(self, margin: float) -> "Box":
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def share_under(self, other: "Box") -> float:
        """How much of this box the other covers, from 0 to 1."""
        width = min(self.right, other.right) - max(self.left, other.left)
        height = min(self.bottom, other.bottom) - max(self.top, other.top)
        return width * height / (self.width * self.height) if width > 0 and height > 0 else 0


class Drawn(NamedTuple):
    svg: str
    box: Box

    def at(self, point: complex, scale: float = 1, radians: float = 0, flip: int = 0) -> "Drawn":
        """Mirrored, scaled and turned clockwise about its origin, which then lands on the point."""
        transform = f"translate({point.real:.2f} {point.imag:.2f}) rotate({math.degrees(radians):.2f})"
        transform += f" scale({-scale if flip else scale:.4f} {scale:.4f})"
        corners = [-corner.conjugate() for corner in self.box.corners] if flip else self.box.corners
        box = Box.around(point + corner * cmath.rect(scale, radians) for corner in corners)
        return Drawn(tag("g", self.svg, transform=transform), box)

    def styled(self, **attributes: object) -> "Drawn":
        return Drawn(tag("g", self.svg, **attributes), self.box)


def together(*parts: Drawn) -> Drawn:
    """The first is at the back."""
    box = Box.around(corner for part in parts for corner in part.box.corners)
    return Drawn("".join(part.svg for part in parts), box)


def text(value: object) -> str:
    """For an attribute or an element's content."""
    return f"{round(value, 2):g}" if isinstance(value, float) else escape(_NOT_IN_XML.sub(" ", str(value)))


def tag(name: str, *content: str, **attributes: object) -> str:
    """`content` is SVG already. stroke_width gives stroke-width, and class_ gives class."""
    listed = "".join(f' {key.rstrip("_").replace("_", "-")}="{text(value)}"' for key, value in attributes.items())
    return f"<{name}{listed}>{''.join(content)}</{name}>" if content else f"<{name}{listed}/>"


def rect(box: Box, **attributes: object) -> str:
    return tag("rect", x=box.left, y=box.top, width=box.width, height=box.height, **attributes)


def polygon(*corners: complex, **attributes: object) -> Drawn:
    return Drawn(tag("polygon", points=_points(corners), **attributes), Box.around(corners))


def disc(centre: complex, radius: float, **attributes: object) -> Drawn:
    circle = tag("circle", cx=centre.real, cy=centre.imag, r=radius, **attributes)
    return Drawn(circle, Box.around([centre]).grown(radius))


def limb(*joints: complex, width: float, colour: str) -> Drawn:
    """A thick line with an outline."""
    lines = (
        tag("polyline", points=_points(joints), fill="none", stroke=stroke, stroke_width=thickness)
        for stroke, thickness in ((INK, width + 2.6), (colour, width))
    )
    return Drawn("".join(lines), Box.around(joints).grown(width / 2))


def _points(points: Iterable[complex]) -> str:
    return " ".join(f"{point.real:.1f},{point.imag:.1f}" for point in points)


def name_tag(name: str, centre: complex, size: float = 12.0, longest: int | None = 40) -> Drawn:
    """Words on a pale plate. Its width is an estimate, since only the viewer knows the font."""
    name = name[: longest - 1] + "…" if longest and len(name) > longest else name
    box = Box.centred(centre.real, centre.imag, size * (0.6 * len(name) + 0.8), 1.4 * size)
    style = {"font_family": FONT, "font_size": size, "text_anchor": "middle", "fill": INK, "stroke": "none"}
    words = tag("text", text(name), x=centre.real, y=centre.imag + 0.35 * size, **style)
    return Drawn(rect(box, rx=size / 4, fill="white", fill_opacity=0.85, stroke="none") + words, box)


def document(box: Box, *content: str) -> str:
    """Shows the box."""
    view = " ".join(map(text, (box.left, box.top, box.width, box.height)))
    size = {"width": max(1, round(box.width)), "height": max(1, round(box.height))}
    return tag("svg", *content, xmlns="http://www.w3.org/2000/svg", viewBox=view, **size)
