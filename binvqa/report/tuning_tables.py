"""The tables on which settings are chosen: a search's trials, and the ablation axes."""

import math

from binvqa.report.tables import Table, highest, table_of, with_interval
from binvqa.runs.record import VALIDATION, Results, Tried


def _value(value: object) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def _rank(trial: Tried) -> tuple[bool, float]:
    return not trial.chosen, math.inf if trial.validation_loss is None else trial.validation_loss


def search_tables(results: Results) -> list[Table]:
    tables = []
    for model, train in dict.fromkeys((trial.model, trial.train) for trial in results.search):
        trials = sorted((trial for trial in results.search if (trial.model, trial.train) == (model, train)), key=_rank)
        names = list(dict.fromkeys(name for trial in trials for name in trial.settings))
        lines = [
            [
                *(_value(trial.settings.get(name, "")) for name in names),
                str(trial.epochs),
                "diverged" if trial.validation_loss is None else f"{trial.validation_loss:.4f}",
                "chosen" if trial.chosen else "",
            ]
            for trial in trials
        ]
        best = frozenset((at, len(names) + 1) for at, trial in enumerate(trials) if trial.chosen)
        note = "the trials, best first. The search saw the training and validation rows, and no test row"
        header = [*names, "Epochs", "Validation loss", "Outcome"]
        tables += table_of(results, f"Search: {model}, trained on {train}", note, header, lines, best=best)
    return tables


def axis_tables(results: Results) -> list[Table]:
    """Each model that has variants, with its plain row. Only validation has a best, for it alone may choose."""
    tables = []
    for train in dict.fromkeys(row.train for row in results.rows if row.variant):
        rows = [row for row in (*results.validation, *results.rows) if row.train == train]
        cell, tests = {(row.name, row.test): row for row in rows}, list(dict.fromkeys(row.test for row in rows))
        lines: list[list[str]] = []
        best = set()
        for model in dict.fromkeys(row.model for row in rows if row.variant):
            names = list(dict.fromkeys(row.name for row in rows if row.model == model))
            best |= {(len(lines) + at, 1) for at in highest([cell.get((name, VALIDATION)) for name in names])}
            found = [[cell.get((name, test)) for test in tests] for name in names]
            lines += [[n, *(with_interval(r) if r else "" for r in line)] for n, line in zip(names, found, strict=True)]
        note = (
            "choose settings on validation, and not on the test columns. Validation is a little optimistic, because "
            "training stopped on it"
        )
        header = ["Model", *("Validation" if test == VALIDATION else f"Test: {test}" for test in tests)]
        tables += table_of(results, f"Ablation axes, trained on {train}", note, header, lines, best=frozenset(best))
    return tables
