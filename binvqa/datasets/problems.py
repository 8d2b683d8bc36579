"""Collects every problem with a data set in one pass, and reports them in one error."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from binvqa.errors import DataError

MAX_REPORTED = 20
# Skipping more rows than both of these limits would give the score of a skewed subset, so no error advises it.
MAX_SKIPPED_SHARE, MAX_SKIPPED_ROWS = 0.2, 2


class Problem(NamedTuple):
    message: str
    skippable: bool  # whether excluding rows resolves it


def format_examples(items: Sequence[object]) -> str:
    """Join the first five of `items` for a message."""
    return ", ".join(map(str, items[:5])) + (", ..." if len(items) > 5 else "")


class Problems:
    def __init__(self) -> None:
        self.found: list[Problem] = []
        self.dropped: Counter[str] = Counter()  # the number of bad rows, by reason
        self.notes: list[str] = []  # facts to report that are not errors
        self.row_count = 0  # of the rows that were validated

    def add_fatal(self, message: object) -> None:
        """Record an error that `--skip-bad-rows` cannot resolve, such as a damaged file."""
        self.found.append(Problem(str(message), skippable=False))

    def add_skippable(self, message: object) -> None:
        """Record one bad scene or photo. Its questions are counted when they fail to find it."""
        self.found.append(Problem(str(message), skippable=True))

    def add_bad_rows(
        self, file: str, reason: str, ids: Sequence[object], detail: str = "", by: str = "question_id"
    ) -> None:
        """Record that the rows `ids` of `file` are bad. `by` names what the ids are, such as "line"."""
        if len(ids):
            self.add_skippable(f"{file}: {len(ids):,} {reason} ({by} {format_examples(ids)}{detail})")
            self.dropped[reason] += len(ids)

    def describe_dropped(self) -> list[str]:
        return [f"Skipped {count:,} {reason}." for reason, count in self.dropped.items()]

    def to_builtins(self) -> dict[str, Any]:
        return {"problems": self.found, "dropped": dict(self.dropped), "row_count": self.row_count}

    def merge(self, builtins: dict[str, Any]) -> None:
        self.found += [Problem(*problem) for problem in builtins["problems"]]
        self.dropped.update(builtins["dropped"])
        self.row_count += builtins["row_count"]

    def raise_errors(self, skip_bad_rows: bool) -> None:
        """Raise a DataError, unless there is no problem, or all are skippable and `skip_bad_rows` is set."""
        errors = [problem for problem in dict.fromkeys(self.found) if not (skip_bad_rows and problem.skippable)]
        if not errors:
            return
        # A damaged file explains the rows that it leaves without a partner.
        reported = [problem for problem in errors if not problem.skippable] or errors
        lines = [problem.message for problem in reported[:MAX_REPORTED]]
        if len(reported) > MAX_REPORTED:
            lines.append(f"... and {len(reported) - MAX_REPORTED:,} more, which `binvqa check` lists")
        if reported[0].skippable and self.dropped.total() <= max(MAX_SKIPPED_ROWS, MAX_SKIPPED_SHARE * self.row_count):
            lines.append("Repair the data, or pass --skip-bad-rows to exclude these rows and count them in the report.")
        elif reported[0].skippable:
            lines.append("Repair the data: so many rows are bad that the others would not represent it.")
        raise DataError("\n".join(lines))
