"""The library's animals in their poses, facing left. What a pose's number means is our own choice."""

import cmath
from typing import NamedTuple

from binvqa.drawing import sprites, svg
from binvqa.drawing.svg import INK, Box, Drawn


class Beast(NamedTuple):
    head: str
    body: str
    tail: str
    coat: str
    markings: str
    size: float
    leg: float = 24
    leg_width: float = 7
    head_size: float = 1
    neck: float = 0


class Bird(NamedTuple):
    head: str
    coat: str
    markings: str
    size: float
    body: str = "bird"


class Stance(NamedTuple):
    """Points are relative to the middle of a body that is 60 long. Angles are clockwise."""

    tilt: float
    head: complex
    nod: float
    front_foot: complex  # from the shoulder, in legs' lengths
    hind_foot: complex  # from the hip
    on_the_ground: bool = False  # then the legs' length does not show
    asleep: bool = False


class Flight(NamedTuple):
    tilt: float
    head: complex
    nod: float
    wings: float | None  # the angle of spread wings
    standing: bool


BEASTS = {
    "Cat01": Beast("cat", "plain", "cat", "#ffffff", "#ffffff", 0.9),
    "Cat02": Beast("cat", "striped", "cat", "#f2a950", "#cf7423", 0.9),
    "Kitten01": Beast("cat", "striped", "cat", "#bfc4cb", "#838a94", 0.55, leg=19, head_size=1.35),
    "Kitten02": Beast("cat", "spotted", "cat", "#f6e3c3", "#b9763a", 0.55, leg=19, head_size=1.35),
    "Dog01": Beast("dog", "plain", "dog", "#cf9a5b", "#7d5028", 1.2, leg=28, leg_width=8),
    "Dog02": Beast("dog", "spotted", "dog", "#ffffff", "#4a4644", 1.2, leg=28, leg_width=8),
    "Puppy01": Beast("dog", "plain", "dog", "#efd096", "#c4924a", 0.68, leg=19, leg_width=9, head_size=1.35),
    "Puppy02": Beast("dog", "spotted", "dog", "#f4ede4", "#8b5c33", 0.68, leg=19, leg_width=9, head_size=1.35),
    "Chipmunk": Beast("squirrel", "lined", "chipmunk", "#d19a5a", "#6f4626", 0.5, leg=15, head_size=1.2),
    "Squirrel": Beast("squirrel", "plain", "squirrel", "#c06c35", "#8a4426", 0.62, leg=16, head_size=1.1),
    "Deer": Beast("deer", "spotted", "deer", "#c58c52", "#fbf1d8", 1.5, leg=42, leg_width=4.5, head_size=0.85, neck=14),
    "Mouse": Beast("mouse", "plain", "mouse", "#c4c0bd", "#c4c0bd", 0.42, leg=14, leg_width=5, head_size=1.25),
    "Rat": Beast("rat", "plain", "mouse", "#8b8683", "#8b8683", 0.58, leg=14, leg_width=5),
    "Rabbit": Beast("rabbit", "plain", "rabbit", "#e9e2d8", "#e9e2d8", 0.68, leg=15, leg_width=9, head_size=1.15),
    "Racoon": Beast("raccoon", "plain", "raccoon", "#9aa1a9", "#555c66", 0.85, leg=19),
}
BIRDS = {
    "Bird": Bird("bird", "#d8433b", "#f19a8f", 0.72),
    "Bluejay": Bird("crested", "#4f8fe0", "#ffffff", 0.78),
    "Finch": Bird("bird", "#f2cf3a", "#fbf0b0", 0.62),
    "Pigeon": Bird("bird", "#a3abb8", "#8f7fb5", 0.9),
    "Robin": Bird("bird", "#8f7864", "#ee6a2c", 0.72),
    "Duck01": Bird("duck", "#b49a7c", "#3c9a5f", 1.05, "duck"),
    "Duck02": Bird("duck", "#ffffff", "#ffffff", 1.05, "duck"),
    "Eagle": Bird("eagle", "#5e4128", "#ffffff", 1.35),
    "Hawk": Bird("eagle", "#a5703f", "#e2bd8a", 1.15),
}
STANCES = {
    "standing": Stance(0, -31 - 17j, 0, 1j, 1j),
    "sitting": Stance(0.9, -19 - 34j, 0, 1.55j, -0.6 + 0.35j, on_the_ground=True),
    "lying": Stance(0, -30 - 14j, 0, -1 + 0.3j, -0.7 + 0.35j, on_the_ground=True),
    "running": Stance(0.1, -36 - 15j, 0, -0.95 + 0.5j, 0.95 + 0.45j),
    "sleeping": Stance(0, -32 + 2j, -0.25, -0.7 + 0.35j, -0.7 + 0.35j, on_the_ground=True, asleep=True),
    "grazing": Stance(-0.12, -44 + 24j, -0.6, 0.93j, 1.05j),
}
FLIGHTS = {
    "standing": Flight(0.35, -15 - 19j, 0, None, True),
    "flying": Flight(0, -25 - 6j, 0, 0, False),
    "pecking": Flight(-0.45, -25 + 12j, -0.8, None, True),
    "resting": Flight(0, -16 - 15j, 0, None, False),
    "landing": Flight(0.6, -16 - 20j, 0, 0.5, True),
}
_TILTS = (0, 0.25, -0.3, -0.25, 0.4)  # by pose, for the animals that are one sprite
_SHOULDER, _HIP, _RUMP, _FOLDED_LEG = -19 + 6j, 19 + 6j, 27 - 4j, 24


