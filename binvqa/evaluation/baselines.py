"""The one set of blind baselines. No row is answered by a baseline that was fitted to it, or to a row linked to it."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from binvqa.datasets.dataset import NO_OPTION, YES_NO_OPTIONS, encode_answers
from binvqa.datasets.links import SENTENCE, Components, Links
from binvqa.datasets.splitter import Split, Splitter, find_families
from binvqa.evaluation.regression import RegressionClassifier, Sample, build_ngram_features
from binvqa.language.openings import OPENING_WORDS, compute_answer_shares, extend_opening, find_openings

BASELINES = PRIOR, NGRAM, REGRESSION = "prior", "ngram", "blind-regression"
CROSS_VALIDATED = "cross-validated"
# How the folds fall moves a small set's score by a point or more, so several rounds of folds are averaged.
MAX_ROUNDS, _ROUND_BUDGET_ROWS = 3, 9000
MAX_SELECTION_ROWS = 20_000  # the best penalty hardly depends on the number of rows, so a sample chooses it
_SELECTION_SHARE = 0.25  # of a training set's families, on which the regression's penalty is chosen


class BlindProbabilities(NamedTuple):
    by_baseline: dict[str, np.ndarray]  # [rows, options]; a cross-validated prior is left to the scorer
    families: Components | None  # what the folds keep together; None if there was a training set


def predict_blind(
    links: Links, train: pa.Table | None, options: tuple[str, ...] = YES_NO_OPTIONS
) -> BlindProbabilities:
    """Answer the rows of `links` with baselines fitted to `train`, or by cross-validation if that is None."""
    train_links = links if train is None else Links(train)
    splitter = Splitter.for_folds(train_links, families := find_families(train_links))
    # In an order that follows from their content, so that nothing depends on where the rows came from.
    order = np.argsort(train_links.row_hashes)
    splitter, labels = splitter.select(order), encode_answers(train_links.rows["answer"], options)[order]
    sentences, row_count = train_links.rows[SENTENCE].take(order), len(links.rows)
    word_counts, round_count = {NGRAM: extend_opening(OPENING_WORDS, sentences)}, 1
    if train is None:
        round_count = min(MAX_ROUNDS, max(1, _ROUND_BUDGET_ROWS // row_count))
        splits, targets = [fold for seed in range(round_count) for fold in splitter.split(labels, seed)], order
    else:
        sentences = pa.chunked_array([*sentences.chunks, *links.rows[SENTENCE].chunks])
        is_test = np.arange(len(sentences)) >= len(train)
        splits, targets = [Split(~is_test, is_test)], np.arange(len(sentences)) - len(train)
        labels, word_counts[PRIOR] = np.append(labels, np.full(row_count, NO_OPTION)), 0
    encoded = sentences.combine_chunks().dictionary_encode()
    distinct, sentence = pa.chunked_array([encoded.dictionary]), encoded.indices.to_numpy()
    features = build_ngram_features(distinct, np.bincount(sentence))
    openings = {name: find_openings(distinct, word_count)[0][sentence] for name, word_count in word_counts.items()}
    totals = {name: np.zeros((row_count, len(options))) for name in (*openings, REGRESSION)}
    for split in splits:
        fitted, tested = np.flatnonzero(split.train & (labels >= 0)), np.flatnonzero(split.test)
        for name, codes in openings.items():
            shares = compute_answer_shares(codes[fitted], labels[fitted], (codes.max() + 1, len(options)))
            totals[name][targets[tested]] += shares[codes[tested]]
        fraction = min(1, MAX_SELECTION_ROWS / max(1, len(fitted)))
        inner = splitter.select(fitted).hold_out(_SELECTION_SHARE * fraction, fraction)
        row_sets = fitted, fitted[inner.train], fitted[inner.test]
        samples = (Sample.from_rows(features, sentence[rows], labels[rows], len(options)) for rows in row_sets)
        regression = RegressionClassifier().fit(*samples)
        totals[REGRESSION][targets[tested]] += regression.predict_proba(features[sentence[tested]])
    probabilities = {name: total / round_count for name, total in totals.items()}
    return BlindProbabilities(probabilities, families if train is None else None)


def convert_to_predictions(probabilities: np.ndarray, options: tuple[str, ...] = YES_NO_OPTIONS) -> pa.Table:
    """Return the likeliest of `options` for each row of `probabilities`. A tie goes to the first."""
    choices = probabilities.round(9).argmax(1)
    return pa.table({"answer": pa.array(options).take(choices), "probability": probabilities.max(1)})
