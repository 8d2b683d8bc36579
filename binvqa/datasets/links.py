"""Finds the rows that are not independent of each other. The splitter and the intervals both rely on this.

A link key has a code for each row. Rows with the same code are linked, and NO_LINK links a row to nothing.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse, special
from scipy.sparse.csgraph import connected_components

from binvqa.columns import encode_column, hash_int64, hash_texts, rank_within
from binvqa.language.text import words

NO_LINK = -1
SENTENCE = "sentence"  # the column of questions without case and punctuation
# The kinds of link, as reports name what they keep together.
GROUP, REPEAT, DIRECTORY, IMAGE = "each group", "repeated rows", "each directory", "each image's rows"
PAIR, RARE_TEXT = "opposite pairs", "each rare question's rows"
# A question is rare up to this many rows. Its rows may be copies or opposites, so they stay together. Language bias
# lies in the frequent questions, which must be spread over the folds. Without images, copies cannot be recognised
# otherwise, so the limit is higher.
RARE_ROW_COUNT, RARE_ROW_COUNT_WITHOUT_IMAGES = 4, 8
MAX_COMPONENT_SHARE = 0.8  # of the rows; a larger component would leave nothing to hold out
MAX_CHAIN_SHARE = 0.1  # of the rows, for a component that only a chain of links holds together
_SMALL_COMPONENT = 8  # rows; never too long a chain
_PAIRING_LEVEL = 0.01  # significance level of the test for undeclared opposite pairs


def add_sentences(rows: pa.Table) -> pa.Table:
    """Append the SENTENCE column to `rows`, unless it is there."""
    if SENTENCE in rows.column_names:
        return rows
    codes, questions = encode_column(rows["question"])
    sentences = pa.array([" ".join(words(question)) for question in questions], pa.string())
    return rows.append_column(SENTENCE, sentences.take(codes))


def combine_keys(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return dense codes for the distinct pairs of two non-negative keys."""
    return np.unique(first.astype(np.int64) * (int(second.max(initial=0)) + 1) + second, return_inverse=True)[1]


def _drop_unique(key: np.ndarray) -> np.ndarray:
    """Replace each code that only one row has with NO_LINK."""
    return np.where(np.bincount(key + 1)[key + 1] > 1, key, NO_LINK)


class Components(NamedTuple):
    """A partition of the rows into sets that stay together."""

    codes: np.ndarray  # [rows], dense
    kept: tuple[str, ...] = ()  # the names of the links that no set cuts
    cut: tuple[str, ...] = ()  # the names of those that would have made a set too large

    def merge(self, name: str, key: np.ndarray, max_chain_share: float) -> "Components":
        """Merge the sets that the link `key` joins, except where the merged set would be too large."""
        linked = np.flatnonzero(key != NO_LINK)
        if not len(linked):
            return self
        set_count, row_count = self.codes.max() + 1, len(self.codes)
        node_count = set_count + key.max() + 1  # a bipartite graph of sets and codes
        edges = np.ones(len(linked), bool), (self.codes[linked], set_count + key[linked])
        labels = connected_components(sparse.coo_array(edges, (node_count, node_count)), directed=False)[1]
        largest_node = np.zeros(node_count, np.int64)
        np.maximum.at(largest_node, labels, np.concatenate([np.bincount(self.codes), np.bincount(key[linked])]))
        merged = labels[self.codes]
        chain_limit = np.maximum(2 * largest_node[merged], max(_SMALL_COMPONENT, max_chain_share * row_count))
        is_accepted = np.bincount(merged)[merged] <= np.minimum(chain_limit, MAX_COMPONENT_SHARE * row_count)
        codes = np.unique(np.where(is_accepted, merged, node_count + self.codes), return_inverse=True)[1]
        if combine_keys(codes[linked], key[linked]).max() + 1 > len(np.unique(key[linked])):
            return Components(codes, self.kept, (*self.cut, name))
        return Components(codes, (*self.kept, name), self.cut)


