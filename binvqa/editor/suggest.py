"""Suggests the smallest edits that turn a trained model's answer round.

Edits are tried from the smallest up, until no larger one can be among the best or the time is over. If no single step
will do, the steps that came closest are built upon, and after them all others.
"""

import time
from collections import Counter, deque
from pathlib import Path
from typing import NamedTuple

import numpy as np

from binvqa.datasets.scene import Scene
from binvqa.drawing import instances
from binvqa.drawing.instances import SceneFile
from binvqa.editor.suggest_edits import Edit, Edits
from binvqa.editor.suggest_mentions import Mentions, still_make_sense
from binvqa.editor.suggest_model import Judge
from binvqa.errors import BinvqaError
from binvqa.language.text import checked_question

OFFERED = 3
SECONDS = 1.2  # no batch starts later than this, which leaves the last one time to end within two seconds
DOUBT_WEIGHT = 10  # a tenth less of probability is as bad as one more change of expression
_MOST_STEPS, _BUILT_UPON = 4, 2
_NOISE = 1e-5  # in probability: a step that gains less is not built upon
_SHIFTS = (20, -20, 20j, -20j)  # a place must do when missed by this much, so that people see what the model does
_LARGEST_BATCH, _PAIRS_PER_BATCH = 96, 60_000  # a model's time grows with the pairs of objects


class Suggestion(NamedTuple):
    scene: SceneFile
    changes: list[str]
    probability: float  # that the model gives to the wanted answer


class _Tried(NamedTuple):
    edit: Edit
    probability: float

    @property
    def badness(self) -> float:
        return self.edit.size + DOUBT_WEIGHT * (1 - self.probability)


class Suggester:
    def __init__(self, run: str | Path, model: str | None = None) -> None:
        self._judge = Judge(run, model)
        self._mentions = Mentions(self._judge.lexicon)
        self.model = self._judge.description
        self._judge.probabilities("Is the dog near the tree?", [Scene(True, [], "park")], "yes")  # loads all it needs

    def suggest(self, question: str, scene: SceneFile, answer: str, seconds: float = SECONDS) -> list[Suggestion]:
        """Up to three edited scenes for which the model gives `answer`, the best first."""
        if answer not in ("yes", "no"):
            raise BinvqaError(f"the answer to reach must be yes or no, not {answer!r}")
        best = _Search(self._judge, self._mentions, checked_question(question), scene, answer, seconds).run()
        return [
            Suggestion(instances.with_present(scene, list(filter(None, edit.objects))), _changes(edit), chance)
            for edit, chance in best
        ]


def _changes(edit: Edit) -> list[str]:
    counts = Counter(step.change for step in edit.steps)
    return [change if count == 1 else f"{change} (× {count})" for change, count in counts.items()]


class _Search:
    def __init__(
        self, judge: Judge, mentions: Mentions, question: str, scene: SceneFile, answer: str, seconds: float
    ) -> None:
        self.deadline = time.monotonic() + seconds
        self.judge, self.question, self.answer = judge, question, answer
        self.scene, self.objects = instances.read_file(scene), instances.present(scene)
        read = [instances.read(instance, self.scene.park) for instance in self.objects]
        self.unchanged = dict(zip(map(id, self.objects), read, strict=True))
        self.mentions = mentions.find(question, self.objects, read)
        self.edits = Edits(self.mentions, self.scene.park)
        self.batch = min(_LARGEST_BATCH, _PAIRS_PER_BATCH // (len(self.objects) + 1) ** 2 + 1)
        self.found: list[_Tried] = []
        (self.original,) = self._try([Edit(tuple(self.objects))])
        # An edit must halve the model's doubt. That takes it past one half, and is a gain if it was there already.
        self.enough = (1 + self.original.probability) / 2

    def run(self) -> list[_Tried]:
        waiting = deque([self.original])
        while waiting and not self.found and self._has_time():
            start = waiting.popleft()
            tried = self._step(start)
            if len(start.edit.steps) < _MOST_STEPS:
                waiting.extendleft(reversed(_closer(start, tried)))
            if start is self.original and start.probability < 0.5:  # half of an "and" may show no gain at all
                waiting.extend(_distinct([one for one in tried if len(one.edit.steps) == 1], len(tried)))
        return _best(list(map(self._trimmed, self.found)))

    def _step(self, start: _Tried) -> list[_Tried]:
        """Adds to `found`, and gives all that it tried, the smallest first."""
        edits, tried = sorted(self.edits.after(start.edit), key=lambda edit: edit.size), list[_Tried]()
        for first in range(0, len(edits), self.batch):
            if not self._has_time():
                break
            batch = self._try(list(filter(self._is_worth_trying, edits[first : first + self.batch])))
            self.found = _best(self.found + self._turning(batch))
            tried += batch
        return tried

    def _trimmed(self, tried: _Tried) -> _Tried:
        """Without the steps that it can do without."""
        while len(slots := {step.slot for step in tried.edit.steps}) > 1 and self._has_time():
            fewer = [tried.edit.undone(slot, self.objects) for slot in sorted(slots)]
            best = _best([tried, *self._turning(self._try(list(filter(self._makes_sense, fewer))))])[0]
            if best is tried:
                break
            tried = best
        return tried

    def _has_time(self) -> bool:
        return time.monotonic() < self.deadline

    def _is_worth_trying(self, edit: Edit) -> bool:
        can_place = len(self.found) < OFFERED or edit.size < self.found[-1].badness
        return can_place and edit.is_direct and self._makes_sense(edit)

    def _makes_sense(self, edit: Edit) -> bool:
        return still_make_sense(self.mentions, self.objects, edit.objects)

    def _turning(self, tried: list[_Tried]) -> list[_Tried]:
        """The best few that turn the answer, also on average over slightly different places."""
        turned = sorted((one for one in tried if one.probability > self.enough), key=lambda one: one.badness)
        turned = turned[: max(1, self.batch // len(_SHIFTS))]
        shifted = self._try([self.edits.shifted(one.edit, shift) for one in turned for shift in _SHIFTS])
        means = np.reshape([one.probability for one in shifted], (-1, len(_SHIFTS))).mean(1).tolist()
        steady = (_Tried(one.edit, min(one.probability, mean)) for one, mean in zip(turned, means, strict=True))
        return [one for one in steady if one.probability > self.enough]

    def _try(self, edits: list[Edit]) -> list[_Tried]:
        if not edits:
            return []
        probabilities = self.judge.probabilities(self.question, list(map(self._read, edits)), self.answer)
        return list(map(_Tried, edits, probabilities.tolist()))

    def _read(self, edit: Edit) -> Scene:
        objects = (
            self.unchanged.get(id(item)) or instances.read(item, self.scene.park) for item in edit.objects if item
        )
        return self.scene._replace(objects=sorted(objects))


def _closer(start: _Tried, tried: list[_Tried]) -> list[_Tried]:
    """The smallest few of those that gained at least half as much as the best did."""
    least = max([_NOISE, *((one.probability - start.probability) / 2 for one in tried)])
    return _distinct([one for one in tried if one.probability - start.probability >= least], _BUILT_UPON)


def _best(found: list[_Tried]) -> list[_Tried]:
    return _distinct(sorted(found, key=lambda one: one.badness), OFFERED)


def _distinct(ranked: list[_Tried], count: int) -> list[_Tried]:
    """The first few, without any that only varies or adds to an earlier one."""
    kept: list[_Tried] = []
    for tried in ranked:
        if len(kept) < count and not any(other.edit.kinds <= tried.edit.kinds for other in kept):
            kept.append(tried)
    return kept
