"""A person, drawn around the joints that the scene gives.

The faces follow the generated scenes: 1 and 2 are happy, 3 and 4 sad, 5 and 6 angry, 7 and 8 surprised, and 0 is calm.
"""

import cmath
import zlib
from typing import NamedTuple

import numpy as np

from binvqa.datasets.library import Clipart
from binvqa.datasets.scene import SceneObject
from binvqa.datasets.skeleton import PARTS
from binvqa.drawing import dolls, sprites, svg
from binvqa.drawing.svg import Box, Drawn

_SKINS = {"Asian": "#efc99b", "Black": "#a9714b", "White": "#fbdcc4"}
_HAIR = {"Asian": "#2f2b30", "Black": "#2a211d", "White": "#a8672f"}
_GREY_HAIR, _TROUSERS, _SHOES, _UNKNOWN_SKIN = "#e3e3e6", "#48608a", "#4a3b32", "#e6c29c"
_SHIRTS = ("#d8574f", "#4a90d9", "#58ab5c", "#f0b23a", "#9a6fd0", "#35a5a0", "#ec86a8")
_HAIRDOS = {  # the sprites behind the head, and those in front of it
    ("adult", "male"): ((), ("short-hair", "beard")),
    ("adult", "female"): (("long-hair",), ("fringe",)),
    ("elder", "male"): ((), ("bald", "glasses")),
    ("elder", "female"): (("bun",), ("fringe", "glasses")),
    ("teenager", "male"): ((), ("cap",)),
    ("teenager", "female"): (("ponytail",), ("fringe",)),
    ("child", "male"): ((), ("tousled-hair",)),
    ("child", "female"): (("pigtails",), ("fringe",)),
    ("toddler", "male"): ((), ("curl",)),
}
_PLAIN_HAIRDO = ((), ("short-hair",))
_GIRTHS = {"toddler": 0.62, "child": 0.78, "teenager": 0.9}  # beside an adult's
_HEAD_RADIUS = 24  # of the sprites


class _Figure(NamedTuple):
    point: dict[str, complex]
    angle: dict[str, float]
    flip: int
    girth: float
    baby: bool
    skin: str
    shirt: str

    def beside(self, part: str, offset: complex) -> complex:
        """A point near a joint. The offset is that for an upright adult who faces left."""
        offset = -offset.conjugate() if self.flip else offset
        return self.point[part] + offset * cmath.rect(self.girth, self.angle[part])

    def limb(self, *joints: complex, width: float, colour: str) -> Drawn:
        return svg.limb(*joints, width=width * self.girth, colour=colour)


def draw(person: SceneObject, doll: Clipart | None, scale: float) -> tuple[Drawn, Box]:
    """In canvas pixels, with the box of the head. `doll` is None for a person from outside the library."""
    joints = dict(zip(PARTS, np.frombuffer(person.skeleton, np.float32).reshape(-1, 3).tolist(), strict=True))
    baby = joints["LeftLegTop"][:2] == joints["RightLegTop"][:2]  # a baby's skeleton is given one hip
    age = doll.age if doll else "toddler" if baby else ""
    figure = _Figure(
        point={part: complex(x, y) for part, (x, y, _) in joints.items()},
        angle={part: angle for part, (_, _, angle) in joints.items()},
        flip=person.flip,
        girth=_GIRTHS.get(age, 1) * scale,
        baby=baby,
        skin=_SKINS[doll.skin] if doll else _UNKNOWN_SKIN,
        shirt=_SHIRTS[zlib.crc32(doll.name.encode() if doll else b"") % len(_SHIRTS)],
    )
    skirt = bool(doll and doll.sex == "female")
    behind, head = _head(figure, person.pose, doll, age, scale)
    legs = [_leg(figure, side, skirt, scale) for side in ("Right", "Left")]
    body = [*legs, *([_skirt(figure)] if skirt else []), _trunk(figure)]
    return svg.together(*behind, *body, head, _arm(figure, "Right"), _arm(figure, "Left")), head.box


