"""Measures a benchmark's language bias. `audit`, `compare` and the jobs all take their blind figures from here."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa

from binvqa.columns import encode_column
from binvqa.datasets.dataset import YES_NO_OPTIONS
from binvqa.datasets.description import UNSPLIT
from binvqa.datasets.links import SENTENCE, add_sentences
from binvqa.errors import DataError
from binvqa.evaluation.baselines import (
    BASELINES,
    CROSS_VALIDATED,
    NGRAM,
    PRIOR,
    REGRESSION,
    convert_to_predictions,
    predict_blind,
)
from binvqa.evaluation.predictions import System
from binvqa.evaluation.regression import tokenize_sentences
from binvqa.evaluation.scorer import Scorer, to_percent
from binvqa.evaluation.statistics import SIGNIFICANCE_LEVEL, adjust_holm
from binvqa.runs.record import Bias, Cue

ALL = UNSPLIT  # the test that has every row
MAX_CATEGORIES = 1000  # each is fitted and tested on its own
_MIN_THREADED_ROWS = 50_000
_CUE_COUNT, _MIN_CUE_SCORE = 4, 3.0  # the second is in standard deviations


class BlindEvaluation:
    """The blind baselines on one set of rows, which are taken as a benchmark of their own.

    The baselines are fitted to `train`, which is named `train_name`, or else cross-validated on all rows of
    `population`. They are scored on those rows that the mask `is_scored` selects.
    """

    def __init__(
        self, population: Scorer, train: pa.Table | None, train_name: str, is_scored: np.ndarray | None = None
    ) -> None:
        probabilities, self.families = predict_blind(population.links, train)
        self.scorer = scorer = population
        if is_scored is not None and not is_scored.all():
            self.scorer = scorer = population.select(population.test, np.flatnonzero(is_scored))
            probabilities = {name: values[is_scored] for name, values in probabilities.items()}
        answer, constant = scorer.find_best_constant()
        if train is None:  # a prior fitted to the other folds would lean against each fold's own majority
            probabilities[PRIOR] = np.tile(np.array(YES_NO_OPTIONS) == answer, (len(scorer.rows), 1)).astype(float)
        self.probabilities, self.train_name = probabilities, CROSS_VALIDATED if train is None else train_name
        self.systems = {name: System(name, "", self.train_name) for name in BASELINES}
        self.predictions = {name: convert_to_predictions(probabilities[name]) for name in BASELINES}
        self.outcomes = {name: scorer.grade([table]) for name, table in self.predictions.items()}
        self.scores = {name: to_percent(outcomes.scores.mean()) for name, outcomes in self.outcomes.items()}
        # Each of the two baselines that read the question gets half of the level of a one-sided test.
        tests = [
            scorer.compute_difference(self.outcomes[n], constant, scorer.accuracy_metric) for n in (NGRAM, REGRESSION)
        ]
        p = min(test.p if test.mean > 0 else 1.0 for test in tests)
        best = max(BASELINES, key=self.scores.__getitem__)
        constant_score = to_percent(constant.scores.mean())
        self.bias = Bias(
            scorer.test, constant_score, self.scores[best], p, False, best, len(scorer.rows), self.train_name
        )
        self.set_p_value(adjust_holm([p])[0])

    def set_p_value(self, p: float) -> None:
        """Set the p-value `p` of the bias, and with it the verdict."""
        self.bias.p, self.bias.significant = p, p < SIGNIFICANCE_LEVEL
        self.bias.cues = find_cues(self.scorer.links.rows, self.scorer.truth.labels) if self.bias.significant else []


def find_cues(rows: pa.Table, labels: np.ndarray) -> list[Cue]:
    """Return the words of `rows` whose questions depart most surely from the overall shares of the `labels`."""
    owners, codes, vocabulary = tokenize_sentences(rows[SENTENCE].filter(labels >= 0))
    labels, first_use = labels[labels >= 0], np.unique(codes, return_index=True)[1]
    owners, codes = np.divmod(np.unique(owners * len(vocabulary) + codes), len(vocabulary))
    counts = np.bincount(codes * len(YES_NO_OPTIONS) + labels[owners], minlength=len(vocabulary) * len(YES_NO_OPTIONS))
    counts = counts.reshape(len(vocabulary), -1)  # [words, options]
    totals, choices = counts.sum(1), counts.argmax(1)
    expected, hits = (np.bincount(labels, minlength=counts.shape[1]) / len(labels))[choices], counts.max(1)
    scores = (hits - totals * expected) / np.sqrt(totals * expected * (1 - expected) + 1e-9)
    phrases = defaultdict(list)  # words that always occur together, such as "dining table", are one cue
    signatures = np.bincount(codes, np.random.default_rng(0).random(len(labels))[owners])
    for code in sorted(np.flatnonzero(scores >= _MIN_CUE_SCORE), key=lambda code: (-scores[code], first_use[code])):
        phrases[signatures[code]].append(code)
    return [
        Cue(
            " ".join(vocabulary[code] for code in words),
            YES_NO_OPTIONS[choices[words[0]]],
            round(to_percent(hits[words[0]] / totals[words[0]]), 1),
            int(totals[words[0]]),
        )
        for words in list(phrases.values())[:_CUE_COUNT]
    ]


def group_rows(column: pa.ChunkedArray) -> dict[str, np.ndarray]:
    """Return the indices of the rows that have each value of `column`, but for the empty one, sorted by value."""
    codes, names = encode_column(column)
    members = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return {name: members[code] for name, code in sorted((name, code) for code, name in enumerate(names)) if name}


def evaluate_blind(
    rows: pa.Table, train: pa.Table | None, train_name: str, is_scored: np.ndarray | None = None
) -> dict[str, tuple[np.ndarray, BlindEvaluation]]:
    """Evaluate the baselines on all `rows`, on each split if there are several, and on each category.

    The other parameters are those of BlindEvaluation. Return by test its indices among the scored rows, and its
    evaluation. The p-values of all but the first are corrected together.
    """
    root = Scorer.from_rows(ALL, add_sentences(rows))
    train = train if train is None else add_sentences(train)
    is_scored = np.ones(len(rows), bool) if is_scored is None else is_scored
    scored_index, tests = np.cumsum(is_scored) - 1, {ALL: (np.arange(len(rows)), train)}
    for test, indices, own_train in _list_subsets(root.rows, train):
        if is_scored[indices].any():
            tests[f"{test} (category)" if test in tests else test] = indices, own_train

    def evaluate_test(test: str) -> tuple[np.ndarray, BlindEvaluation]:
        indices, own_train = tests[test]
        evaluation = BlindEvaluation(root.select(test, indices), own_train, train_name, is_scored[indices])
        return scored_index[indices[is_scored[indices]]], evaluation

    # Only large arrays keep NumPy and Arrow outside the interpreter's lock for long enough to gain from threads.
    with ThreadPoolExecutor(2 if len(rows) >= _MIN_THREADED_ROWS else 1) as pool:
        evaluations = dict(zip(tests, pool.map(evaluate_test, tests), strict=True))
    subsets = [evaluation for test, (_, evaluation) in evaluations.items() if test != ALL]
    for evaluation, p in zip(subsets, adjust_holm([subset.bias.p for subset in subsets]), strict=True):
        evaluation.set_p_value(p)
    return evaluations


def _list_subsets(rows: pa.Table, train: pa.Table | None) -> Iterator[tuple[str, np.ndarray, pa.Table | None]]:
    """Yield each subset's name, rows and training rows. A category that `train` lacks is cross-validated."""
    if "part" in rows.column_names and len(parts := group_rows(rows["part"])) > 1:
        yield from ((name, indices, train) for name, indices in parts.items())
    if len(categories := group_rows(rows["question_type"])) > MAX_CATEGORIES:
        raise DataError(
            f"the data has {len(categories):,} categories, and the limit is {MAX_CATEGORIES:,}; name another column "
            "with --map category=COLUMN, or none with --map category="
        )
    trained = {} if train is None else {name.casefold(): at for name, at in group_rows(train["question_type"]).items()}
    for name, indices in categories.items():
        yield name, indices, train.take(trained[name.casefold()]) if train and name.casefold() in trained else None
