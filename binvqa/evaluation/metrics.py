"""The one registry of metrics. Each is a ratio of two sums over rows, which is all that the statistics need."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from binvqa.columns import encode_column
from binvqa.datasets.dataset import GROUPING_PREFIX, NO_OPTION, YES_NO_OPTIONS, encode_answers
from binvqa.datasets.pairs import find_opposite_pairs

VQA, EXACT, PAIRS, GROUPS = "vqa_accuracy", "exact_match", "pair_accuracy", "group_accuracy"
YES_SHARE, UNREADABLE = "yes_share", "unreadable"
_NO_GROUP = -1


class Outcomes(NamedTuple):
    """One system's answers to some rows. Each array is [seeds, rows]."""

    choices: np.ndarray  # the index of the option that it chose, or NO_OPTION
    is_correct: np.ndarray  # by the majority answer
    scores: np.ndarray  # from 0 to 1, by the data's own accuracy metric

    def select(self, indices: np.ndarray) -> "Outcomes":
        return Outcomes(*(values[:, indices] for values in self))


class Truth:
    """What metrics need to know about `rows`. `groupings` has each row's set, and the size of that set in the data."""

    def __init__(self, rows: pa.Table, groupings: dict[str, np.ndarray] | None = None) -> None:
        self.rows, self.labels = rows, encode_answers(rows["answer"])
        self.groupings = _encode_groupings(rows) if groupings is None else groupings  # by metric: [2, rows]

    def select(self, indices: np.ndarray) -> "Truth":
        return Truth(self.rows.take(indices), {name: sets[:, indices] for name, sets in self.groupings.items()})

    @cached_property
    def pairs(self) -> np.ndarray:
        return find_opposite_pairs(self.rows)


def _encode_groupings(rows: pa.Table) -> dict[str, np.ndarray]:
    keys = {GROUPS: (rows["group_id"], rows["grouped"].to_numpy())}
    keys |= {
        name: (rows[name], rows[name].to_numpy() != "")
        for name in rows.column_names
        if name.startswith(GROUPING_PREFIX)
    }
    groupings = {}
    for name, (column, is_member) in keys.items():
        codes = encode_column(column)[0]
        groupings[name] = np.array([np.where(is_member, codes, _NO_GROUP), np.bincount(codes)[codes]])
    return groupings


class Ratio(NamedTuple):
    numerators: np.ndarray  # [seeds, rows]
    denominators: np.ndarray  # [rows], or [seeds, rows] if it depends on the answers
    item_count: int  # of the questions, pairs or groups


def _average_rows(values: np.ndarray) -> Ratio:
    return Ratio(values, np.ones(values.shape[1]), values.shape[1])


def _average_sets(representatives: np.ndarray, is_correct: np.ndarray, row_count: int) -> Ratio | None:
    """A pair or a group is counted at one of its rows, which `representatives` gives."""
    numerators, denominators = np.zeros((len(is_correct), row_count)), np.zeros(row_count)
    numerators[:, representatives], denominators[representatives] = is_correct, 1
    return Ratio(numerators, denominators, len(representatives)) if len(representatives) else None


def _compute_pair_accuracy(truth: Truth, outcomes: Outcomes) -> Ratio | None:
    return _average_sets(truth.pairs[:, 0], np.all(outcomes.is_correct[:, truth.pairs], axis=-1), len(truth.labels))


def _compute_group_accuracy(grouping: str, truth: Truth, outcomes: Outcomes) -> Ratio | None:
    """Only the sets count that have all their rows here."""
    codes, full_sizes = truth.groupings.get(grouping, np.empty((2, 0), int))
    members = np.flatnonzero((codes != _NO_GROUP) & (np.bincount(codes + 1)[codes + 1] == full_sizes))
    members = members[np.lexsort((truth.rows["question_id"].to_numpy()[members], codes[members]))]
    if not len(members):
        return None
    starts = np.unique(codes[members], return_index=True)[1]
    is_correct = np.logical_and.reduceat(outcomes.is_correct[:, members], starts, axis=-1)
    return _average_sets(members[starts], is_correct, len(codes))


def _compute_retrieval(option: int, precision_weight: float, truth: Truth, outcomes: Outcomes) -> Ratio:
    """Precision, recall or F1 for `option`, as `precision_weight` is 1, 0 or one half."""
    is_chosen, is_true = outcomes.choices == option, truth.labels == option
    denominators = precision_weight * is_chosen + (1 - precision_weight) * is_true
    return Ratio(is_chosen & is_true, denominators, len(is_true))


class Metric(NamedTuple):
    label: str
    compute: Callable[[Truth, Outcomes], Ratio | None]  # None where the rows have nothing to measure
    is_ranked: bool = True  # whether more is better by itself; a constant answer has perfect recall


def get_retrieval_metrics(positive: str) -> dict[str, Metric]:
    """Return precision, recall and F1 for the answer `positive`, by name."""
    option, suffix, label = YES_NO_OPTIONS.index(positive), f"_{positive}", f" for {positive}"
    suffix, label = (suffix, label) if option else ("", "")
    return {
        f"{name.lower()}{suffix}": Metric(name + label, partial(_compute_retrieval, option, weight), name == "F1")
        for name, weight in (("Precision", 1), ("Recall", 0), ("F1", 0.5))
    }


METRICS = {
    VQA: Metric("VQA accuracy", lambda _, outcomes: _average_rows(outcomes.scores)),
    EXACT: Metric("Accuracy", lambda _, outcomes: _average_rows(outcomes.is_correct)),
    PAIRS: Metric("Pairs right", _compute_pair_accuracy),
    GROUPS: Metric("Groups right", partial(_compute_group_accuracy, GROUPS)),
    **{name: metric for positive in YES_NO_OPTIONS for name, metric in get_retrieval_metrics(positive).items()},
    YES_SHARE: Metric("Says yes", lambda _, outcomes: _average_rows(outcomes.choices == 0), False),
    UNREADABLE: Metric("Unreadable", lambda _, outcomes: _average_rows(outcomes.choices == NO_OPTION), False),
}


def compute_metric(name: str, truth: Truth, outcomes: Outcomes) -> Ratio | None:
    """Compute the metric `name` of the registry, or the group accuracy of the grouping `name`."""
    if name.startswith(GROUPING_PREFIX):
        return _compute_group_accuracy(name, truth, outcomes)
    return METRICS[name].compute(truth, outcomes)
