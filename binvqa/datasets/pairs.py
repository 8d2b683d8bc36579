"""Opposite pairs: which rows are in one, and which lack a scene that has the opposite answer."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from binvqa.columns import rank_within
from binvqa.datasets.links import Links, combine_keys


def find_opposite_pairs(rows: pa.Table) -> np.ndarray:
    """Return [pairs, 2] indices: in each group of `rows`, a yes with a no (section 5.3). A complement comes second."""
    pairs = _match_opposites(np.unique(rows["group_id"].to_numpy(), return_inverse=True)[1], rows)
    pairs = np.where(rows["complement"].to_numpy()[pairs[:, :1]], pairs[:, ::-1], pairs)
    return pairs[np.argsort(pairs[:, 1])]


def _match_opposites(codes: np.ndarray, rows: pa.Table) -> np.ndarray:
    """Match each yes with a no that has the same non-negative code in `codes`, using each row at most once."""
    answers, ids = rows["answer"].to_numpy(), rows["question_id"].to_numpy()
    sides = [np.flatnonzero((answers == answer) & (codes >= 0)) for answer in ("yes", "no")]
    keys = [codes[side] * len(rows) + rank_within(codes[side], np.argsort(ids[side], kind="stable")) for side in sides]
    _, yes, no = np.intersect1d(keys[0], keys[1], return_indices=True)
    return np.column_stack([sides[0][yes], sides[1][no]])


class Pairing(NamedTuple):
    """Section 3.2. A cell is the rows of one group that ask the same question; with several rows, it is a pair."""

    cell: np.ndarray  # [rows]
    is_pair: np.ndarray  # [cells]
    is_opposite: np.ndarray  # [cells]: it has both a yes and a no
    lacks_opposite: np.ndarray  # [rows]


def find_pairing(rows: pa.Table) -> Pairing:
    """Where no id names a complement, a row outside any pair is matched with an opposite row by its words."""
    links, has_complements = Links(rows), rows["complement"].to_numpy().any()
    cell = links.group_codes if has_complements else combine_keys(links.group_codes, links.sentence)
    is_pair = np.bincount(cell) > 1
    is_opposite = (np.bincount(cell, links.answer_signs > 0) > 0) & (np.bincount(cell, links.answer_signs < 0) > 0)
    lacks_opposite = ~is_opposite[cell]
    if not has_complements:
        lacks_opposite[_match_opposites(np.where(is_pair[cell], -1, links.sentence), rows)] = False
    return Pairing(cell, is_pair, is_opposite, lacks_opposite)
