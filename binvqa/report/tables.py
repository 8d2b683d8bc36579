"""A run's results as plain tables, which the Markdown, HTML and LaTeX writers share."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from binvqa import grid
from binvqa.datasets.description import Description, Test, describe_set
from binvqa.evaluation.calibration import SURE
from binvqa.evaluation.published import published
from binvqa.evaluation.statistics import SIGNIFICANCE_LEVEL
from binvqa.evaluation.verdict import format_p_value
from binvqa.runs.record import Comparison, DataSummary, Results, Row, TypeScore

METRICS = {
    "vqa_accuracy": "VQA accuracy",
    "exact_match": "exact match with the majority answer, not VQA accuracy",
    "pair_accuracy": "share of opposite pairs with both answers right",
    "group_accuracy": "share of groups with every row right",
}
FRACTION = "train_fraction="  # how the variants of that axis start
TYPES_SHOWN = 25


class Table(NamedTuple):
    title: str
    note: str
    header: list[str]
    rows: list[list[str]]
    best: frozenset[tuple[int, int]] = frozenset()  # the rows and columns of the cells in bold
    keys: int = 1  # how many columns, from the left, are words that name a row


def titled(title: str, generated: bool) -> str:
    return f"{title} (generated scenes)" if generated else title


def with_interval(row: Row) -> str:
    return f"{row.mean:.2f} ({row.low:.1f}–{row.high:.1f})"


def highest(rows: Sequence[Row | None]) -> list[int]:
    """The places of the best, as they are printed. Where all are equal, none is best."""
    means = {at: round(row.mean, 2) for at, row in enumerate(rows) if row}
    return [at for at, mean in means.items() if mean == max(means.values()) > min(means.values())]


def table_of(
    results: Results, title: str, note: str, header: list[str], rows: list[list[str]], **how: Any
) -> list[Table]:
    return [Table(titled(title, results.generated), note, header, rows, **how)] if rows else []


def set_name(test: Test, description: Description) -> str:
    """The photo grid calls its test "all", which names no set."""
    return test.train if description.photos and test.train else test.name


def metric_name(metric: str, description: Description) -> str:
    """Exact match needs its warning only where VQA accuracy is the usual figure."""
    return "exact match" if metric == "exact_match" and not description.needs_votes else METRICS[metric]


def grid_table(results: Results, data: DataSummary, title: str, rows: list[Row], others: bool = False) -> list[Table]:
    """A line a model, and a column a training set or else a test. Beside it, the paper's figure if it may stand there.

    With `others`, the published systems that are none of our rows follow.
    """
    by = "train" if len(data.description.trains) > 1 else "test"
    cell = {(row.name, getattr(row, by)): row for row in rows}
    columns = list(dict.fromkeys(column for _, column in cell))
    papers = {key: row.paper for key, row in cell.items() if row.paper is not None}
    for figure in published(data) if others else ():
        if figure.model not in grid.SCENE_MODELS | grid.PHOTO_MODELS and any(row.test == figure.test for row in rows):
            papers[figure.model, getattr(figure, by)] = figure.value
    names, header, best = list(dict.fromkeys(name for name, _ in (*cell, *papers))), ["Model"], set()
    for column in columns:
        best |= {(at, len(header)) for at in highest([cell.get((name, column)) for name in names])}
        header.append(f"Trained on {column}" if by == "train" else column.capitalize())
        header += ["Paper"] if papers else []
    lines = []
    for name in names:
        lines.append([name])
        for column in columns:
            row, paper = cell.get((name, column)), papers.get((name, column))
            lines[-1].append(with_interval(row) if row else "")
            lines[-1] += ["" if paper is None else f"{paper:.2f}"] if papers else []
    sizes = [f"{n:,}" for n in {column: row.n for (_, column), row in cell.items()}.values()]
    shown = sizes[:1] if by == "train" and len(set(sizes)) == 1 else sizes
    note = f"{metric_name(rows[0].metric, data.description)}; n = {', '.join(shown)}" if rows else ""
    return table_of(results, title, note, header, lines, best=frozenset(best))


def by_title(tests: list[Test], rows: list[Row]) -> dict[str, list[Row]]:
    titles = {test.name: test.title for test in tests}
    return {title: [row for row in rows if titles[row.test] == title] for title in titles.values()}


def calibration_tables(results: Results, description: Description) -> list[Table]:
    """Each test set's own training set, or the only one that the run has."""
    tables, trains = [], {row.train for row in results.rows}
    for test in description.test_sets:
        train = test.train if test.train in trains else min(trains)
        found = [c for c in results.calibration if (c.train, c.test) == (train, test.name)]
        lines = [
            [
                f"{c.model} ({c.variant})" if c.variant else c.model,
                f"{c.expected_calibration_error:.2f}",
                f"{c.brier:.3f}",
                f"{c.wrong_and_sure:.2f}",
            ]
            for c in found
        ]
        header = ["Model", "Calibration error", "Brier score", "Wrong and sure"]
        trained = f"trained on {train}; " if train else ""
        note = (
            f"{trained}lower is better. The expected calibration error is in points; wrong and sure is the "
            f"percentage of rows answered wrongly with a probability of {SURE} or more"
        )
        tables += table_of(results, f"Calibration: {describe_set(test.name)}", note, header, lines)
    return tables


def paired_tests(comparisons: list[Comparison], generated: bool, test: str | None = None) -> list[Table]:
    chosen = [c for c in comparisons if test in (None, c.test)]
    columns = {
        "Model": [c.model for c in chosen],
        "Against": [c.against for c in chosen],
        "Trained on": [c.train for c in chosen],
        "Tested on": [c.test for c in chosen],
        "Difference": [f"{c.difference:+.2f} ({c.low:+.1f} to {c.high:+.1f})" for c in chosen],
        "p": [format_p_value(c.p) for c in chosen],
        "Significant": ["yes" if c.p < SIGNIFICANCE_LEVEL else "no" for c in chosen],
    }
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    family = "a training and test set" if "Trained on" in columns else "a test set"
    note = f"paired permutation tests; p is Holm-corrected within {family}, and significant below {SIGNIFICANCE_LEVEL}"
    lines = [list(line) for line in zip(*columns.values(), strict=True)]
    title = titled("Paired tests", generated)
    return [Table(title, note, list(columns), lines, keys=list(columns).index("Difference"))] if lines else []


def by_type(scores: list[TypeScore]) -> dict[tuple[str, int], dict[str, float]]:
    """By question type and its size, commonest first: each model's accuracy."""
    types: dict[tuple[str, int], dict[str, float]] = {}
    for score in sorted(scores, key=lambda score: -score.n):
        types.setdefault((score.question_type, score.n), {})[score.model] = score.mean
    return types


def type_tables(results: Results, description: Description) -> list[Table]:
    """Each set's models on its own test questions."""
    tables = []
    for test in description.test_sets:
        types = by_type([s for s in results.by_question_type if (s.train, s.test) == (test.train, test.name)])
        models = list(next(iter(types.values()), ()))
        lines = [
            [name or "(none)", f"{n:,}", *(f"{scores[m]:.1f}" for m in models)] for (name, n), scores in types.items()
        ]
        note = f"the {min(TYPES_SHOWN, len(lines))} commonest of {len(lines)} types; results.json has all"
        tables += table_of(
            results,
            f"By question type: {describe_set(set_name(test, description))}",
            note,
            ["Type", "n", *models],
            lines[:TYPES_SHOWN],
        )
    return tables
