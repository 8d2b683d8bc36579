"""What a generated yes/no question asks: how it is put, when it holds, and the small edit that changes its answer."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from binvqa.datasets.generated import bodies
from binvqa.datasets.generated.world import CLIPARTS, PEOPLE, UNCOUNTABLE, Thing, World, anywhere

NUMBERS = {2: "two", 3: "three"}
MOODS = {"happy": (1, 2), "sad": (3, 4), "angry": (5, 6), "surprised": (7, 8)}
_MOOD_WORDS = {"happy": "cheerful", "sad": "unhappy", "angry": "furious", "surprised": "shocked"}
_IRREGULAR = {"deer": "deer", "fish": "fish", "mouse": "mice", "bookshelf": "bookshelves"}

# How clearly a relation holds: above 0 it does, and edits aim beyond ±1.
RELATIONS: dict[str, Callable[[Thing, Thing], float]] = {
    "near": lambda a, b: (140 - a.distance(b)) / 50,
    "far from": lambda a, b: (a.distance(b) - 220) / 60,
    "to the left of": lambda a, b: (b.x - a.x) / 50,
    "to the right of": lambda a, b: (a.x - b.x) / 50,
    "above": lambda a, b: (b.y - a.y) / 40,
    "below": lambda a, b: (a.y - b.y) / 40,
    "facing": lambda a, b: (b.x - a.x) * (2 * a.flip - 1) / 40,
}
_SAID = {"near": ("near", "close to", "next to"), "facing": ("facing", "looking at")}


def plural(noun: str) -> str:
    if noun in _IRREGULAR:
        return _IRREGULAR[noun]
    return noun[:-1] + "ies" if noun.endswith("fly") else noun + ("es" if noun.endswith(("ch", "sh", "x")) else "s")


def a(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


@dataclass
class Concept:
    usual: list[str]  # phrasings
    unusual: list[str]  # phrasings kept out of training
    tuple: tuple[str, str, str]
    nouns: list[str]  # what P and S refer to
    holds: Callable[[World], bool]
    edit: Callable[[World, bool, Random], None]  # makes `holds` give this answer
    negated: str = ""  # the question with the opposite answer
    witness: Callable[[World], Thing] | None = None  # the copy of P that decides the answer

    @property
    def is_rare_pairing(self) -> bool:
        """A fifth of all pairs of nouns can be kept out of training."""
        return len(self.nouns) == 2 and zlib.crc32(" ".join(sorted(self.nouns)).encode()) % 5 == 0

    def referents(self, world: World) -> list[Thing | None]:
        found = [next(iter(world.all(noun)), None) for noun in self.nouns]
        return [self.witness(world), *found[1:]] if self.witness else found


class Asker:
    """Makes up concepts about one world. Each takes nouns of its own, so that no edit spoils another's answer."""

    def __init__(self, world: World, rng: Random) -> None:
        self.world, self.rng, self.taken = world, rng, set[str]()

    def concept(self) -> Concept:
        kinds = (
            self.presence,
            self.mood,
            self.pose,
            self.spatial,
            self.facing,
            self.count,
            self.comparison,
            self.copies,
        )
        return self.rng.choices(kinds, (4, 3, 3, 4, 2, 2, 0.5, 2))[0]()

    def noun(self, *categories: str, copies: int | None = 1) -> str:
        nouns = [
            noun
            for noun, cliparts in CLIPARTS[self.world.park].items()
            if cliparts[0].category in categories and noun not in self.taken and noun not in UNCOUNTABLE
        ]
        # People ask most about what the library has most of.
        noun = self.rng.choices(nouns, [len(CLIPARTS[self.world.park][noun]) ** 2 for noun in nouns])[0]
        self.taken.add(noun)
        if copies is not None:
            self.world.set_count(noun, copies, self.rng)
        return noun

    def presence(self) -> Concept:
        p = self.noun("animal", "largeObject", "smallObject", copies=None)
        return Concept(
            [f"Is there {a(p)}?", f"Is there {a(p)} in the scene?", f"Are there any {plural(p)}?"],
            [f"Can you see {a(p)} anywhere?", f"Is {a(p)} visible?"],
            (p, "", ""),
            [p],
            lambda world: bool(world.all(p)),
            lambda world, yes, rng: world.set_count(p, yes * max(1, len(world.all(p))), rng),
            f"Is there no {p}?",
        )

    def mood(self) -> Concept:
        p, mood = self.noun("human"), self.rng.choice(list(MOODS))

        def edit(world: World, yes: bool, rng: Random) -> None:
            world.all(p)[0].variant = rng.choice([face for face in range(9) if (face in MOODS[mood]) == yes])

        return Concept(
            [f"Is the {p} {mood}?", f"Does the {p} look {mood}?"],
            [f"Does this {p} seem {mood}?", f"Is the {p} feeling {mood}?", f"Is the {p} {_MOOD_WORDS[mood]}?"],
            (p, mood, ""),
            [p],
            lambda world: world.all(p)[0].variant in MOODS[mood],
            edit,
            f"Is the {p} not {mood}?",
        )

    def pose(self) -> Concept:
        p, pose = self.noun("human"), self.rng.choice(list(bodies.POSES))

        def edit(world: World, yes: bool, rng: Random) -> None:
            others = [other for other in bodies.POSES if other != pose and {pose, other} != {"standing", "waving"}]
            world.all(p)[0].strike(pose if yes else rng.choice(others), rng)

        said = f"{pose} down" if pose == "lying" else pose
        return Concept(
            [f"Is the {p} {said}?", f"Is this {p} {said}?"],
            [f"Does the {p} appear to be {said}?", f"Is the {p} currently {said}?"],
            (p, said, ""),
            [p],
            lambda world: world.all(p)[0].pose == pose,
            edit,
            f"Is the {p} not {said}?",
        )

    def _related(self, p: str, relation: str, s: str, every: bool = False) -> Concept:
        """One copy of P, or every copy, stands in the relation to S."""
        clarity, decisive = RELATIONS[relation], min if every else max

        def witness(world: World) -> Thing:
            return decisive(world.all(p), key=lambda thing: clarity(thing, world.all(s)[0]))

        def edit(world: World, yes: bool, rng: Random) -> None:
            copies, other = world.all(p), world.all(s)[0]
            for thing in copies if yes == every else [witness(world)]:
                if relation == "facing" and (clarity(thing, other) > 0) != yes:
                    thing.flip ^= 1
                for _ in range(500):
                    if clarity(thing, other) * (1 if yes else -1) > 1:
                        break
                    thing.x, thing.y = anywhere(rng)

        other = self.world.all(s)[0]  # away from the edges, so that there is room on every side
        other.x, other.y = self.rng.randint(100, 600), self.rng.randint(80, 320)
        said = self.rng.choice(_SAID.get(relation, (relation,)))
        return Concept(
            [f"Is the {p} {said} the {s}?"],
            [f"Is that {p} {said} this {s}?", f"Does the {p} seem to be {said} the {s}?"],
            (p, said.replace("the ", ""), s),
            [p, s],
            lambda world: clarity(witness(world), world.all(s)[0]) > 0,
            edit,
            f"Is the {p} not {said} the {s}?",
            witness,
        )

    def spatial(self) -> Concept:
        relation = self.rng.choice(["near", *RELATIONS][:-1])
        return self._related(self.noun("human", "animal"), relation, self.noun("animal", "largeObject"))

    def facing(self) -> Concept:
        return self._related(self.noun("human", "animal"), "facing", self.noun("animal", "largeObject"))

    def copies(self) -> Concept:
        p, s = self.noun("animal", "smallObject", copies=self.rng.randint(2, 3)), self.noun("human", "largeObject")
        every = self.rng.random() < 0.3
        concept = self._related(p, "near", s, every)
        rest = f"{concept.tuple[1]} the {s}?"
        concept.usual = [f"Are all the {plural(p)} {rest}"] if every else [f"Is there {a(p)} {rest}"]
        concept.unusual = [f"Are all of these {plural(p)} {rest}"] if every else [f"Is any {p} {rest}"]
        concept.tuple, concept.negated = (plural(p) if every else p, *concept.tuple[1:]), ""
        return concept

    def count(self) -> Concept:
        p, number = self.noun("animal", "smallObject", copies=None), self.rng.choice(list(NUMBERS))
        more = self.rng.random() < 0.4

        def fits(count: int) -> bool:
            return count > number if more else count == number

        def edit(world: World, yes: bool, rng: Random) -> None:
            world.set_count(p, rng.choice([n for n in (number - 1, number, number + 1) if fits(n) == yes]), rng)

        amount = f"{'more than ' if more else ''}{NUMBERS[number]} {plural(p)}"
        return Concept(
            [f"Are there {amount}?", f"Are there {amount} in the picture?"],
            [f"Can you see {amount} here?", f"Are {amount} present?"],
            (amount, "", ""),
            [p],
            lambda world: fits(len(world.all(p))),
            edit,
        )

    def comparison(self) -> Concept:
        p, s = self.noun("animal", "smallObject"), self.noun("animal", "smallObject", copies=self.rng.randint(1, 3))

        def edit(world: World, yes: bool, rng: Random) -> None:
            world.set_count(p, len(world.all(s)) + 1 if yes else rng.randint(1, len(world.all(s))), rng)

        return Concept(
            [f"Are there more {plural(p)} than {plural(s)}?"],
            [f"Do you see more {plural(p)} than {plural(s)} here?"],
            (plural(p), "more than", plural(s)),
            [p, s],
            lambda world: len(world.all(p)) > len(world.all(s)),
            edit,
        )

    def open_question(self) -> tuple[str, str, Callable[[World], str]]:
        """Its text, its answer type, and its answer."""
        if self.rng.random() < 0.4:
            return (
                "How many people are there?",
                "number",
                lambda world: str(sum(t.noun in PEOPLE for t in world.things)),
            )
        return "What is furthest to the left?", "other", lambda world: min(world.things, key=lambda t: t.x).noun
