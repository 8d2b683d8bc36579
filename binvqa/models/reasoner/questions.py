"""A table's sentences as programs, in arrays that the executor can cut batches from."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from binvqa.columns import offsets_of
from binvqa.models.reasoner.composing import Composer
from binvqa.models.reasoner.meanings import Meaning, meaning_of_link, meaning_of_test
from binvqa.models.reasoner.names import MODIFIER
from binvqa.models.reasoner.objects import Objects
from binvqa.models.reasoner.phrases import split_phrases
from binvqa.models.reasoner.programs import CERTAIN, INPUTS, TRUE, Choice, Link, Steps, Test
from binvqa.models.reasoner.readings import readings
from binvqa.models.reasoner.vocabulary import Vocabulary, Word, setting_words

MAX_WORDS = 60  # of a longer sentence, only the blind model reads the rest
_GUESSING = ("will", "would", "should", "could", "can", "might", "may", "did", "was", "were", "must")


class Candidate(NamedTuple):
    """One reading of a sentence."""

    program: int
    choice: Choice


class Questions:
    def __init__(self, rows: pa.Table, objects: Objects, vocabulary: Vocabulary, symbols: list[str]) -> None:
        self.names = [
            vocabulary.names.of(sort.label, sort.attributes) | dict.fromkeys(setting_words(sort.setting), 1.0)
            for sort in objects.sorts
        ]
        novel = self._novel_words(objects, vocabulary)
        asked = [
            (text, novel[scene]) for text, scene in zip(rows["question"].to_pylist(), objects.scene_of_row, strict=True)
        ]
        numbers: dict[tuple[str, frozenset[str]], int] = {}
        self.sentence_of_row = np.array([numbers.setdefault(key, len(numbers)) for key in asked], np.int64)
        self.named = vocabulary.things.union(*set(novel))
        self.steps, self.candidates, counts = Steps(), list[Candidate](), []
        self.words: list[list[Word]] = []
        for text, present in numbers:
            self.words.append(vocabulary.read(text, present))
            found = self._read(self.words[-1][:MAX_WORDS], vocabulary, present)
            self.candidates += found
            counts.append(len(found))
        self.offsets = offsets_of(counts)  # of each sentence's candidates
        self._lay_out()
        self.test_meanings = [Meaning((), {})]
        self.test_meanings += [meaning_of_test(test, vocabulary, symbols) for test in self.tests[1:] if test]
        self.link_meanings = [Meaning((), {}), *(meaning_of_link(link, vocabulary) for link in self.links[1:] if link)]

    def _novel_words(self, objects: Objects, vocabulary: Vocabulary) -> list[frozenset[str]]:
        """For each scene, the words that fit only objects of a sort that training never saw."""
        known = vocabulary.things | vocabulary.settings
        by_sort = [frozenset(word.removeprefix(MODIFIER) for word in names) - known for names in self.names]
        novel = [frozenset[str]()] * len(objects.counts)
        for item in np.flatnonzero(np.array(list(map(bool, by_sort)))[objects.sort[:-1]]):
            novel[objects.scenes.owner[item]] |= by_sort[objects.sort[item]]
        return novel

    def _read(self, words: list[Word], vocabulary: Vocabulary, present: frozenset[str]) -> list[Candidate]:
        sentence, best = split_phrases(words, vocabulary), dict[int, Choice]()
        for reading in readings(sentence, vocabulary, present):
            best.setdefault(Composer(self.steps, sentence, reading.places, present).program(), reading.choice)
        return [Candidate(*item) for item in best.items()]

    def _lay_out(self) -> None:
        """Tests and links are numbered from 1. Choices are the candidates', then the sentences', then the steps'."""
        steps = self.steps.steps
        tests: dict[Test | None, int] = {None: 0}
        links: dict[Link | None, int] = {None: 0}
        bounds = {CERTAIN: 0}
        self.test = np.array([tests.setdefault(step.test, len(tests)) for step in steps])
        self.link = np.array([links.setdefault(step.link, len(links)) for step in steps])
        self.bounded = np.array([bounds.setdefault(step.bounded, len(bounds)) for step in steps])
        self.tests, self.links = list(tests), list(links)
        self.choices = [candidate.choice for candidate in self.candidates] + list(map(_opening, self.words))
        self.bounded += len(self.choices)
        self.choices += bounds
        self.operation, self.depth = np.array([step.operation for step in steps]), np.array(self.steps.depths)
        self.inputs = np.array([(*step.inputs, *[TRUE] * INPUTS)[:INPUTS] for step in steps])
        self.limits = np.array([(step.low, step.high) for step in steps], np.float32)
        self.program = np.array([candidate.program for candidate in self.candidates], np.int64)
        needed = [sorted(self.steps.needed[program // 2]) for program in self.program]
        self.needed = np.array([step for steps in needed for step in steps], np.int64)
        self.needed_offsets = offsets_of(list(map(len, needed)))

    def key_uses(self, weights: np.ndarray) -> list[Counter[str]]:
        """How often each key of the tests, the links and the choices is used, given each sentence's uses."""
        uses = [Counter[str]() for _ in range(3)]
        for sentence, weight in enumerate(weights.tolist()):
            first, end = self.offsets[sentence : sentence + 2]
            steps = np.unique(self.needed[self.needed_offsets[first] : self.needed_offsets[end]])
            choices = [*range(first, end), len(self.candidates) + sentence, *self.bounded[steps]]
            used = (
                [self.test_meanings[number].keys for number in self.test[steps]],
                [self.link_meanings[number].keys for number in self.link[steps]],
                [self.choices[number].keys for number in choices],
            )
            for counter, keys in zip(uses, used, strict=True):
                counter.update({key: weight for of_meaning in keys for key in of_meaning})
        return uses


def _opening(words: list[Word]) -> Choice:
    """Whether the scene can settle a sentence that starts so: "Will ..." asks for a guess."""
    first = words[0].text if words else ""
    is_guess = first in _GUESSING or not 0 < len(words) <= MAX_WORDS
    prior = -1.0 if is_guess else 0.5 if any(word.doubtful for word in words) else 6.0
    return Choice((f"opens {first}",) if is_guess else (), prior)
