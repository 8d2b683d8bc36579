"""`binvqa audit`: how balanced a yes/no set is (section 3.2), and where its language bias lies (appendix A)."""

import msgspec
import numpy as np
import pyarrow as pa

from binvqa.datasets.dataset import ColumnMap, Dataset, InputCount
from binvqa.datasets.description import Part
from binvqa.datasets.leakage import find_overlaps
from binvqa.datasets.links import SENTENCE
from binvqa.datasets.pairs import Pairing, find_pairing
from binvqa.datasets.readers.registry import check_column_map
from binvqa.evaluation.baselines import NGRAM, PRIOR, REGRESSION
from binvqa.evaluation.bias import BlindEvaluation, evaluate_blind
from binvqa.evaluation.inversion import find_inversions
from binvqa.evaluation.result_files.truth import load_dataset
from binvqa.evaluation.verdict import describe_baselines, describe_bias
from binvqa.evaluation.worklist import WorklistItem, find_pending_rows, rank_worklist
from binvqa.language.forms import is_negated
from binvqa.language.openings import OPENING_WORDS, extend_opening, find_openings
from binvqa.progress import say
from binvqa.runs.record import Bias
from binvqa.storage import Location

OPENING_COUNT, MIN_OPENING_QUESTIONS = 15, 5
MIN_DISSENT_SHARE = 0.05  # real voters disagree about a far larger share of the complements
BASELINE_LABELS = {PRIOR: "prior", NGRAM: "first four words", REGRESSION: "logistic regression"}


class Opening(msgspec.Struct):
    opening: str
    questions: int
    answer: str
    accuracy: float  # of always giving that answer


class Audit(msgspec.Struct):
    """Shares are percentages of the part's yes/no questions."""

    part: str
    generated: bool
    metric: str
    questions: int
    yes_share: float
    negated_share: float
    pairs: int
    true_pairs: int
    unchecked_pairs: int  # opposite by their labels, but nobody voted on the complement
    without_complement_share: float
    in_failed_pair_share: float
    unbalanced_share: float  # without another scene that has the opposite answer to the same question
    blind: dict[str, float]
    blind_trained_on: str
    bias: list[Bias]
    verdict: list[str]
    leaks: list[str]
    input: dict[str, InputCount]  # by file
    openings: list[Opening]
    worklist: list[WorklistItem]
    failed_complements: list[int]  # the ids of those whose answer is not the opposite of their original's


def audit_data(data: Location, skip_bad_rows: bool, column_map: ColumnMap | None = None) -> list[Audit]:
    """Audit each part of the data set at `data`."""
    dataset, _, root, _ = load_dataset(data, column_map or {}, skip_bad_rows)
    check_column_map([file.table for file in dataset.files if file.table], column_map or {})
    for note in dataset.notes:
        say(note)
    pending, overlaps = find_pending_rows(dataset.parts), find_overlaps(dataset)
    return [
        _audit_part(dataset, part, pending[part], [overlap.message for overlap in overlaps[str(part)]], root)
        for part in dataset.parts
    ]


def _compute_percentage(values: np.ndarray | float) -> float:
    return round(100 * float(np.mean(values)), 2)