def draw(name: str, pose: int) -> Drawn:
    if name in BEASTS:
        return _beast(BEASTS[name], list(STANCES.values())[pose % len(STANCES)])
    if name in BIRDS:
        return _bird(BIRDS[name], list(FLIGHTS.values())[pose % len(FLIGHTS)])
    return sprites.whole(name, pose % 2).at(0, radians=_TILTS[pose % len(_TILTS)])


def _beast(beast: Beast, stance: Stance) -> Drawn:
    turn, length = cmath.rect(1, stance.tilt), _FOLDED_LEG if stance.on_the_ground else beast.leg

    def legs(shift: complex) -> list[Drawn]:
        ends = ((_SHOULDER * turn + shift, stance.front_foot), (_HIP * turn + shift, stance.hind_foot))
        feet = [(root, root + foot * length) for root, foot in ends]
        return [svg.limb(root, foot, foot - 3, width=beast.leg_width, colour=beast.coat) for root, foot in feet]

    place = stance.head - 1j * beast.neck if stance.head.imag < 0 else stance.head
    head = svg.together(sprites.part(f"{beast.head}-head"), _eye(-6, stance.asleep), _eye(4, stance.asleep))
    body = sprites.part(f"{beast.body}-body").at(0, radians=stance.tilt)
    parts = [
        sprites.part(f"{beast.tail}-tail").at(_RUMP * turn),
        *legs(6 - 1j),
        svg.limb(-20 * turn, place + 3 + 4j, width=12, colour=beast.coat),
        *([body, *legs(-2)] if stance.on_the_ground else [*legs(-2), body]),
        head.at(place, beast.head_size, stance.nod),
    ]
    return _coloured(parts, beast)


def _bird(bird: Bird, flight: Flight) -> Drawn:
    parts = [svg.limb(x + 8j, x + 23j, x - 5 + 24j, width=1, colour="#f0922f") for x in (-3, 5) if flight.standing]
    body = [sprites.part(f"{bird.body}-body"), sprites.part("folded-wing").at(-3 - 2j)]
    if flight.wings is not None:
        wing = sprites.part("spread-wing")
        body = [wing.at(-6 - 6j, 0.9, flight.wings - 0.6), body[0], wing.at(-2j, 1, flight.wings)]
    head = svg.together(sprites.part(f"{bird.head}-head"), _eye(-1, asleep=False))
    parts += [svg.together(*body).at(0, radians=flight.tilt), head.at(flight.head, radians=flight.nod)]
    return _coloured(parts, bird)


def _eye(x: int, asleep: bool) -> Drawn:
    if asleep:
        return Drawn(svg.tag("path", d=f"M{x - 3} -1q3 4 6 0", fill="none"), Box(x - 3, -1, x + 3, 2))
    return svg.disc(x - 1j, 2.2, fill=INK, stroke="none")


def _coloured(parts: list[Drawn], animal: Beast | Bird) -> Drawn:
    outline = svg.OUTLINE_WIDTH / animal.size**0.5  # a small animal's outline thins less than it shrinks
    return svg.together(*parts).styled(fill=animal.coat, color=animal.markings, stroke_width=outline).at(0, animal.size)
