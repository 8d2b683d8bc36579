"""The VQA metric, and exact match for annotations that have only a majority answer."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from binvqa.columns import encode_column
from binvqa.evaluation.metrics import EXACT, VQA
from binvqa.evaluation.normalise import normalise, trim

VOTES_FOR_FULL_MARKS = 4  # three must remain when one is left out


def vqa_accuracy(answer: str, given: list[str]) -> float:
    """The mean, over the ways of leaving one given answer out, of min(1, matches / 3)."""
    answer, spellings = trim(answer), {text: trim(text) for text in set(given)}
    first = spellings[given[0]]
    # The script normalises only if the voters differ. Official files have no "Yes": it is read as "yes" would be.
    if len(set(spellings.values())) > 1 or (first.lower() in ("yes", "no") and not first.islower()):
        answer, spellings = normalise(answer), {text: normalise(trimmed) for text, trimmed in spellings.items()}
    matches, voters = sum(given.count(text) for text, read in spellings.items() if read == answer), len(given)
    if voters == 1:
        return float(matches)
    return (matches * min(1, (matches - 1) / 3) + (voters - matches) * min(1, matches / 3)) / voters


def accuracy(answer: str, given: list[str], majority: str) -> float:
    return vqa_accuracy(answer, given) if given else float(trim(answer).lower() == trim(majority).lower())


def get_accuracy_metric(labels: pa.Table) -> str:
    return VQA if pc.max(pc.list_value_length(labels["answers"])).as_py() else EXACT


def score_answers(labels: pa.Table, predictions: list[pa.ChunkedArray]) -> np.ndarray:
    """Return [predictions, rows], from 0 to 1. A null answer scores 0.

    A row of `labels` with too few votes for full marks, such as one from the editor, is scored by its majority.
    """
    answer_codes, answers = encode_column(pa.chunked_array([c for column in predictions for c in column.chunks]))
    label_codes, majorities = encode_column(labels["answer"])
    has_votes = pc.list_value_length(labels["answers"]).to_numpy() >= VOTES_FOR_FULL_MARKS
    # Rows without votes that have one majority are alike, and each distinct answer to a distinct row is scored once.
    row_codes = np.where(has_votes, len(majorities) + np.cumsum(has_votes) - 1, label_codes)
    votes, stride = labels["answers"].filter(has_votes).to_pylist(), len(majorities) + int(has_votes.sum())
    codes, distinct = encode_column(
        pa.chunked_array([(answer_codes.reshape(-1, len(labels)) * stride + row_codes).ravel()])
    )

    def score_answer(answer: int, row: int) -> float:
        if answers[answer] is None:
            return 0.0
        if row < len(majorities):
            return accuracy(answers[answer], [], majorities[row])
        return vqa_accuracy(answers[answer], votes[row - len(majorities)])

    return np.array([score_answer(*divmod(code, stride)) for code in distinct])[codes].reshape(-1, len(labels))
