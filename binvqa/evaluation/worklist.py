"""The questions that still need a complement, the most biased first. `audit` lists them, and the editor serves them."""

import msgspec
import numpy as np
import pyarrow as pa

from binvqa.datasets.dataset import Dataset, encode_answers
from binvqa.datasets.description import Part
from binvqa.datasets.links import Links
from binvqa.datasets.pairs import find_pairing
from binvqa.evaluation.baselines import REGRESSION, predict_blind


class WorklistItem(msgspec.Struct):
    question_id: int | str
    image_id: int | str
    question: str
    answer: str
    bias: float  # the probability that a blind model, not trained on this scene, gives that answer


def find_pending_rows(parts: dict[Part, pa.Table]) -> dict[Part, np.ndarray]:
    """Return for each row of `parts` whether it lacks an opposite, and nobody has made a complement for it yet.

    Of a question that two sets have, the set with pairs knows whether it is done. The other lists it, because a model
    that was trained on pairs has little bias left to rank by.
    """
    pairings = {part: find_pairing(rows) for part, rows in parts.items()}
    ordered_parts = sorted(parts, key=lambda part: bool(pairings[part].is_pair.any()))
    keys, pending = {}, dict[tuple[object, ...], bool]()
    for part in ordered_parts:
        rows, pairing = parts[part], pairings[part]
        columns = (rows[column].to_pylist() for column in ("given_id", "given_image", "question"))
        keys[part] = [(part.split, *key) for key in zip(*columns, strict=True)]
        has_complement = np.isin(pairing.cell, pairing.cell[rows["complement"].to_numpy()])
        is_pending = pairing.lacks_opposite & ~has_complement & (encode_answers(rows["answer"]) >= 0)
        pending.update(zip(keys[part], is_pending.tolist(), strict=True))
    return {part: np.array([pending.pop(key, False) for key in keys[part]]) for part in ordered_parts}


def rank_worklist(rows: pa.Table, is_pending: np.ndarray, probabilities: np.ndarray) -> list[WorklistItem]:
    """List the pending `rows` by the probability of their answers, which `probabilities` gives as [rows, options]."""
    bias = probabilities[np.arange(len(rows)), encode_answers(rows["answer"])].round(4)
    indices = np.flatnonzero(is_pending)
    indices = indices[np.argsort(-bias[indices], kind="stable")]
    columns = rows.select(["given_id", "given_image", "question", "answer"]).take(indices).to_pydict()
    return list(map(WorklistItem, *columns.values(), bias[indices].tolist()))


def build_worklists(dataset: Dataset) -> dict[Part, list[WorklistItem]]:
    """Return each part's worklist as the audit of `dataset` gives it, without the rest of the audit."""
    worklists = {}
    for part, is_pending in find_pending_rows(dataset.parts).items():
        rows, train_part = dataset.parts[part], dataset.get_training_part(part)
        if is_pending.any():
            probabilities = predict_blind(Links(rows), dataset.parts[train_part] if train_part else None).by_baseline
            worklists[part] = rank_worklist(rows, is_pending, probabilities[REGRESSION])
    return worklists