def _head(figure: _Figure, expression: int, doll: Clipart | None, age: str, scale: float) -> tuple[list[Drawn], Drawn]:
    """The hair behind the body, and the head."""
    size = scale * (0.8 if figure.baby else 0.95 if age == "child" else 1)
    up, neck = -1j * cmath.rect(_HEAD_RADIUS * size, figure.angle["Head"]), "Hair" if figure.baby else "Head"
    centre = figure.point[neck] + up * (0.5 if figure.baby else 0.95)
    hair = _GREY_HAIR if age == "elder" else _HAIR[doll.skin if doll else "White"]
    behind, in_front = _HAIRDOS.get((age, doll.sex if doll else "male"), _PLAIN_HAIRDO)

    def placed(name: str, colour: str) -> Drawn:
        sprite = sprites.part(name).styled(fill=colour, color=figure.shirt)
        return sprite.at(centre, size, figure.angle["Head"], figure.flip)

    head = [placed("head", figure.skin), *(placed(name, hair) for name in in_front), placed(f"face-{expression}", hair)]
    return [placed(name, hair) for name in behind], svg.together(*head)


def _trunk(figure: _Figure) -> Drawn:
    point = figure.point
    if figure.baby:
        return figure.limb(point["Head"], point["LeftLegTop"], width=52, colour=figure.shirt)
    outward = cmath.rect(figure.girth, cmath.phase(point["LeftLegTop"] - point["RightLegTop"]))
    corners = (
        *(point["RightArmTop"], figure.beside("Head", -8 + 4j), figure.beside("Head", 8 + 4j), point["LeftArmTop"]),
        *(point["LeftLegTop"] + 10 * outward, point["RightLegTop"] - 10 * outward),
    )
    neck = figure.limb(figure.beside("Head", -4j), figure.beside("Head", 4j), width=12, colour=figure.skin)
    return svg.together(svg.polygon(*corners, fill=figure.shirt), neck)


def _skirt(figure: _Figure) -> Drawn:
    """It covers each thigh and what lies between them, so it follows the legs."""
    hips = [figure.point[f"{side}LegTop"] for side in ("Right", "Left")]
    knees = [figure.point[f"{side}LegBottom"] for side in ("Right", "Left")]
    hems = [hip + 0.7 * (knee - hip) for hip, knee in zip(hips, knees, strict=True)]
    corners = hips[0], hems[0], hems[1], hips[1]
    edge = figure.limb(*corners, hips[0], width=21, colour=figure.shirt)
    return svg.together(edge, svg.polygon(*corners, fill=figure.shirt, stroke="none"))


def _leg(figure: _Figure, side: str, bare: bool, scale: float) -> Drawn:
    hip, knee, ankle = (figure.point[side + part] for part in ("LegTop", "LegBottom", "Foot"))
    if figure.baby:  # its one joint is at the hip in a real file, and at the foot in a generated one
        rest = max(0, dolls.BABY_LEG * scale - abs(ankle - hip))
        foot = ankle + 1j * cmath.rect(rest, figure.angle[f"{side}Foot"])
        toes = foot + figure.beside(f"{side}Foot", -9) - ankle
        leg = figure.limb(hip, ankle, foot, width=18, colour=figure.shirt)
        return svg.together(leg, figure.limb(foot, toes, width=14, colour=figure.skin))
    leg = figure.limb(hip, knee, ankle, width=12 if bare else 17, colour=figure.skin if bare else _TROUSERS)
    heel, toes = figure.beside(f"{side}Foot", 2 + 6j), figure.beside(f"{side}Foot", -14 + 7j)
    return svg.together(leg, figure.limb(heel, toes, width=10, colour=_SHOES))


def _arm(figure: _Figure, side: str) -> Drawn:
    shoulder, elbow, wrist = (figure.point[side + part] for part in ("ArmTop", "ArmBottom", "Hand"))
    hand = svg.disc(figure.beside(f"{side}Hand", 5j), 7 * figure.girth, fill=figure.skin)
    return svg.together(figure.limb(shoulder, elbow, wrist, width=12, colour=figure.shirt), hand)