class Links:
    """The link keys of `rows`, which has a reader's columns. No key depends on the order of the rows."""

    def __init__(self, rows: pa.Table) -> None:
        self.rows = add_sentences(rows)
        self.sentence, self.sentences = encode_column(self.rows[SENTENCE])
        self.has_image = rows["given_image"].cast(pa.string()).to_numpy() != ""
        self.image_codes = np.unique(rows["image_id"].to_numpy(), return_inverse=True)[1]
        self.group_codes = np.unique(rows["group_id"].to_numpy(), return_inverse=True)[1]
        self.copy_codes = combine_keys(self.sentence, self.image_codes)
        limit = np.where(self.has_image, RARE_ROW_COUNT, RARE_ROW_COUNT_WITHOUT_IMAGES)
        self.is_rare = np.bincount(self.sentence)[self.sentence] <= limit

    @cached_property
    def answer_signs(self) -> np.ndarray:
        """[rows]: 1 for yes, -1 for no, and 0 for any other answer."""
        if "answer" not in self.rows.column_names:
            return np.zeros(len(self.rows), np.int64)
        codes, answers = encode_column(self.rows["answer"])
        return np.array([{"yes": 1, "no": -1}.get(answer, 0) for answer in answers], np.int64)[codes]

    @cached_property
    def copy_index(self) -> np.ndarray:
        """[rows]: counts from 0 through the rows that have one question and one image."""
        return rank_within(self.copy_codes, np.lexsort((self.rows["question_id"].to_numpy(), self.answer_signs)))

    @cached_property
    def row_hashes(self) -> np.ndarray:
        """[rows]: a hash of the content, so that a subset is split as it would be in a file of its own."""
        content = hash_int64(hash_texts(self.sentences)[self.sentence]) ^ self.rows["image_id"].to_numpy().view("u8")
        return hash_int64(hash_int64(content) + self.copy_index.astype(np.uint64))

    @cached_property
    def declared(self) -> dict[str, np.ndarray]:
        """The links that the data states, in order of priority."""
        keys = {GROUP: self.group_codes, REPEAT: np.where(self.has_image | self.is_rare, self.copy_codes, NO_LINK)}
        if "directory" in self.rows.column_names:
            codes = encode_column(self.rows["directory"])[0]
            keys[DIRECTORY] = np.where(self.rows["directory"].to_numpy() == "", NO_LINK, codes)
        keys[IMAGE] = np.where(self.has_image, self.image_codes, NO_LINK)
        return {name: _drop_unique(key) for name, key in keys.items()}

    @cached_property
    def rare_texts(self) -> np.ndarray:
        return _drop_unique(np.where(self.is_rare, self.sentence, NO_LINK))

    @cached_property
    def ungrouped_rare_texts(self) -> np.ndarray:
        """Like rare_texts, without the rows whose group repeats their question: the data has declared their pairs."""
        cell = combine_keys(self.group_codes, self.sentence)
        return _drop_unique(np.where(np.bincount(cell)[cell] == 1, self.rare_texts, NO_LINK))

    @cached_property
    def inferred_pairs(self) -> np.ndarray:
        """Links each yes with a no to the same question, if the data was evidently built in undeclared pairs.

        Linking every question whose answers happen to tie would remove only the rows that a blind model gets wrong,
        and so invent bias. The links are therefore made only if there are far more ties than chance allows.
        """
        signs, key = self.answer_signs, np.full(len(self.sentence), NO_LINK)
        cell = combine_keys(self.group_codes, self.sentence)
        is_free = (np.abs(np.bincount(cell, signs)) == np.bincount(cell))[cell]  # not opposed within its own group
        is_free &= ~self.has_image | (self.copy_index == 0)
        for stratum in (is_free & self.is_rare, is_free & ~self.is_rare):
            counts, leads = (np.bincount(self.sentence, values) for values in (stratum, stratum * signs))
            if _has_excess_ties(counts, leads):
                paired = np.flatnonzero(stratum & (leads[self.sentence] == 0))
                side = 2 * self.sentence[paired] + (signs[paired] > 0)
                rank = rank_within(side, np.argsort(self.row_hashes[paired]))
                key[paired] = key.max() + 1 + combine_keys(self.sentence[paired], rank)
        return key

    def find_components(self, names: tuple[str, ...], max_chain_share: float) -> Components:
        """Merge the rows along those declared links whose `names` are given."""
        components = Components(np.arange(len(self.sentence)))
        for name, key in self.declared.items():
            if name in names:
                components = components.merge(name, key, max_chain_share)
        return components


def _has_excess_ties(counts: np.ndarray, leads: np.ndarray) -> bool:
    """Test whether too many questions tie. A question has `counts` rows, and `leads` more yeses than noes."""
    is_even = (counts > 0) & (counts % 2 == 0)
    halves, leads = counts[is_even] / 2, np.abs(leads[is_even])
    if not (tie_count := int((leads == 0).sum())):
        return False
    tie_chance = np.exp(special.gammaln(2 * halves + 1) - 2 * special.gammaln(halves + 1) - 2 * halves * np.log(2))
    # The second test considers only near ties, so that biased questions beside the pairs do not dilute it.
    near_tie_chance = ((halves + 1) / (3 * halves + 1))[leads <= 2]
    p_values = [special.bdtrc(tie_count - 1, len(chance), chance.mean()) for chance in (tie_chance, near_tie_chance)]
    return bool(min(p_values) < _PAIRING_LEVEL)
