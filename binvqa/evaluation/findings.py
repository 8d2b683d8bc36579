"""What a comparison finds. Its JSON form is what `compare --json` prints and comparison.json stores."""

import msgspec

from binvqa.datasets.dataset import InputCount
from binvqa.datasets.description import UNSPLIT
from binvqa.runs.record import Bias, Calibration, Comparison, Row

FORMAT = 1


class Unreadable(msgspec.Struct):
    model: str
    count: int  # of questions; for a model with several seeds, in its first
    examples: list[tuple[str, str]]  # an id and its reply


class Findings(msgspec.Struct):
    format: int
    data: str
    generated: bool
    models: list[str]  # without the baselines
    metric: str  # of accuracy, on which the paired tests are made
    subset: bool  # whether only some of the yes/no questions are scored
    questions: int  # that the scored splits have in all
    benchmark: str = ""  # its name, if a reader has recognised it
    rows: list[Row] = []
    comparisons: list[Comparison] = []
    bias: list[Bias] = []
    blind_wrong: list[Row] = []  # accuracy on the questions that the blind regression gets wrong
    mme: list[Row] = []  # a benchmark's sums over sets of categories, which only MME has
    calibration: list[Calibration] = []
    input: dict[str, InputCount] = {}  # by file
    extraction: dict[str, dict[str, int]] = {}  # by model: how many replies each step decided
    unreadable: list[Unreadable] = []
    leaks: list[str] = []
    notes: list[str] = []
    verdict: list[str] = []

    def row(self, model: str, test: str = UNSPLIT, metric: str | None = None) -> Row | None:
        key = model, test, metric or self.metric
        return next((row for row in self.rows if (row.model, row.test, row.metric) == key), None)
