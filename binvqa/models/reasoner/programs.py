"""The few operations that a sentence is put into. Each step gives every object of a scene a probability.

Programs share their equal steps. A reference to a step is twice its number, plus one if it is negated.
"""

from enum import IntEnum
from typing import NamedTuple

from binvqa.language.english import MANY

TRUE, FALSE = 0, 1  # references to step 0
INPUTS = 3


class Operation(IntEnum):
    CONSTANT = 0
    TEST = 1  # whether a word or phrase fits the object
    AND = 2
    COUNT = 3  # whether the scene has from `low` to `high` of the first input, less those of the second
    RELATED = 4  # the same, among the objects that `link` ties to this one
    UNRELATED = 5  # the same, among those that it does not
    VARIETY = 6  # whether those related objects have from `low` to `high` colours, shapes and so on
    CLOSER = 7  # whether one of the first input is closer to the object than any of the second


class Test(NamedTuple):
    words: tuple[str, ...]  # one word, or a phrase such as "on floor"
    before: str = ""  # its neighbours, which may change its meaning
    after: str = ""
    subject: str = ""  # the noun that it is said of
    novel: bool = False  # it names an object of a sort that training never saw
    aspect: bool = False  # it tests attributes, not objects: which of them are colours


class Choice(NamedTuple):
    """Something that a sentence leaves open. Training adds a weight for each key to the prior log-odds."""

    keys: tuple[str, ...] = ()
    prior: float = 0.0


Link = tuple[str, ...]  # its words
CERTAIN = Choice((), 20.0)


class Step(NamedTuple):
    operation: Operation
    inputs: tuple[int, ...] = ()
    test: Test | None = None
    link: Link | None = None
    low: int = 0
    high: int = MANY
    bounded: Choice = CERTAIN  # whether `high` is meant


def negation(reference: int) -> int:
    return reference ^ 1


class Steps:
    """The steps of many programs. Each method returns a reference."""

    def __init__(self) -> None:
        self.steps = [Step(Operation.CONSTANT)]
        self.depths = [0]
        self.needed = [frozenset({0})]  # by step: itself and all that it rests on
        self._numbers: dict[Step, int] = {}

    def add(self, step: Step) -> int:
        if (number := self._numbers.setdefault(step, len(self.steps))) == len(self.steps):
            inputs = [reference // 2 for reference in step.inputs]
            self.steps.append(step)
            self.depths.append(1 + max((self.depths[i] for i in inputs), default=0))
            self.needed.append(frozenset({0, number}).union(*(self.needed[i] for i in inputs)))
        return 2 * number

    def test(self, test: Test) -> int:
        return self.add(Step(Operation.TEST, test=test))

    def all_of(self, references: list[int]) -> int:
        inputs = [reference for reference in dict.fromkeys(references) if reference != TRUE]
        while len(inputs) > 1:
            inputs[:INPUTS] = [self.add(Step(Operation.AND, tuple(inputs[:INPUTS])))]
        return inputs[0] if inputs else TRUE

    def any_of(self, references: list[int]) -> int:
        return negation(self.all_of([negation(reference) for reference in references]))

    def count(
        self, link: Link, things: int, low: int = 1, high: int = MANY, less: int = FALSE, bounded: Choice = CERTAIN
    ) -> int:
        operation = Operation.RELATED if link else Operation.COUNT
        return self.add(Step(operation, (things, less), None, link or None, low, high, bounded))
