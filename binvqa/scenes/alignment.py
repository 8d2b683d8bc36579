"""Which object P and S refer to (section 4.2), and which objects single words suggest."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pyarrow as pa
from scipy import sparse

from binvqa.columns import hash_int64, numbers
from binvqa.datasets.scene import NO_OBJECT, UNKNOWN
from binvqa.datasets.scenes import Scenes
from binvqa.language.forms import head_noun
from binvqa.language.text import words
from binvqa.scenes.information import mutual_information

WAYS = ("whole phrase", "head noun", "no object", "no phrase", "object's own words")
NAMES_SHOWN = 150
NAMED = 10  # what the head noun counts for, against 1 for any other word


def _shared_words(phrases: Sequence[str], scenes: Scenes) -> np.ndarray:
    """By object: how well its own name and attributes fit its scene's phrase. Zero for the library's objects."""
    shared, objects = np.zeros(len(scenes.owner)), np.flatnonzero(scenes.library_name == UNKNOWN)
    if not len(objects):
        return shared
    said = {phrase: (head_noun(phrase), set(words(phrase))) for phrase in set(phrases)}
    own_words = cache(words)

    @cache
    def fit(phrase: str, label: str, attributes: tuple[str, ...]) -> int:
        (head, others), (*qualities, noun) = said[phrase], own_words(label) or [label]
        is_named = head in (noun, f"{noun}s", f"{noun}es")
        return (NAMED if is_named else 0) + len(others & {*qualities, *attributes})

    owners, labels, attributes = (values[objects] for values in (scenes.owner, scenes.label, scenes.attributes))
    shared[objects] = [fit(phrases[owner], *own) for owner, *own in zip(owners, labels, attributes, strict=True)]
    return shared


@dataclass(frozen=True)
class Alignment:
    """Fitted for each scene type, on the training questions answered yes."""

    phrases: list[tuple[bool, str]]  # park, phrase
    information: np.ndarray  # [phrases, names]
    words: list[str]
    affinity: np.ndarray  # [words, names] in 0 to 1

    @classmethod
    def fit(
        cls, shards: Iterable[tuple[pa.Table, Scenes]], signed: bool, names: int, cooccurrence: bool = False
    ) -> "Alignment":
        """Of a shard it keeps only the phrases, and which names each scene shows."""
        said, shown = [], []
        for rows, scenes in shards:
            yes = numbers(rows, "answer") == "yes"
            said.append(rows.select(["primary", "secondary"]).append_column("park", [scenes.park]).filter(yes))
            shown.append(scenes.presence(names)[yes])
        rows, presence = pa.concat_tables(said), sparse.vstack(shown, format="csr")
        phrases, information = [], []
        evidence: dict[str, np.ndarray] = {}  # the G statistic, summed over scene types
        for park in (False, True):
            chosen = numbers(rows, "park") == park
            arguments = list(zip(numbers(rows, "primary")[chosen], numbers(rows, "secondary")[chosen], strict=True))
            kept, scores = mutual_information(arguments, presence[chosen], signed, cooccurrence)
            phrases += [(park, phrase) for phrase in kept]
            information.append(scores)
            kept, scores = mutual_information([words(" ".join(pair)) for pair in arguments], presence[chosen], True)
            for word, score in zip(kept, scores, strict=True):
                evidence[word] = evidence.get(word, 0) + 2 * chosen.sum() * score
        g = np.maximum(0, np.array(list(evidence.values()), np.float32).reshape(len(evidence), names))
        # Relative to the word's best object, and shrunk where chance could explain it.
        affinity = np.sqrt(g / np.maximum(g.max(1, keepdims=True, initial=0), 1)) * g / (g + 10)
        return cls(phrases, np.concatenate(information), list(evidence), affinity)

    @cached_property
    def _row(self) -> dict[tuple[bool, str], int]:
        return {(park, phrase): row for row, (park, phrase) in enumerate(self.phrases)}

    def _find(self, park: bool, phrase: str) -> tuple[int, int]:
        """The phrase's row of `information`, and which of WAYS found it."""
        if not phrase:
            return NO_OBJECT, 3
        if (park, phrase) in self._row:
            return self._row[park, phrase], 0
        row = self._row.get((park, head_noun(phrase)), NO_OBJECT)
        return row, 1 if row != NO_OBJECT else 2

    def align(self, phrases: Sequence[str], scenes: Scenes) -> tuple[np.ndarray, np.ndarray]:
        """For each scene, its phrase's object (counted within the scene, or NO_OBJECT) and the way it was found."""
        asked = list(zip(scenes.park.tolist(), phrases, strict=True))
        found = {key: (*self._find(*key), zlib.crc32(key[1].encode())) for key in set(asked)}
        row, way, salt = np.array([found[key] for key in asked], np.int64).reshape(-1, 3).T
        informed, shared = (row[scenes.owner] != NO_OBJECT) & (scenes.name != UNKNOWN), _shared_words(phrases, scenes)
        information = np.full(len(informed), -np.inf)
        information[informed] = self.information[row[scenes.owner[informed]], scenes.name[informed]]
        candidates = np.flatnonzero(informed | (shared > 0))
        owner, name = scenes.owner[candidates], scenes.name[candidates]
        # The paper picks among copies at random. A hash of the phrase and the copy's place is as even, and repeats.
        x, y = np.round(scenes.position[candidates]).astype(np.int64).T
        lot = hash_int64(salt[owner] * 2**24 + x * 2**12 + y)
        ranked = candidates[np.lexsort((lot, name, -information[candidates], -shared[candidates], owner))]
        with_object, first = np.unique(scenes.owner[ranked], return_index=True)
        chosen = np.full(len(scenes), NO_OBJECT)
        chosen[with_object] = ranked[first] - scenes.offsets[with_object]
        way[with_object[shared[ranked[first]] > 0]] = 4
        return chosen, way

    def top_phrases(self, names: list[str], count: int = 3) -> dict[str, list[str]]:
        """Figure 3: the phrases that say most about each object."""
        top = {}
        for name, scores in zip(names[:NAMES_SHOWN], self.information.T, strict=False):
            best = [self.phrases[row][1] for row in np.argsort(-scores, kind="stable")[: 2 * count] if scores[row] > 0]
            if best:
                top[name] = list(dict.fromkeys(best))[:count]
        return top
