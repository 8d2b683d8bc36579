"""Mutual information between what questions say and what scenes show (section 4.2)."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from binvqa.columns import offsets_of

MIN_OCCURRENCES = 2
MAX_CELLS = 8_000_000  # terms × objects; beyond that, the commonest terms are kept


def mutual_information(
    terms: Sequence[Collection[str]], presence: np.ndarray | sparse.csr_array, signed: bool, cooccurrence: bool = False
) -> tuple[list[str], np.ndarray]:
    """The terms that occur twice, and [terms, objects] in nats, given each row's terms and [rows, objects] presence.

    The full 2 × 2 sum is also high for a term and an object that avoid each other; `signed` makes those negative.
    Probabilities are shares of the rows, or with `cooccurrence`, as in the authors' code, of all term-object pairs.
    """
    counts = Counter(term for row in terms for term in set(row) if term)
    commonest = sorted(counts, key=lambda term: (-counts[term], term))[: MAX_CELLS // max(1, presence.shape[1])]
    kept = sorted(term for term in commonest if counts[term] >= MIN_OCCURRENCES)
    index = {term: column for column, term in enumerate(kept)}
    columns = [sorted({index[term] for term in row if term in index}) for row in terms]
    flat = np.array([column for row in columns for column in row], np.int64)
    said = sparse.csr_array(
        (np.ones(len(flat)), flat, offsets_of([len(row) for row in columns])), (len(terms), len(kept))
    )

    both = (said.T @ sparse.csr_array(presence, dtype=np.float64)).toarray()
    if cooccurrence:
        total, term, shown = max(1, both.sum()), both.sum(1, keepdims=True), both.sum(0, keepdims=True)
    else:
        total, term, shown = max(1, len(terms)), said.sum(0)[:, None], presence.sum(0)[None, :]
    cells = (
        (both, term * shown),
        (term - both, term * (total - shown)),
        (shown - both, (total - term) * shown),
        (total - term - shown + both, (total - term) * (total - shown)),
    )
    information = sum(xlogy(count, count * total / np.maximum(margins, 1)) for count, margins in cells) / total
    if signed:
        information = information * np.sign(both * total - term * shown)
    return kept, np.asarray(information, np.float32)