def _audit_part(dataset: Dataset, part: Part, is_pending: np.ndarray, overlaps: list[str], root: str) -> Audit:
    rows, train_part = dataset.parts[part], dataset.get_training_part(part)
    train = dataset.parts[train_part] if train_part else None
    evaluations = [evaluation for _, evaluation in evaluate_blind(rows, train, str(train_part)).values()]
    overall, biases = evaluations[0], [evaluation.bias for evaluation in evaluations]
    cell, is_pair, is_opposite, lacks_opposite = pairing = find_pairing(overall.scorer.rows)
    is_failed, unchecked_count = (is_pair & ~is_opposite)[cell], _count_unchecked(part, rows, pairing)
    scored = {part: set(rows["question_id"].to_pylist())}
    questions = rows["question"].value_counts()
    negated_count = sum(item["counts"] for item in questions.to_pylist() if is_negated(item["values"]))
    return Audit(
        part=str(part),
        generated=dataset.description.generated,
        metric=overall.scorer.accuracy_metric,
        questions=len(rows),
        yes_share=_compute_percentage(rows["answer"].to_numpy() == "yes"),
        negated_share=_compute_percentage(negated_count / len(rows)),
        pairs=int(is_pair.sum()),
        true_pairs=int(is_opposite.sum()) - unchecked_count,
        unchecked_pairs=unchecked_count,
        without_complement_share=_compute_percentage(~is_pair[cell]),
        in_failed_pair_share=_compute_percentage(is_failed),
        unbalanced_share=_compute_percentage(lacks_opposite),
        blind={label: round(overall.scores[name], 2) for name, label in BASELINE_LABELS.items()},
        blind_trained_on=str(train_part) if train_part else "other rows of this part, in five folds",
        bias=biases,
        verdict=[*describe_bias(biases, overall.scorer.accuracy_metric), describe_baselines(overall, train)],
        leaks=[*overlaps, *find_inversions(overall, train)],
        input={root + file.path: file.count_rows(scored) for file in dataset.files if part in file.parts},
        openings=_find_biased_openings(overall),
        worklist=rank_worklist(rows, is_pending, overall.probabilities[REGRESSION]),
        failed_complements=rows["given_id"].filter(rows["complement"].to_numpy() & is_failed).to_pylist(),
    )


def _count_unchecked(part: Part, rows: pa.Table, pairing: Pairing) -> int:
    """Count the opposite pairs whose complement nobody voted on. The editor's exports say which; else it is inferred.

    VQA's training complements repeat the answer that was intended, and so may any that show no sign of a vote.
    """
    is_paired = rows["complement"].to_numpy() & pairing.is_pair[pairing.cell]
    is_opposite = pairing.is_opposite[pairing.cell]
    voted = rows["voted"] if "voted" in rows.column_names else pa.chunked_array([pa.nulls(len(rows), pa.bool_())])
    stated_count = int((is_paired & is_opposite & ~voted.fill_null(True).to_numpy()).sum())
    unstated = np.flatnonzero(is_paired & voted.is_null().to_numpy())
    votes = rows["answers"].take(unstated).to_pylist()
    has_dissent = np.array([len(set(given)) > 1 for given in votes], bool)
    was_voted_on = part.split != "train" and (any(len(given) > 1 for given in votes) or not is_opposite[unstated].all())
    if was_voted_on or has_dissent.sum() > MIN_DISSENT_SHARE * len(votes):
        return stated_count
    return stated_count + int((is_opposite[unstated] & ~has_dissent).sum())


def _find_biased_openings(evaluation: BlindEvaluation) -> list[Opening]:
    """Rank them by their distance from a fair coin in standard deviations, so that rare openings do not lead."""
    scorer = evaluation.scorer
    sentences = scorer.rows[SENTENCE]
    codes, openings = find_openings(sentences, extend_opening(OPENING_WORDS, sentences))
    counts, leads = np.bincount(codes), np.bincount(codes, scorer.links.answer_signs)
    totals = {answer: np.bincount(codes, scorer.find_best_constant([answer])[1].scores[0]) for answer in ("yes", "no")}
    candidates = np.flatnonzero((counts >= MIN_OPENING_QUESTIONS) & (leads != 0)).tolist()
    ranked = sorted(candidates, key=lambda code: (-abs(leads[code]) / counts[code] ** 0.5, openings[code]))
    answers = {code: "yes" if leads[code] > 0 else "no" for code in ranked[:OPENING_COUNT]}
    return [
        Opening(openings[code], int(counts[code]), answer, _compute_percentage(totals[answer][code] / counts[code]))
        for code, answer in answers.items()
    ]
