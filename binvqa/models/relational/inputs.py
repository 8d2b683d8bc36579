"""What the relational model reads: every word with its place in the tuple, and every object with its properties."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from torch.nn import functional as F

from binvqa.columns import numbers, spans
from binvqa.datasets import library
from binvqa.datasets.scene import UNKNOWN
from binvqa.datasets.scenes import Scenes
from binvqa.datasets.skeleton import PART
from binvqa.language.forms import head_noun
from binvqa.language.lexicon import Lexicon
from binvqa.language.negation import read_negation
from binvqa.language.text import words
from binvqa.models.tokens import Tokens
from binvqa.scenes.fitted import Fitted
from binvqa.scenes.pose import body_vectors
from binvqa.scenes.vocabulary import Vocabulary

OTHER, P_HEAD, P_REST, RELATION, S_HEAD, S_REST = ROLES = range(6)
_BODY = 30  # x and y of 15 parts
FEW_KINDS = 512  # up to this many kinds of object, a batch carries all; beyond it, only those in its scenes
LANDMARKS = [PART[part] for part in ("Torso", "Hair", "LeftHand", "RightHand", "LeftFoot", "RightFoot")]


def _roles(sentence: list[str], primary: str, relation: str, secondary: str) -> list[int]:
    """Marks the tuple's words where they stand in the question."""
    roles, position = [OTHER] * len(sentence), 0
    for phrase, head, rest in ((primary, P_HEAD, P_REST), (relation, RELATION, RELATION), (secondary, S_HEAD, S_REST)):
        noun = words(head_noun(phrase)) if phrase else []
        for word in words(phrase):
            free = [i for i, candidate in enumerate(sentence) if candidate == word and roles[i] == OTHER]
            if free:
                position = next((i for i in free if i >= position), free[0])
                roles[position] = head if word in noun else rest
    return roles


