"""Finds test answers that are the opposite of what training teaches. A blind score far below chance is a leak too."""

import numpy as np
import pyarrow as pa

from binvqa.columns import encode_column
from binvqa.datasets.dataset import YES_NO_OPTIONS, encode_answers
from binvqa.datasets.links import SENTENCE, add_sentences
from binvqa.evaluation.baselines import REGRESSION
from binvqa.evaluation.bias import BlindEvaluation
from binvqa.evaluation.statistics import Clusters, compare_paired
from binvqa.language.openings import compute_answer_shares

_MIN_DEFICIT, _LEVEL = 0.1, 0.001  # of accuracy below chance, and the significance level of that deficit


def _is_far_below_chance(choices: np.ndarray, labels: np.ndarray, weights: np.ndarray, clusters: Clusters) -> bool:
    """Chance is what these `choices` would score against shuffled `labels`, on the rows that have `weights`."""
    if not weights.any():
        return False
    shares = np.bincount(labels[weights], minlength=len(YES_NO_OPTIONS)) / weights.sum()
    scores = [values[None] * weights for values in (choices == labels, shares[choices])]
    difference = compare_paired(scores[0], scores[1], weights.astype(float), clusters)
    return difference.mean <= -_MIN_DEFICIT and difference.p < _LEVEL


def find_inversions(evaluation: BlindEvaluation, train: pa.Table | None) -> list[str]:
    """Describe each sign of inverted answers in the rows of `evaluation`, whose training set is `train`."""
    scorer, name, found = evaluation.scorer, evaluation.train_name, []
    labels, is_labelled = scorer.truth.labels, scorer.truth.labels >= 0
    if train is not None:
        sentences = [*scorer.links.rows[SENTENCE].chunks, *add_sentences(train)[SENTENCE].chunks]
        codes, distinct = encode_column(pa.chunked_array(sentences))
        shape = len(distinct), len(YES_NO_OPTIONS)
        shares = compute_answer_shares(codes[len(labels) :], encode_answers(train["answer"]), shape)[
            codes[: len(labels)]
        ]
        choices, is_known = shares.argmax(1), is_labelled & (shares.max(1) > shares.min(1))
        if _is_far_below_chance(choices, labels, is_known, scorer.clusters):
            found.append(
                f"Leak: {is_known.sum():,} of the {len(labels):,} questions are also in {name}, mostly with the "
                f'opposite answer, so "the opposite of {name}" scores {100 * (choices != labels)[is_known].mean():.1f} '
                "on them without any image. A model that learns their words scores far below chance."
            )
    choices = evaluation.outcomes[REGRESSION].choices[0]
    if not found and _is_far_below_chance(choices, labels, is_labelled, scorer.clusters):
        origin = name if train is not None else "the other folds"
        found.append(
            f"Leak: {REGRESSION} scores {evaluation.scores[REGRESSION]:.1f}, which is far below chance. The answers "
            f"tend to be the opposite of those in {origin}, so inverting a blind model beats chance."
        )
    return found
