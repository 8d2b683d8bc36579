"""Random scenes of library objects, and the nouns that refer to them."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from random import Random

from binvqa.datasets.generated import bodies
from binvqa.datasets.library import DEPTHS, EXPRESSIONS, HEIGHT, LIBRARY, WIDTH, Clipart

_ALSO = {"puppy": "dog", "kitten": "cat", "sofa": "couch", "koi fish": "fish"}
_ALSO |= dict.fromkeys(("bluejay", "finch", "pigeon", "robin"), "bird")
_ALSO |= {c.label: c.label.split()[-1] for c in LIBRARY if c.label.startswith(("old ", "teenage ", "dining ", "end "))}
_ALSO |= {"coffee table": "table"}
UNCOUNTABLE = {"bread", "cheese", "corn", "monkey bars", "paper", "ribs", "scissors", "tape", "tongs", "wine", "yarn"}
PEOPLE = ("man", "woman", "boy", "girl", "baby")


def noun_of(clipart: Clipart) -> str:
    return _ALSO.get(clipart.label, clipart.label)


def _by_noun(park: bool) -> dict[str, list[Clipart]]:
    found = defaultdict(list)
    for clipart in LIBRARY:
        if clipart.park if park else clipart.indoor:
            found[noun_of(clipart)].append(clipart)
    return dict(found)


CLIPARTS = {park: _by_noun(park) for park in (False, True)}


@dataclass
class Thing:
    clipart: Clipart
    x: int
    y: int
    z: int
    flip: int
    variant: int  # expression, animal pose or type
    pose: str = ""
    angles: tuple[float, ...] = ()

    @property
    def noun(self) -> str:
        return noun_of(self.clipart)

    def distance(self, other: "Thing") -> float:
        return math.hypot(self.x - other.x, self.y - other.y)

    def strike(self, pose: str, rng: Random) -> None:
        self.pose, self.angles = pose, bodies.strike(pose, rng)


def anywhere(rng: Random) -> tuple[int, int]:
    margin = -30 if rng.random() < 0.05 else 20  # a centre may leave the canvas
    return rng.randint(margin, WIDTH - margin), rng.randint(margin, HEIGHT - margin)


@dataclass
class World:
    park: bool
    things: list[Thing]

    @classmethod
    def random(cls, rng: Random) -> "World":
        world = cls(rng.random() < 0.5, [])
        for noun in rng.sample(PEOPLE, rng.randint(1, 3)):
            world.add(noun, rng)
        others = [noun for noun in CLIPARTS[world.park] if noun not in PEOPLE]
        for noun in rng.sample(others, rng.randint(4, 7)):
            for _ in range(rng.choice((1, 1, 1, 1, 1, 2, 3))):
                world.add(noun, rng)
        return world

    def copy(self) -> "World":
        return World(self.park, [replace(thing) for thing in self.things])

    def all(self, noun: str) -> list[Thing]:
        return [thing for thing in self.things if thing.noun == noun]

    def add(self, noun: str, rng: Random) -> Thing:
        clipart = rng.choice(CLIPARTS[self.park][noun])
        variant = rng.randrange(EXPRESSIONS if clipart.age else clipart.poses or clipart.types)
        thing = Thing(clipart, *anywhere(rng), rng.randrange(DEPTHS), rng.randrange(2), variant)
        if clipart.age:
            thing.strike(rng.choice(list(bodies.POSES)), rng)
        self.things.append(thing)
        return thing

    def set_count(self, noun: str, count: int, rng: Random) -> None:
        while len(copies := self.all(noun)) != count:
            if len(copies) < count:
                self.add(noun, rng)
            else:
                self.things.remove(rng.choice(copies))