def _padded(offsets: np.ndarray, rows: np.ndarray, least: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """[rows, longest]: each item's position (0 for padding), and whether it is real."""
    counts = offsets[rows + 1] - offsets[rows]
    steps = np.arange(max(least, counts.max()))
    real = steps < counts[:, None]
    return (offsets[rows, None] + steps) * real, real


def _for(texts: list[str], lexicon: Lexicon, vocabulary: Vocabulary) -> Lexicon:
    """Outside the clipart library, an object's name may be no English word, and must still match itself."""
    return lexicon if vocabulary.clipart else lexicon.covering(texts)


class QuestionInputs:
    def __init__(self, rows: pa.Table, lexicon: Lexicon, fitted: Fitted) -> None:
        asked = list(zip(*(rows[c].to_pylist() for c in ("question", "primary", "relation", "secondary")), strict=True))
        index = {key: position for position, key in enumerate(sorted(set(asked)))}
        self.question = np.array([index[key] for key in asked], np.int64)
        sentences, roles, polarity = [], [], []
        for question, *phrases in index:
            # It reads the plain question, so all that is learnt carries over to its negation.
            found, sentence = read_negation(question)
            polarity.append(int(found))
            sentences.append(sentence)
            roles += _roles(sentence or [""], *phrases)
        self.tokens, self.roles, self.polarity = Tokens(sentences), np.array(roles), np.array(polarity)
        self.vectors = _for(self.tokens.vocabulary, lexicon, fitted.vocabulary).lookup(self.tokens.vocabulary)
        known = {word: row for row, word in enumerate(fitted.alignment.words)}
        self.affinity_row = np.array([known.get(word, UNKNOWN) for word in self.tokens.vocabulary])
        self.affinity = np.pad(fitted.alignment.affinity, (0, 1))  # the last row and column serve UNKNOWN

    def __call__(self, batch: np.ndarray, names: np.ndarray) -> dict[str, Any]:
        asked, question = np.unique(self.question[batch], return_inverse=True)
        tokens, sentence = spans(self.tokens.offsets, asked)
        used, word = np.unique(self.tokens.ids[tokens], return_inverse=True)
        lengths = np.bincount(sentence)
        token, is_token = _padded(np.concatenate([[0], lengths.cumsum()]), np.arange(len(asked)))
        joined = np.concatenate([[False], sentence[1:] == sentence[:-1], [False]]).astype(np.float32)
        return {
            "question": question,  # [rows]
            "polarity": self.polarity[asked],  # [questions]
            "token": token,  # [questions, longest]
            "is_token": is_token,
            "word": word,  # [tokens]
            "role": self.roles[tokens],
            "joined": joined[:, None],  # [tokens + 1, 1]: whether the gap before a token lies inside a question
            "vectors": self.vectors[used],  # [words, 300]
            "affinity": self.affinity[self.affinity_row[used]].take(names, 1),  # [words, names]
        }


def property_width(vocabulary: Vocabulary) -> int:
    location = 4 if vocabulary.clipart else 6  # x, y, depth and scene type; then width and height
    return len(library.CATEGORIES) + 1 + location + 2 * library.POSE_SLOTS + len(vocabulary.attributes) + _BODY


def _properties(scenes: Scenes, vocabulary: Vocabulary, dropped: Collection[str]) -> np.ndarray:
    people, pose = scenes.people, np.eye(library.POSE_SLOTS, dtype=np.float32)[scenes.pose]
    body = np.zeros((len(pose), _BODY), np.float32)
    body[people] = body_vectors(scenes).reshape(-1, 15, 3)[..., :2].reshape(-1, _BODY)
    centred = 4 * (scenes.position / [library.WIDTH, library.HEIGHT] - 0.5)
    size = [] if vocabulary.clipart else [2 * np.sqrt(scenes.size / scenes.canvas[scenes.owner]).clip(max=1.5)]
    blocks = {
        "category": scenes.category[:, None] == np.arange(len(library.CATEGORIES)),
        "flip": 2.0 * scenes.flip[:, None] - 1,
        "location": np.column_stack([centred.clip(-3, 3), scenes.z / 2 - 1, scenes.park[scenes.owner], *size]),
        "expression": 2 * pose * (scenes.person >= 0)[:, None],
        "traits": vocabulary.traits(scenes),
        "pose": body.clip(-5, 5),
        "animal_pose": 2 * pose * (scenes.category == library.ANIMAL)[:, None],
    }
    return np.hstack([np.zeros_like(b) if name in dropped else b for name, b in blocks.items()], dtype=np.float32)


class SceneInputs:
    """A kind is one of the vocabulary's instances, or a new name.

    A new name has its own vector. What is learnt for each name, it borrows from the name that stands in for it.
    """

    def __init__(
        self, rows: pa.Table, lexicon: Lexicon, vocabulary: Vocabulary, dropped: Collection[str], least: int
    ) -> None:
        _, first, self.scene = np.unique(numbers(rows, "image_id"), return_index=True, return_inverse=True)
        scenes = vocabulary.view(Scenes.from_table(rows.take(first)), lambda: lexicon)
        self.offsets, self.least = scenes.offsets, least

        labels, codes = scenes.labels
        is_new = np.array([label not in vocabulary.index for label in labels], bool)[codes]
        new, example, number = np.unique(codes[is_new], return_index=True, return_inverse=True)
        known_names, known_kinds = np.arange(len(vocabulary.labels)), np.arange(len(vocabulary.name_of))
        kind = scenes.instance.copy()
        kind[is_new] = len(known_kinds) + number
        self.name_of = np.concatenate([vocabulary.name_of, len(known_names) + np.arange(len(new))])  # by kind
        self.instance_of = np.concatenate([known_kinds, scenes.instance[is_new][example]])
        self.stand_in = np.concatenate([known_names, scenes.name[is_new][example]])  # by name
        texts = [*vocabulary.labels, *(labels[code] for code in new)]
        vectors = _for(texts, lexicon, vocabulary).average(texts)
        self.vectors = F.normalize(torch.from_numpy(vectors), dim=1).numpy()

        landmarks = np.repeat(scenes.position[:, None], len(LANDMARKS), 1)  # all at its centre, unless a person
        if "pose" not in dropped:
            landmarks[scenes.people] = scenes.skeletons[:, LANDMARKS, :2]
        facing = np.zeros(len(kind)) if "flip" in dropped else 2.0 * scenes.flip - 1
        columns = {
            "properties": _properties(scenes, vocabulary, dropped),
            "place": np.column_stack([landmarks.reshape(-1, 2 * len(LANDMARKS)), scenes.z, facing]).astype(np.float32),
            "kind": kind,
        }
        # One spare object at the end gives padding something to point at, even if every scene is empty.
        self.columns = {k: np.concatenate([v, np.zeros((1, *v.shape[1:]), v.dtype)]) for k, v in columns.items()}

    def __call__(self, batch: np.ndarray) -> dict[str, Any]:
        objects, is_object = _padded(self.offsets, self.scene[batch], self.least)  # [rows, most objects]
        read = {name: values[objects] for name, values in self.columns.items()}
        kinds = np.arange(len(self.name_of)) if len(self.name_of) <= FEW_KINDS else np.unique(read["kind"])
        names, name_of = np.unique(self.name_of[kinds], return_inverse=True)
        kind = np.searchsorted(kinds, read["kind"])
        return read | {
            "is_object": is_object,
            "kind": kind,
            "name": name_of[kind],
            "name_of": name_of,  # [kinds]
            "instance_of": self.instance_of[kinds],
            "stand_in": self.stand_in[names],  # [names]
            "name_vectors": self.vectors[names],
        }
