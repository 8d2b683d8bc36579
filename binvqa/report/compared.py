"""What `binvqa.compare` returns."""

from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa

from binvqa.evaluation.findings import Findings
from binvqa.report.comparison import markdown_comparison
from binvqa.report.comparison_output import write_comparison
from binvqa.storage import Location, locate


def _convert_to_frame(structs: list[Any]) -> Any:
    return pa.Table.from_pylist(msgspec.to_builtins(structs)).to_pandas()


class Compared:
    """A comparison. It prints as its report in Markdown."""

    def __init__(self, findings: Findings, predictions: pa.Table) -> None:
        self.findings, self._predictions = findings, predictions
        self.verdict, self.notes = findings.verdict, findings.notes

    @property
    def rows(self) -> Any:
        """A DataFrame with a row for each model, test and metric."""
        return _convert_to_frame(self.findings.rows)

    @property
    def comparisons(self) -> Any:
        """A DataFrame of the paired tests."""
        return _convert_to_frame(self.findings.comparisons)

    @property
    def bias(self) -> Any:
        """A DataFrame with the language bias of all questions, and of each category."""
        return _convert_to_frame(self.findings.bias)

    @property
    def predictions(self) -> Any:
        """A DataFrame with a row for each model and question."""
        return self._predictions.to_pandas()

    def write(self, output: str | Path | Location) -> Location:
        """Write the report's files to the directory `output`, and return its page."""
        return write_comparison(self.findings, self._predictions, locate(output))

    def __repr__(self) -> str:
        return markdown_comparison(self.findings)

    _repr_markdown_ = __repr__
