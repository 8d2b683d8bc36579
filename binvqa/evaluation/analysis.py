"""Section 5.4: how often tuples and alignments are right, and what their errors cost."""

import numpy as np
import pyarrow as pa

from binvqa.columns import numbers
from binvqa.datasets.corrections import UNCORRECTED
from binvqa.evaluation.accuracy import score_answers
from binvqa.language.forms import head_noun
from binvqa.runs.record import Analysis


def _agree(found: dict[str, str], known: dict[str, str]) -> bool:
    """The same head nouns, and relations that share a word or are both empty."""
    relations = [set(side["relation"].split()) or {""} for side in (found, known)]
    nouns = all(head_noun(found[slot]) == head_noun(known[slot]) for slot in ("primary", "secondary"))
    return nouns and bool(relations[0] & relations[1])


def analyse(
    train: str, test: str, rows: pa.Table, scores: np.ndarray, known: pa.Table, answers: list[pa.ChunkedArray]
) -> Analysis:
    """`rows` and `scores` [seeds, rows] are automatic; `known` are the corrected rows, with each seed's `answers`."""
    position = np.searchsorted(numbers(rows, "question_id"), numbers(known, "question_id"))
    rows, slots = rows.take(position), ["primary", "relation", "secondary"]
    right = np.array(list(map(_agree, rows.select(slots).to_pylist(), known.select(slots).to_pylist())))
    found = np.array([numbers(rows, f"{slot}_object") for slot in slots[::2]])
    truth = np.array([numbers(known, f"{slot}_correction") for slot in slots[::2]])
    aligned = (found == truth)[(truth != UNCORRECTED) & right]
    shares = right, aligned, scores[:, position], score_answers(known, answers)
    tuples, objects, automatic, corrected = (round(100 * float(s.mean()), 4) if s.size else 0.0 for s in shares)
    return Analysis(train, test, len(known), tuples, objects if aligned.size else None, automatic, corrected)
