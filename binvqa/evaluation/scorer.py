"""The one scorer: turns any system's predictions on some rows into figures, intervals and paired tests."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from binvqa.datasets.dataset import YES_NO_OPTIONS, encode_answers
from binvqa.datasets.links import Links
from binvqa.evaluation.accuracy import get_accuracy_metric, score_answers
from binvqa.evaluation.metrics import Outcomes, Ratio, Truth, compute_metric
from binvqa.evaluation.predictions import System
from binvqa.evaluation.statistics import (
    Clusters,
    Difference,
    Statistic,
    adjust_holm,
    compare_paired,
    compute_interval,
    linearize_ratio,
)
from binvqa.runs.record import Comparison, Row


def to_percent(value: float) -> float:
    return round(100 * float(value), 4)


def format_system(system: System) -> str:
    return f"{system.model} ({system.variant})" if system.variant else system.model


class Scorer:
    """Scores systems on the rows of `truth`. `test` names those rows in the results."""

    def __init__(self, test: str, truth: Truth) -> None:
        self.test, self.truth, self.rows = test, truth, truth.rows
        self.accuracy_metric = get_accuracy_metric(truth.rows)

    @classmethod
    def from_rows(cls, test: str, rows: pa.Table) -> Self:
        return cls(test, Truth(rows))

    def select(self, test: str, indices: np.ndarray) -> "Scorer":
        """Return a scorer of the rows at `indices`, in which the groups that lose a row do not count."""
        return Scorer(test, self.truth.select(indices))

    @cached_property
    def links(self) -> Links:
        return Links(self.rows)

    @cached_property
    def clusters(self) -> Clusters:
        return Clusters(self.links)

    def grade(self, seeds: Sequence[pa.Table]) -> Outcomes:
        """Compare one system's predictions, a table for each of its `seeds`, with the truth."""
        answers = [table["answer"] for table in seeds]
        is_correct = [pc.equal(column, self.rows["answer"]).fill_null(False).to_numpy() for column in answers]
        return Outcomes(
            np.array(list(map(encode_answers, answers))), np.array(is_correct), score_answers(self.rows, answers)
        )

    def find_best_constant(self, candidates: Sequence[str] = YES_NO_OPTIONS) -> tuple[str, Outcomes]:
        """Return the one of `candidates` that scores highest as the answer to every row, and its outcomes."""
        outcomes = self.grade([pa.table({"answer": pa.repeat(answer, len(self.rows))}) for answer in candidates])
        best = int(outcomes.scores.sum(1).round(6).argmax())
        return candidates[best], Outcomes(*(values[best : best + 1] for values in outcomes))

    def estimate(self, system: System, outcomes: Outcomes, metric: str) -> Row | None:
        """Return the figure of `metric` with its interval, or None if these rows do not have that metric."""
        ratio = compute_metric(metric, self.truth, outcomes)
        return ratio and self.summarize_ratio(system, metric, ratio)

    def summarize_ratio(self, system: System, metric: str, ratio: Ratio) -> Row:
        return self.summarize(system, metric, linearize_ratio(ratio.numerators, ratio.denominators), ratio.item_count)

    def summarize(self, system: System, metric: str, statistic: Statistic, count: int, scale: float = 1) -> Row:
        """Return the row of `statistic`, which is based on `count` items and is multiplied by `scale`."""
        figures = statistic.per_seed.mean(), *compute_interval(statistic, self.clusters)
        mean, low, high = (to_percent(scale * figure) for figure in figures)
        per_seed = [to_percent(scale * figure) for figure in statistic.per_seed]
        return Row(*system, self.test, metric, mean, low, high, per_seed, count, None)

    def compute_difference(self, first: Outcomes, second: Outcomes, metric: str) -> Difference:
        """Test `first` minus `second` in `metric`, whose denominator does not depend on the answers."""
        ratios = [compute_metric(metric, self.truth, outcomes) for outcomes in (first, second)]
        assert ratios[0] and ratios[1]
        scores = [ratio.numerators.astype(float) for ratio in ratios if ratio]
        return compare_paired(scores[0], scores[1], ratios[0].denominators, self.clusters)

    def compare(
        self, outcomes: dict[System, Outcomes], pairs: Iterable[tuple[System, System]], metric: str
    ) -> list[Comparison]:
        """Make one family of paired tests, with Holm's correction, for the `pairs` of systems in `outcomes`."""
        differences = {(a, b): self.compute_difference(outcomes[a], outcomes[b], metric) for a, b in pairs}
        p_values = adjust_holm([difference.p for difference in differences.values()])
        comparisons = []
        for ((a, b), difference), p in zip(differences.items(), p_values, strict=True):
            mean, low, high = map(to_percent, difference[:3])
            comparisons.append(Comparison(format_system(a), format_system(b), a.train, self.test, mean, low, high, p))
        return comparisons
