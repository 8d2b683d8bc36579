"""Runs the likeliest programs of a batch's sentences on their scenes, softly, so that gradients reach the words.

A step on one row is a "run". Equal operations at equal depth are computed together, for all rows.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from binvqa.columns import offsets_of, spans
from binvqa.models.reasoner import measures
from binvqa.models.reasoner.inputs import Inputs, Tables
from binvqa.models.reasoner.priors import SWING
from binvqa.models.reasoner.programs import Operation

HOPE = 0.7  # the least trust that a word is given while its meaning is learned
TRIED = 6  # readings of a sentence
_FLOOR = 0.015  # of a count's variance; it keeps a little doubt, and so a gradient
_LEAK = 0.06  # added to the slope of a name's test, so that it can come to cover things that it surely did not
_LOGISTIC = 1.7  # makes the logistic curve the normal one


class Outcome(NamedTuple):
    """By row and tried reading."""

    candidates: np.ndarray
    weight: Tensor  # of the reading
    truth: Tensor
    trust: Tensor  # the chance that the scene settles it
    hope: Tensor  # the same, if every word that can be learned were at least fairly trusted


def _slots(row: np.ndarray) -> np.ndarray:
    """Numbers the items of each row. `row` is sorted."""
    return np.arange(len(row)) - np.searchsorted(row, row)


class Execution:
    def __init__(self, tables: Tables, inputs: Inputs, rows: np.ndarray) -> None:
        self.tables, self.inputs, self.rows, self.questions = tables, inputs, rows, inputs.questions
        self.device, objects = tables.tests.weight.device, inputs.objects
        scene = objects.scene_of_row[rows]
        place = np.arange(max(1, objects.counts[scene].max()))
        real = place < objects.counts[scene, None]
        self.items = np.where(real, objects.scenes.offsets[scene, None] + place, -1)  # [rows, n]
        self.real, self.measures = self.tensor(real).float(), self.tensor(objects.measures[self.items])
        self.sorts, sort = np.unique(objects.sort[self.items], return_inverse=True)
        self.sort, self.symbols = self.tensor(sort), self.tensor(inputs.sort_symbols[self.sorts].toarray())

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def run(self) -> Outcome:
        questions, sentence = self.questions, self.questions.sentence_of_row[self.rows]
        candidates, weight = self._choose(sentence)
        tried = np.flatnonzero(candidates >= 0)
        position, owner = spans(questions.needed_offsets, candidates.ravel()[tried])
        owner, step_count = tried[owner], len(questions.operation)
        self.keys, run = np.unique(owner // TRIED * step_count + questions.needed[position], return_inverse=True)
        self.row, self.step = np.divmod(self.keys, step_count)

        doubt = self._ground_tests() + self._ground_links()  # by run
        self._compute()
        opening = self._odds(len(questions.candidates) + sentence)
        both = torch.stack([doubt, doubt.detach().clamp(min=math.log(HOPE))])
        both = both.new_zeros(2, candidates.size).index_add(1, self.tensor(owner), both[:, self.tensor(run)])
        trust, hope = (both.view(2, *weight.shape) + F.logsigmoid(opening)[:, None]).exp()
        program = np.where(candidates >= 0, questions.program[candidates], 0)
        truth = self.value(np.arange(len(self.rows)).repeat(TRIED), program.ravel())[:, 0]
        return Outcome(candidates, weight, truth.view(weight.shape), trust, hope.detach())

    def _odds(self, choices: np.ndarray) -> Tensor:
        distinct, position = np.unique(choices, return_inverse=True)
        return self.tables.choices(self.inputs.choices, distinct)[:, 0][self.tensor(position)]

    def _choose(self, sentence: np.ndarray) -> tuple[np.ndarray, Tensor]:
        """[rows, TRIED]: the readings to try (-1 for none), and their weights. Training draws them at random."""
        distinct, of_row = np.unique(sentence, return_inverse=True)
        candidates, owner = spans(self.questions.offsets, distinct)
        slot = _slots(owner)
        odds = torch.full((len(distinct), max(TRIED, slot.max() + 1)), -torch.inf, device=self.device)
        odds = odds.index_put((self.tensor(owner), self.tensor(slot)), self._odds(candidates))
        ranked = odds.detach().cpu()
        if self.tables.training:
            ranked = ranked - torch.empty_like(ranked).exponential_().clamp(min=1e-9).log()
        best = ranked.argsort(dim=1, descending=True, stable=True)[:, :TRIED].numpy()
        offsets = self.questions.offsets[distinct, None]
        chosen = np.where(best < np.bincount(owner)[:, None], offsets + best, -1)
        return chosen[of_row], odds.gather(1, self.tensor(best)).softmax(1)[self.tensor(of_row)]

    def _weigh(self, weights: Tensor, row: np.ndarray, measured: Tensor) -> Tensor:
        """Each line of `weights` [lines, m] times its row's `measured` [rows, m, k]. `row` is sorted."""
        slot = _slots(row)
        width = slot.max(initial=0) + 1
        place = self.tensor(row * width + slot)
        padded = weights.new_zeros(len(measured) * width, weights.shape[1]).index_copy(0, place, weights)
        return (padded.unflatten(0, (len(measured), width)) @ measured).flatten(0, 1).index_select(0, place)

    def _doubt(self, weights: Tensor, used: np.ndarray, of_run: np.ndarray) -> Tensor:
        return (F.logsigmoid(weights[:, -1]) * self.tensor(used > 0))[self.tensor(of_run)]

    def _ground_tests(self) -> Tensor:
        """Finds how well each test fits each object. Returns each run's log-trust."""
        used, self.test = np.unique(self.questions.test[self.step], return_inverse=True)
        self.test_weights = weights = self.tables.tests(self.inputs.tests, used)
        placed, symbolic = weights[:, : len(measures.OBJECT)], weights[:, len(measures.OBJECT) : -1]
        named = (self.inputs.test_words[used] @ self.inputs.sort_words[self.sorts].T).toarray().clip(max=1)
        by_sort = symbolic @ self.symbols.T + SWING * self.tensor(named)  # [tests, sorts]
        runs = np.flatnonzero(self.questions.operation[self.step] == Operation.TEST)
        test, row = self.tensor(self.test[runs]), self.row[runs]
        logits = self._weigh(placed.index_select(0, test), row, self.measures.mT)
        by_object = by_sort.index_select(0, test).gather(1, self.sort[self.tensor(row)])
        is_noun = self.tensor((named > 0).any(1))[test, None]
        self.tested = (logits + by_object).sigmoid() + _LEAK * is_noun * (by_object - by_object.detach())
        return self._doubt(weights, used, self.test)

    def _ground_links(self) -> Tensor:
        """Finds how well each link ties each pair of objects, where it is used. Returns each run's log-trust."""
        links = self.questions.link[self.step]
        used, link = np.unique(links, return_inverse=True)
        weights = self.tables.links(self.inputs.links, used)
        runs = np.flatnonzero(links)
        keys, tie = np.unique(self.row[runs] * len(used) + link[runs], return_inverse=True)
        self.tie = np.full(len(links), len(keys))  # the last ties every object to every other
        self.tie[runs] = tie
        row, link_of_key = np.divmod(keys, len(used))
        rows, row_among = np.unique(row, return_inverse=True)
        count, chosen = self.items.shape[1], weights.index_select(0, self.tensor(link_of_key))
        pairs = measures.pair_measures(self.tensor(self.inputs.objects.shapes[self.items[rows]]))
        logits = self._weigh(chosen[:, : len(measures.PAIR)], row_among, pairs.flatten(2)).view(-1, count, count)
        first = self._weigh(chosen[:, -len(measures.OBJECT) : -1], row, self.measures[..., 1:].mT)
        logits = self._with_stated(logits + first[..., None], chosen, row, used[link_of_key])
        ties = logits.sigmoid() * (1 - torch.eye(count, device=self.device))
        self.ties = torch.cat([ties, ties.new_ones(1, count, count)])
        return self._doubt(weights, used, link)

    def _with_stated(self, logits: Tensor, weights: Tensor, row: np.ndarray, link: np.ndarray) -> Tensor:
        """Adds the relations that the scenes state: by their learned weights, and where a link says their name."""
        stated_row, subject, target, name = self.inputs.objects.relations(self.rows)
        if not len(name):
            return logits
        names, code = np.unique(name, return_inverse=True)
        known = self.tables.relations
        column = np.array([known.get(name, -1) for name in names])[code]
        said = np.array([self.inputs.link_numbers.get(self.inputs.relation_words[name], -1) for name in names])[code]
        stated, tie = spans(offsets_of(np.bincount(stated_row, minlength=len(self.rows))), row)
        at, first, second = map(self.tensor, (tie, subject[stated], target[stated]))
        place, is_known = self.tensor(len(measures.PAIR) + column[stated]), self.tensor(column[stated] >= 0)
        forward = weights[at, place] * is_known + SWING * self.tensor(said[stated] == link[tie])
        backward = weights[at, place + len(known)] * is_known
        logits = logits.index_put((at, first, second), forward, accumulate=True)
        return logits.index_put((at, second, first), backward, accumulate=True)

    def value(self, row: np.ndarray, reference: np.ndarray) -> Tensor:
        """[references, n]: what these steps gave on these rows."""
        run = np.searchsorted(self.keys, row * len(self.questions.operation) + reference // 2)
        values = self.values.index_select(0, self.tensor(self.position[run]))
        return torch.where(self.tensor(reference % 2 == 1)[:, None], 1 - values, values)

    def _compute(self) -> None:
        operation, depth = self.questions.operation[self.step], self.questions.depth[self.step]
        order = np.lexsort((operation, depth * (operation != Operation.TEST) + (operation != Operation.CONSTANT)))
        self.position = np.argsort(order)
        self.values = torch.cat([torch.ones_like(self.real), self.tested])
        self.bounded = self._odds(self.questions.bounded[self.step]).sigmoid()
        order = order[len(self.values) :]
        stage = depth[order] * len(Operation) + operation[order]
        for runs in np.split(order, np.flatnonzero(np.diff(stage)) + 1) if len(order) else ():
            self.values = torch.cat([self.values, self._apply(Operation(operation[runs[0]]), runs)])

    def _apply(self, operation: Operation, runs: np.ndarray) -> Tensor:
        references, row = self.questions.inputs[self.step[runs]], self.row[runs]
        given = self.value(row.repeat(references.shape[1]), references.ravel()).unflatten(0, references.shape)
        if operation == Operation.AND:
            first, second, third = given.unbind(1)
            return first * second * third
        real = self.real[self.tensor(row)]
        things = given[:, :2] * real[:, None]  # [runs, 2, n]
        if operation == Operation.CLOSER:
            return self._closer(things, row)
        if operation == Operation.COUNT:
            return self._within(runs, things.sum(2)[:, None], things.square().sum(2)[:, None]).expand_as(real)
        ties = self.ties.index_select(0, self.tensor(self.tie[runs]))  # [runs, n, n]
        if operation == Operation.VARIETY:
            return self._variety(runs, ties * things[:, :1], row)
        if operation == Operation.UNRELATED:
            ties = 1 - torch.eye(real.shape[1], device=self.device) - ties
        return self._within(runs, ties @ things.mT, ties.square() @ things.square().mT)

    def _within(self, runs: np.ndarray, sums: Tensor, squares: Tensor) -> Tensor:
        """The chance that a count lies within its limits, from the sums [runs, n, 2] of the chances that add to it
        and take from it, and of their squares. The count is taken to be normal."""
        mean = sums[..., 0] - sums[..., 1]
        slope = _LOGISTIC * ((sums - squares).sum(2).clamp(min=0) + _FLOOR).rsqrt()
        low, high = self.tensor(self.questions.limits[self.step[runs]])[:, None].unbind(2)
        enough = torch.where((low == 0) & (sums[..., 1] == 0), 1.0, ((mean - low + 0.5) * slope).sigmoid())
        return enough - self.bounded[self.tensor(runs), None] * ((mean - high - 0.5) * slope).sigmoid()

    def _variety(self, runs: np.ndarray, members: Tensor, row: np.ndarray) -> Tensor:
        weights = self.test_weights.index_select(0, self.tensor(self.test[runs]))
        counts = (weights[:, :1] + weights[:, len(measures.OBJECT) : -1]).sigmoid()  # [runs, symbols]
        shown = (torch.log1p(-0.999 * members) @ self.symbols[self.sort[self.tensor(row)]]).expm1().neg()
        chances = shown * counts[:, None]  # [runs, n, symbols]
        sums, squares = (F.pad(values.sum(2, keepdim=True), (0, 1)) for values in (chances, chances.square()))
        return self._within(runs, sums, squares)

    def _closer(self, things: Tensor, row: np.ndarray) -> Tensor:
        """Walks outwards from each object: the chance that one of the first things is met before any of the second."""
        count = things.shape[2]
        distances = measures.distances(self.tensor(self.inputs.objects.shapes[self.items[row]]))
        order = (distances - torch.eye(count, device=self.device)).argsort(dim=2, stable=True)[..., 1:]
        first, second = (side[:, None].expand(-1, count, -1).gather(2, order) for side in things.unbind(1))
        neither = F.pad(((1 - first) * (1 - second)).cumprod(2), (1, 0), value=1.0)[..., :-1]
        return (first * neither).sum(2)
