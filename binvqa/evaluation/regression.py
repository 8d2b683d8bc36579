"""The strongest blind baseline: logistic regression on a question's 1-3-grams."""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import optimize, sparse

from binvqa.columns import encode_column

LONGEST_NGRAM = 3
PENALTIES = (100, 25, 6, 1.5, 0.4)  # on the squared weights, tried from the strongest until validation gets worse
_MAX_ITERATIONS, _TOLERANCE, _MAX_LOGIT = 60, 1e-4, 100


def tokenize_sentences(sentences: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Return the row and the code of each word of `sentences`, and the vocabulary."""
    split = pc.split_pattern(sentences, " ").combine_chunks()
    codes, vocabulary = encode_column(pa.chunked_array([split.flatten()]))
    return pc.list_parent_indices(split).to_numpy(), codes, vocabulary


def build_ngram_features(sentences: pa.ChunkedArray, row_counts: np.ndarray) -> sparse.csr_array:
    """Return [sentences, features] for distinct `sentences`, which have `row_counts` rows each.

    It marks the n-grams that some but not all rows share.

    N-grams that always occur together are one feature, scaled so that the penalty on it is the same. That makes the
    matrix of templated questions several times smaller.
    """
    owners, words, vocabulary = tokenize_sentences(sentences)
    rows, columns, grams, column_count = [], [], words, 0
    for length in range(1, LONGEST_NGRAM + 1):
        if length > 1:
            grams = pa.array(grams[:-1] * len(vocabulary) + words[length - 1 :]).dictionary_encode().indices.to_numpy()
            grams = grams.astype(np.int64)
        is_whole = owners[: len(grams)] == owners[length - 1 :]
        rows.append(owners[: len(grams)][is_whole])
        columns.append(column_count + grams[is_whole])
        column_count += grams.max(initial=0) + 1
    entries = np.ones(sum(map(len, rows)), bool), (np.concatenate(rows), np.concatenate(columns))
    matrix = sparse.coo_array(entries, (len(sentences), column_count)).tocsc().astype(np.float64)
    counts = matrix.T @ row_counts
    shared = np.flatnonzero((counts > 1) & (counts < row_counts.sum()))
    signatures = (matrix.T @ np.random.default_rng(0).random(len(sentences)))[shared]
    _, first, multiplicity = np.unique(signatures, return_index=True, return_counts=True)
    return sparse.csr_array(matrix[:, shared[first]] @ sparse.diags_array(np.sqrt(multiplicity)))


class Sample(NamedTuple):
    """Labelled rows, merged by sentence."""

    features: sparse.csr_array  # [sentences, features]
    counts: np.ndarray  # [options, sentences]: how many rows have each answer

    @classmethod
    def from_rows(cls, features: sparse.csr_array, codes: np.ndarray, labels: np.ndarray, option_count: int) -> Self:
        """Row i has the sentence `features[codes[i]]` and the option `labels[i]`."""
        distinct, inverse = np.unique(codes, return_inverse=True)
        counts = np.bincount(labels.astype(np.int64) * len(distinct) + inverse, minlength=option_count * len(distinct))
        return cls(features[distinct], counts.reshape(option_count, len(distinct)).astype(float))

    def compute_loss(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the summed cross-entropy under `weights`, and its gradient in the logits [sentences, options - 1]."""
        logits, totals = _compute_logits(self.features, weights), self.counts.sum(0)
        odds = np.exp(logits)
        normalizers = 1 + odds.sum(0)
        loss = totals @ np.log(normalizers) - np.vdot(self.counts[:-1], logits)
        return float(loss), (odds * (totals / normalizers) - self.counts[:-1]).T


def _compute_logits(features: sparse.csr_array, weights: np.ndarray) -> np.ndarray:
    """Return [options - 1, sentences]. The last option's logit is 0."""
    return np.minimum(features @ weights[:-1] + weights[-1], _MAX_LOGIT).T


def _fit_intercept(sample: Sample) -> np.ndarray:
    log_counts = np.log(sample.counts.sum(1) + 0.5)
    return np.vstack([np.zeros((sample.features.shape[1], len(log_counts) - 1)), log_counts[:-1] - log_counts[-1]])


def _fit_weights(sample: Sample, penalty: float, start: np.ndarray) -> np.ndarray:
    """Return the weights that minimise the loss on `sample` under `penalty`, starting from the weights `start`."""
    features, totals = sample.features, sample.counts.sum(0)
    penalties = np.append(np.full(features.shape[1], penalty), 1e-3)[:, None]
    # Each weight is scaled by its curvature, so that rare and common n-grams converge alike.
    entries = features.data**2 * np.repeat(totals, np.diff(features.indptr))
    squares = np.append(np.bincount(features.indices, entries, features.shape[1]), totals.sum())
    scale, transposed = 1 / np.sqrt(penalties + squares[:, None] / 5), features.T

    def compute_objective(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        weights = scaled.reshape(start.shape) * scale
        (loss, errors), gradient = sample.compute_loss(weights), penalties * weights
        loss += float(np.vdot(gradient, weights)) / 2
        gradient[:-1] += transposed @ errors
        gradient[-1] += errors.sum(0)
        return loss, (gradient * scale).ravel()

    options = {"maxiter": _MAX_ITERATIONS, "ftol": _TOLERANCE, "maxcor": 6}
    result = optimize.minimize(compute_objective, (start / scale).ravel(), jac=True, method="L-BFGS-B", options=options)
    return result.x.reshape(start.shape) * scale


class RegressionClassifier:
    """Multinomial logistic regression, whose penalty is chosen on held-out rows.

    It uses SciPy's optimiser, since importing scikit-learn would take half of the time of a typical comparison.
    """

    weights: np.ndarray  # [features + 1, options - 1]; the last row is the intercept

    def fit(self, sample: Sample, selection_train: Sample, selection_test: Sample) -> Self:
        """Fit to `sample`, with the penalty under which `selection_train` best predicts `selection_test`.

        If no penalty beats the intercept alone, the words are not used at all.
        """
        best_penalty, best_weights = None, _fit_intercept(selection_train)
        best_loss = selection_test.compute_loss(best_weights)[0]
        for penalty in PENALTIES:
            weights = _fit_weights(selection_train, penalty, best_weights)
            if (loss := selection_test.compute_loss(weights)[0]) >= best_loss:
                break
            best_penalty, best_weights, best_loss = penalty, weights, loss
        self.weights = _fit_weights(sample, best_penalty, best_weights) if best_penalty else _fit_intercept(sample)
        return self

    def predict_proba(self, features: sparse.csr_array) -> np.ndarray:
        """Return [sentences, options]."""
        odds = np.vstack([np.exp(_compute_logits(features, self.weights)), np.ones(features.shape[0])])
        return (odds / odds.sum(0)).T
