"""What the words alone suggest: logistic regression on a sentence's runs and pairs of words, and their vectors."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import sparse

from binvqa.datasets.splitter import Splitter
from binvqa.language.english import GRAMMATICAL_WORDS
from binvqa.language.lexicon import Lexicon
from binvqa.language.tags import without_tags
from binvqa.language.text import words
from binvqa.models.reasoner.tables import matrix, numbered

LONGEST = 3
PAIRED = 8  # the content words that are also taken in pairs
SCALES = np.linspace(0, 1.5, 31)  # of the log-odds; the one that suits the unseen folds best is taken
VECTOR_SCALE = 2.0
STRENGTH = 0.15  # the inverse of the penalty on the weights


def _grams(sentence: str) -> dict[str, float]:
    said = ["^", *words(sentence), "$"]
    runs = {" ".join(said[i : i + n]): 1.0 for n in range(1, LONGEST + 1) for i in range(len(said) - n + 1)}
    content = [word for word in said[1:-1] if word not in GRAMMATICAL_WORDS][:PAIRED]
    return runs | {f"{first} .. {second}": 0.7 for first, second in combinations(content, 2)}


def _features(sentences: Sequence[str], grams: list[str], lexicon: Lexicon) -> sparse.csr_matrix:
    """The sentences' grams, then the sums of their words' vectors, which also serve words that training lacks."""
    sentences = list(map(without_tags, sentences))
    lengths = np.array([len(words(sentence)) for sentence in sentences], np.float32)
    vectors = VECTOR_SCALE * np.sqrt(lengths)[:, None] * lexicon.average(sentences)
    return sparse.csr_matrix(sparse.hstack([matrix(list(map(_grams, sentences)), numbered(grams)), vectors]))


class Guess(NamedTuple):
    grams: list[str]
    weights: np.ndarray

    def __call__(self, sentences: Sequence[str], lexicon: Lexicon) -> np.ndarray:
        """The log-odds of yes."""
        return _features(sentences, self.grams, lexicon) @ self.weights


def fit_guess(
    sentences: Sequence[str], yes: np.ndarray, families: np.ndarray, lexicon: Lexicon
) -> tuple[Guess, np.ndarray]:
    """The guess, and each row's log-odds by a guess that never saw its family. Those show the network, on training
    and validation rows alike, how good the guess really is."""
    from sklearn.linear_model import LogisticRegression

    grams = sorted({gram for sentence in set(sentences) for gram in _grams(without_tags(sentence))})
    counts = _features(sentences, grams, lexicon)
    counts.indices, counts.indptr = counts.indices.astype(np.int32), counts.indptr.astype(np.int32)

    def fitted(chosen: np.ndarray) -> np.ndarray:
        if len(set(yes[chosen])) < 2:
            return np.zeros(counts.shape[1], np.float32)
        model = LogisticRegression(
            C=STRENGTH, fit_intercept=False, solver="liblinear", dual=True, random_state=0, tol=0.1
        )
        return model.fit(counts[chosen], yes[chosen]).coef_[0].astype(np.float32)

    odds = np.zeros(len(yes), np.float32)
    for train, test in Splitter(families).split(yes):
        odds[test] = counts[test] @ fitted(train)
    scale = np.float32(SCALES[np.logaddexp(0, np.outer(SCALES, np.where(yes, -odds, odds))).sum(1).argmin()])
    return Guess(grams, scale * fitted(np.ones(len(yes), bool))), scale * odds
