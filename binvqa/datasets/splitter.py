"""The one splitter, which makes test hold-outs, validation sets and cross-validation folds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from binvqa.columns import hash_int64
from binvqa.datasets.links import (
    DIRECTORY,
    GROUP,
    IMAGE,
    MAX_CHAIN_SHARE,
    MAX_COMPONENT_SHARE,
    NO_LINK,
    PAIR,
    RARE_TEXT,
    REPEAT,
    Components,
    Links,
)

FOLD_COUNT = 5
VALIDATION_SHARE, TEST_SHARE = 0.1, 0.2  # of the families
_DECLARED = (GROUP, REPEAT, DIRECTORY, IMAGE)


class Split(NamedTuple):
    """Two boolean masks. A row is in neither if it would leak into `test`, or if the training set is reduced."""

    train: np.ndarray
    test: np.ndarray


def find_families(links: Links) -> Components:
    """Return the sets of rows that no split may part."""
    families = links.find_components(_DECLARED, MAX_COMPONENT_SHARE)
    families = families.merge(PAIR, links.inferred_pairs, MAX_CHAIN_SHARE)
    return families.merge(RARE_TEXT, links.ungrouped_rare_texts, MAX_CHAIN_SHARE)


def name_components(codes: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """Return for each row the smallest of `ids` among the rows that share its code in `codes`."""
    smallest = np.full(codes.max(initial=0) + 1, ids.max(initial=0), ids.dtype)
    np.minimum.at(smallest, codes, ids)
    return smallest[codes]


def add_families(rows: pa.Table) -> tuple[pa.Table, tuple[str, ...]]:
    """Set the column family_id of `rows`. Also return the names of the links that the families had to cut."""
    families = find_families(Links(rows))
    rows = rows.drop_columns("family_id") if "family_id" in rows.column_names else rows
    return rows.append_column(
        "family_id", [name_components(families.codes, rows["question_id"].to_numpy())]
    ), families.cut


@dataclass(frozen=True)
class Splitter:
    """Splits rows so that no family is parted.

    `families` has an id for each row. `purged_links` are link keys that chain too many rows to be kept together. A
    training row that one of them links to a test row is dropped instead.
    """

    families: np.ndarray
    purged_links: tuple[np.ndarray, ...] = ()

    @classmethod
    def for_folds(cls, links: Links, families: Components) -> Self:
        return cls(name_components(families.codes, links.row_hashes), (links.inferred_pairs, links.rare_texts))

    @classmethod
    def for_test_set(cls, rows: pa.Table) -> Self:
        """Rare questions are not purged here, since a trained model would lose rows that it can learn from."""
        return cls(rows["family_id"].to_numpy(), (Links(rows).inferred_pairs,))

    def select(self, indices: np.ndarray) -> Self:
        """Return a splitter of the rows at `indices`."""
        return type(self)(self.families[indices], tuple(key[indices] for key in self.purged_links))

    def _exclude_linked_rows(self, test: np.ndarray) -> np.ndarray:
        train = ~test
        for key in self.purged_links:
            is_tested = np.bincount(key + 1, test) > 0
            train &= (key == NO_LINK) | ~is_tested[key + 1]
        return train

    def split(self, labels: np.ndarray, seed: int = 0) -> Iterator[Split]:
        """Yield folds with similar sizes and similar shares of the integer `labels`. Each `seed` gives others."""
        ids, family, sizes = np.unique(self.families, return_inverse=True, return_counts=True)
        order = np.lexsort((hash_int64(ids.astype(np.uint64) + np.uint64(seed)), np.bincount(family, labels), -sizes))
        fold = (np.argsort(order) % FOLD_COUNT)[family]
        for index in range(min(FOLD_COUNT, len(ids))):
            yield Split(self._exclude_linked_rows(fold == index), fold == index)

    def hold_out(self, share: float = VALIDATION_SHARE, train_fraction: float = 1.0) -> Split:
        """Hold out `share` of the families, and train on `train_fraction` of the others.

        Families are ranked by a hash of their id, so a smaller training set is part of a larger one, with the same
        held-out rows. A family that has most of the rows is never held out.
        """
        ids, family, sizes = np.unique(self.families, return_inverse=True, return_counts=True)
        rank = np.argsort(np.lexsort((hash_int64(ids), sizes > len(family) / 2)))[family]
        test_count = max(1, round(share * len(ids)))
        train_count = max(1, round(train_fraction * (len(ids) - test_count)))
        return Split(
            self._exclude_linked_rows(rank < test_count) & (rank < test_count + train_count), rank < test_count
        )
