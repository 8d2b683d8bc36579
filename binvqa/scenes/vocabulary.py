"""The object names and attributes that features count in: the clipart library's, or those of a training set."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from binvqa.datasets import library
from binvqa.datasets.scene import UNKNOWN
from binvqa.datasets.scenes import Scenes
from binvqa.language.lexicon import Lexicon

MAX_NAMES, MAX_ATTRIBUTES = 2000, 200  # the commonest are kept; GQA has about 1,700 names
MIN_LIKENESS = 0.5  # the cosine below which one name does not stand in for another
_SETTINGS = [library.LIVING_ROOM, library.PARK]
_PARK_OVER_ROOM = np.array([clipart.park - clipart.indoor for clipart in library.LIBRARY] + [0])  # by name

Vectors = Callable[[], Lexicon] | None  # loaded only when a name is new; without them, nothing stands in


class Unseen(NamedTuple):
    kind: str  # object, attribute or scene type
    name: str
    taken_for: str  # empty if nothing is like it


def _nearest(new: list[str], known: list[str], vectors: Vectors) -> np.ndarray:
    """For each new text, the position of the known one that is most like it, or UNKNOWN."""
    if not (new and known and vectors):
        return np.full(len(new), UNKNOWN)
    first, second = (vectors().average(texts) for texts in (new, known))
    lengths = np.outer(np.linalg.norm(first, axis=1), np.linalg.norm(second, axis=1))
    likeness = (first @ second.T / np.maximum(lengths, 1e-12)).round(4)
    return np.where(likeness.max(1) >= MIN_LIKENESS, likeness.argmax(1), UNKNOWN)


def _commonest(counts: Counter[str], limit: int) -> list[str]:
    return sorted(counts, key=lambda text: (-counts[text], text))[:limit]


@dataclass(frozen=True)
class Vocabulary:
    labels: list[str]  # by name
    attributes: list[str]
    clipart: bool = False

    @classmethod
    def fit(cls, scenes: Scenes) -> "Vocabulary":
        if scenes.clipart.all():
            return CLIPART
        attributes = Counter(attribute for of_object in scenes.attributes for attribute in of_object)
        labels = _commonest(Counter(scenes.label), MAX_NAMES) or ["object"]  # every scene may be empty
        return cls(labels, _commonest(attributes, MAX_ATTRIBUTES))

    @property
    def names(self) -> list[str]:
        return [clipart.name for clipart in library.LIBRARY] if self.clipart else self.labels

    @property
    def name_of(self) -> np.ndarray:
        """By instance. Only clipart has several instances of one name."""
        return library.NAME_OF if self.clipart else np.arange(len(self.labels))

    @cached_property
    def index(self) -> dict[str, int]:
        return {label: name for name, label in reversed(list(enumerate(self.labels)))}

    def _names_of(self, labels: list[str], vectors: Vectors) -> np.ndarray:
        names = np.array([self.index.get(label, UNKNOWN) for label in labels], np.int64)
        names[names == UNKNOWN] = _nearest([label for label in labels if label not in self.index], self.labels, vectors)
        return names

    def view(self, scenes: Scenes, vectors: Vectors = None) -> Scenes:
        """The scenes in this vocabulary's numbers, on the clipart canvas. A new name gets the most similar one's."""
        usual = scenes.clipart.all() and (scenes.name != UNKNOWN).all() and set(scenes.setting) <= set(_SETTINGS)
        if self.clipart and usual:
            return scenes
        name = self._names_of(scenes.labels.values, vectors)[scenes.labels.codes]
        stretch = np.array([library.WIDTH, library.HEIGHT], np.float32) / scenes.canvas
        position = scenes.position * stretch[scenes.owner]
        if not self.clipart:
            return replace(scenes, name=name, instance=name, position=position, park=np.zeros(len(scenes), bool))
        own = scenes.name != UNKNOWN
        name = np.where(own, scenes.name, name)
        instance = np.where(own, scenes.instance, np.append(library.FIRST_INSTANCE, UNKNOWN)[name])
        category = np.where(
            scenes.category == UNKNOWN, np.append(library.CATEGORY_OF, UNKNOWN)[instance], scenes.category
        )
        # A scene's type goes by its name, and failing that by where the library's objects are at home.
        settings, setting = np.unique(scenes.setting, return_inverse=True)
        by_name = _nearest(settings.tolist(), _SETTINGS, vectors)[setting]
        by_objects = np.bincount(scenes.owner, _PARK_OVER_ROOM[name], len(scenes)) > 0
        park = np.where(by_name == UNKNOWN, by_objects, by_name == _SETTINGS.index(library.PARK))
        park = np.where(np.isin(scenes.setting, _SETTINGS), scenes.setting == library.PARK, park)
        return replace(scenes, name=name, instance=instance, category=category, position=position, park=park)

    def traits(self, scenes: Scenes, objects: np.ndarray | slice = slice(None)) -> np.ndarray:
        """[objects, attributes]: which attributes each has. The library's are those of people."""
        sets, codes = scenes.attribute_sets
        used, row = np.unique(codes[objects], return_inverse=True)
        column = {attribute: number for number, attribute in enumerate(self.attributes)}
        table = np.zeros((len(used), len(column)), np.float32)
        for number, code in enumerate(used):
            table[number, [column[attribute] for attribute in sets[code] if attribute in column]] = 1
        traits = table[row]
        if self.clipart:
            traits[scenes.category[objects] != library.HUMAN] = 0
        return traits

    def unseen(self, scenes: Scenes, vectors: Vectors) -> list[Unseen]:
        """What the scenes have and this vocabulary lacks."""
        new = [label for label in scenes.labels.values if label not in self.index]
        stand_ins = [[*self.labels, ""][name] for name in _nearest(new, self.labels, vectors)]
        found = [Unseen("object", *pair) for pair in zip(new, stand_ins, strict=True)]
        known = set(self.attributes).union(*library.CATEGORY_WORDS.values())
        found += [Unseen("attribute", a, "") for a in sorted(set().union(*scenes.attribute_sets.values) - known)]
        if self.clipart:
            types = zip(scenes.setting, self.view(scenes, vectors).park.tolist(), strict=True)
            found += sorted(
                {Unseen("scene type", s, _SETTINGS[park]) for s, park in types if s not in ("", *_SETTINGS)}
            )
        return found


_TRAITS = [trait.lower() for trait in library.AGES + library.SEXES + library.SKINS]
CLIPART = Vocabulary([clipart.label for clipart in library.LIBRARY], _TRAITS, clipart=True)
