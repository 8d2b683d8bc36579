"""Reads a run of binvqa's own as a table of answers, with a column for each model and seed."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from binvqa.datasets.dataset import ColumnMap
from binvqa.datasets.readers.column_aliases import parse_column_map
from binvqa.datasets.readers.document import Document
from binvqa.datasets.readers.table import Table
from binvqa.errors import DataError
from binvqa.evaluation.predictions import PREDICTIONS_FILE, System
from binvqa.evaluation.scorer import format_system
from binvqa.runs.record import Run, read_stored
from binvqa.runs.store import LATEST, RECORD, finished_runs, latest_first
from binvqa.storage import Location

_KEYS = ["model", "variant", "train", "test", "seed"]
_QUESTION_COLUMNS = ["question_id", "question", "image"]  # runs of format 1 have only the first


class RunAnswers(NamedTuple):
    data: str  # where its questions are
    column_map: ColumnMap  # with which they were read
    columns: dict[str, list[str]]  # by model: a column for each seed
    row_count: int  # of its predictions file


def find_run(location: Location) -> Location | None:
    """Return a run's directory, if `location` is that, its predictions, or the output whose latest run it is."""
    if location.name in (PREDICTIONS_FILE, RECORD):
        location = location.parent
    if [listed.path for listed in location.files()[:1]] == [""]:  # one file
        return None
    if (location / RECORD).files():
        return location
    if not (location / LATEST).files() and not (location / "runs").children():
        return None
    if not (runs := latest_first(location, finished_runs(location))):
        raise DataError(f"{location}: no finished run here")
    return runs[0].folder


def read_run(directory: Location) -> tuple[Table, RunAnswers]:
    """Each test set is answered by the models of its own training set, or else by those of the run's main one."""
    run, file = read_stored(directory / RECORD, Run), directory / PREDICTIONS_FILE
    stored = Document(file.read(), str(file)).arrow
    if not {*_KEYS, "question_id", "answer"} <= set(stored.column_names) or not len(stored):
        raise DataError(f"{file}: not the predictions that the run wrote")
    trains = stored["train"].unique().to_pylist()
    numbered = stored.select(_KEYS).append_column("row", pa.array(np.arange(len(stored))))
    questions: dict[str, pa.Table] = {}  # by test set
    answers: dict[tuple[str, int], dict[str, list[str]]] = defaultdict(dict)  # by model and seed, and by test set
    for block in numbered.group_by(_KEYS, use_threads=False).aggregate([("row", "list")]).to_pylist():
        if block["train"] == (block["test"] if block["test"] in trains else trains[-1]):
            rows = stored.take(block["row_list"]).sort_by("question_id")
            if not questions.setdefault(block["test"], rows)["question_id"].equals(rows["question_id"]):
                raise DataError(f"{file}: not as the run wrote it, since its models answer different questions")
            model = format_system(System(block["model"], block["variant"]))
            answers[model, block["seed"]][block["test"]] = rows["answer"].to_pylist()
    joined = pa.concat_tables(questions.values())
    columns = joined.select([name for name in _QUESTION_COLUMNS if name in joined.column_names]).to_pydict()
    table = Table(PREDICTIONS_FILE, columns | {"split": joined["test"].to_pylist()}, range(len(joined)))
    found = RunAnswers(run.inputs.location, parse_column_map(run.settings.get("column_map", ())), {}, len(stored))
    for (model, seed), by_test in answers.items():
        found.columns.setdefault(model, []).append(name := f"{model}, seed {seed}")
        table.columns[name] = [
            cell for test, rows in questions.items() for cell in by_test.get(test, [None] * len(rows))
        ]
    return table, found
