"""What a reader says about its data, so that nothing downstream has to name a format or a set."""

from typing import Literal, NamedTuple

import msgspec

UNSPLIT = "all"  # the split of data that names none


class Part(NamedTuple):
    set: str  # empty where the data is one set
    split: str

    def __str__(self) -> str:
        return f"{self.set} {self.split}".strip()

    @property
    def file(self) -> str:
        return str(self).replace(" ", "-")

    def format_suffix(self) -> str:
        """Return words such as " in dev" for a message, or nothing for data without splits."""
        return "" if self.split == UNSPLIT else f" in {self}"


def describe_set(name: str, is_generated: bool = False) -> str:
    """Return words such as "the dev set" for the set `name`."""
    return f"the {'generated ' * is_generated}{'whole' if name == UNSPLIT else name} set"


class Test(msgspec.Struct, frozen=True):
    """One value of `test` in the results."""

    name: str
    part: Part
    title: str  # of its table; tests with one title share a table
    train: str  # the training set that it belongs with
    scores: Literal["rows", "pairs", "groups", "answer type"] = "rows"


class Published(msgspec.Struct, frozen=True):
    model: str  # one of our rows, or someone else's system
    train: str
    test: str
    value: float


class Description(msgspec.Struct, frozen=True):
    title: str = ""
    photos: bool = False
    scenes: str = "clipart"  # or "nlvr", "graph", or empty for data without scenes
    generated: bool = False
    trains: dict[str, Part] = {}  # the main one comes last; the data may lack some of these, and some of the tests
    tests: list[Test] = []
    resampled: str = ""  # what a cluster of the intervals is, in words
    official_rows: dict[str, int] = {}  # by part
    needs_votes: bool = False  # whether the published figures are VQA accuracy
    published: list[Published] = []
    unofficial: str = ""  # why those do not apply to this data, as far as the reader can tell
    prior_note: str = ""  # how the published prior differs from ours
    language_test: str = ""  # the test on which the paper compares its language features

    @property
    def test_sets(self) -> list[Test]:
        """The tests that models answer. The others score those same answers in another way."""
        return [test for test in self.tests if test.scores == "rows"]

    def part_of(self, test: str) -> str:
        """A test's part. Whatever follows the test's name is kept."""
        name, space, rest = test.partition(" ")
        return f"{next(known.part for known in self.tests if known.name == name)}{space}{rest}"
