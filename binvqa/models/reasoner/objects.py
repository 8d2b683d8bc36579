"""The objects of a table's scenes, as the executor reads them."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from binvqa.columns import numbers, spans
from binvqa.datasets.scenes import Scenes
from binvqa.models.reasoner import measures

SYMBOLS, RELATION_NAMES = 500, 40  # the commonest get weights of their own; all others count through their words


class Sort(NamedTuple):
    """Objects of one sort differ only in their place."""

    label: str
    attributes: tuple[str, ...]
    setting: str
    look: str  # an expression or an animal's pose, which has a number but no name

    @property
    def symbols(self) -> list[str]:
        looks = [self.look, f"{self.look} of {self.label}"] if self.look.startswith("pose") else [self.look]
        return [f"name {self.label}", *(f"is {a}" for a in self.attributes), f"in {self.setting}", *looks]


def is_look(symbol: str) -> bool:
    """Whether it is one of the few expressions and poses that many kinds of object share."""
    return symbol.startswith(("face ", "pose ")) and " of " not in symbol


class Objects:
    def __init__(self, rows: pa.Table) -> None:
        _, first, self.scene_of_row = np.unique(numbers(rows, "image_id"), return_index=True, return_inverse=True)
        self.scenes = scenes = Scenes.from_table(rows.take(first))
        self.counts = np.diff(scenes.offsets)
        looks = [""] * len(scenes.owner)
        for item in np.flatnonzero(scenes.faces).tolist():
            looks[item] = f"{'face' if scenes.person[item] >= 0 else 'pose'} {scenes.pose[item]}"
        numbered: dict[tuple, int] = {}
        described = zip(scenes.label, self._attributes(), scenes.setting[scenes.owner], looks, strict=True)
        sort = [numbered.setdefault(description, len(numbered)) for description in described]
        self.sorts = [Sort(*description) for description in numbered] or [Sort("", (), "", "")]
        # One spare object at the end gives padding something to point at, even if every scene is empty.
        self.sort = np.array([*sort, 0])
        self.measures, self.shapes = (
            np.pad(values, ((0, 1), (0, 0)))
            for values in (measures.object_measures(scenes), measures.geometry(scenes, scenes.labels.codes))
        )

    def _attributes(self) -> list[tuple[str, ...]]:
        """A container also has what all of its contents share: a stack of red cups is a red stack."""
        attributes, contents = list(self.scenes.attributes), defaultdict(list)
        container = measures.containers(self.scenes)
        for item in np.flatnonzero(container >= 0).tolist():
            contents[container[item]].append(set(attributes[item]))
        for item, inside in contents.items():
            attributes[item] = tuple(sorted(set.intersection(*inside).union(attributes[item])))
        return attributes

    def common_symbols(self) -> list[str]:
        counts = Counter[str]()
        for sort, count in zip(self.sorts, np.bincount(self.sort[:-1]).tolist(), strict=False):
            counts.update(dict.fromkeys(filter(None, sort.symbols), count))
        return _commonest(counts, SYMBOLS)

    def common_relations(self) -> list[str]:
        return _commonest(Counter(self.scenes.relations.name.tolist()), RELATION_NAMES)

    def relations(self, rows: np.ndarray) -> tuple[np.ndarray, ...]:
        """For each relation that these rows' scenes state: its row among them, subject, object and name."""
        stated = self.scenes.relations
        which, row = spans(stated.offsets, self.scene_of_row[rows])
        return row, stated.subject[which], stated.object[which], stated.name[which]


def _commonest(counts: Counter[str], most: int) -> list[str]:
    return sorted(counts, key=lambda name: (-counts[name], name))[:most]
