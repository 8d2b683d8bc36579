"""Simulated benchmarks with known properties, on which the statistics' error rates are measured."""

from typing import NamedTuple

import numpy as np

from binvqa.datasets.assembly import assemble_dataset
from binvqa.datasets.dataset import ReadOptions
from binvqa.datasets.problems import Problems
from binvqa.datasets.readers.registry import Contents, complete_tables
from binvqa.datasets.readers.table import Table
from binvqa.evaluation.bias import evaluate_blind
from binvqa.evaluation.metrics import EXACT, Outcomes
from binvqa.evaluation.predictions import System
from binvqa.evaluation.scorer import Scorer

PLANTED_ACCURACY = 0.7


class Design(NamedTuple):
    row_count: int
    accuracy: float  # of both simulated models
    image_size: int = 1  # rows about one image, whose answers and errors are correlated
    copies: int = 1  # of each row
    is_paired: bool = False  # each question comes with its opposite
    names_groups: bool = False  # whether a column declares the pairs
    names_images: bool = True
    yes_share: float = 0.5
    is_exactly_balanced: bool = False
    noun_count: int = 30  # a question has two nouns, or only one if there are 30
    category_count: int = 1


DESIGNS = {
    "25 rows": Design(25, 0.8),
    "50 rows, 97%": Design(50, 0.97),
    "100 rows, 99%": Design(100, 0.99),
    "exactly balanced": Design(200, 0.8, is_exactly_balanced=True),
    "imbalanced": Design(300, 0.9, yes_share=0.8),
    "clustered": Design(300, 0.8, image_size=6),
    "clustered, 97%": Design(600, 0.97, image_size=6),
    "ten large clusters": Design(200, 0.8, image_size=20),
    "repeated": Design(300, 0.8, copies=3, noun_count=40),
    "repeated, no images": Design(400, 0.9, copies=4, names_images=False, noun_count=200),
    "declared pairs": Design(200, 0.8, is_paired=True, names_groups=True),
    "undeclared pairs": Design(400, 0.9, is_paired=True),
    "pairs that chain images": Design(600, 0.8, image_size=4, is_paired=True, names_groups=True, noun_count=40),
    "ten categories": Design(1000, 0.9, category_count=10),
    "large": Design(5000, 0.99, noun_count=100),
    "large, clustered": Design(5000, 0.85, image_size=5),
    "large, imbalanced": Design(5000, 0.95, yes_share=0.35, noun_count=100),
}


def build_rows(columns):
    """Read a table of `columns` as a file's would be read."""
    complete_tables(tables := [Table.from_columns("simulated", columns.items(), range(len(columns["question"])))], {})
    (rows,) = assemble_dataset(Contents(tables), Problems(), ReadOptions()).parts.values()
    return rows


def draw_errors(design, rng, images, units):
    """Half of the errors befall a whole image, and the others one row with its copies."""
    rate = 1 - np.sqrt(design.accuracy)
    return (rng.random(images.max() + 1) < rate)[images] | (rng.random(units.max() + 1) < rate)[units]


def simulate_rows(design, rng, is_biased=False):
    """Return the rows as a reader gives them, and a function that draws one model's errors on them."""
    count = design.row_count // design.copies
    items = np.arange(count) // (2 if design.is_paired else 1)
    images = rng.permutation(count) // design.image_size
    nouns = rng.integers(design.noun_count, size=(2, count))[:, items]
    is_yes = np.where(rng.random(count) < 0.5, rng.random(count)[images], rng.random(count)) < design.yes_share
    if design.is_paired or design.is_exactly_balanced:
        is_yes = np.arange(count) % 2 == 0
    if is_biased:  # the first noun's parity gives the answer, with the planted accuracy
        is_yes = (nouns[0] % 2 == 0) == (rng.random(count) < PLANTED_ACCURACY)
    units = np.repeat(np.arange(count), design.copies)
    questions = [f"Is there a w{a}{f' near the v{b}' if design.noun_count > 30 else ''}?" for a, b in nouns.T]
    columns = {
        "question": [questions[unit] for unit in units],
        "answer": is_yes[units].tolist(),
        "id": list(range(len(units))),
        "category": (items[units] % design.category_count).tolist() if design.category_count > 1 else [""] * len(units),
    }
    columns |= {"image": images[units].tolist()} if design.names_images else {}
    columns |= {"group": items[units].tolist()} if design.names_groups else {}
    rows = build_rows(columns)
    order = rows["given_id"].to_numpy()
    return rows, lambda: draw_errors(design, rng, images[units], units)[order]


def measure_models(design, replicate_count, seed=0):
    """Return the share of intervals that cover the true accuracy, and the share of false differences."""
    rng, covered, different = np.random.default_rng(seed), [], []
    for replicate in range(replicate_count):
        if replicate % 20 == 0:
            rows, draw = simulate_rows(design, rng)
            scorer = Scorer.from_rows("all", rows)
        first, second = (Outcomes(right, right, right.astype(float)) for right in (~draw()[None], ~draw()[None]))
        row = scorer.estimate(System("model"), first, EXACT)
        covered.append(row.low <= 100 * design.accuracy <= row.high)
        different.append(scorer.compute_difference(first, second, EXACT).p < 0.05)
    return np.mean(covered), np.mean(different)


def measure_bias(design, replicate_count, is_biased=False, seed=0):
    """Return the share of benchmarks in which any bias is claimed, and each one's overall blind score."""
    rng, claims, scores = np.random.default_rng(seed), [], []
    for _ in range(replicate_count):
        biases = [
            found.bias for _, found in evaluate_blind(simulate_rows(design, rng, is_biased)[0], None, "").values()
        ]
        claims.append(any(bias.significant for bias in biases))
        scores.append(biases[0].blind)
    return np.mean(claims), np.array(scores)
