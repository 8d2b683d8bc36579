"""Loads the truth of a comparison: from `--data`, from a result file that holds it, or from a run's own data."""

from typing import Any, NamedTuple

from binvqa.datasets.assembly import assemble_dataset
from binvqa.datasets.dataset import ColumnMap, Dataset, ReadOptions
from binvqa.datasets.entries import find_root, list_entries
from binvqa.datasets.loading import read_dataset
from binvqa.datasets.problems import Problems
from binvqa.datasets.readers.registry import Contents, complete_tables
from binvqa.datasets.readers.roles import find_question_column
from binvqa.datasets.readers.table import Table
from binvqa.errors import DataError
from binvqa.evaluation.result_files.answer_columns import find_own_truth
from binvqa.evaluation.result_files.result_set import ResultSet, convert_frame, is_path
from binvqa.storage import Location, locate


class LoadedTruth(NamedTuple):
    dataset: Dataset
    source: str  # for messages
    root: str  # the directory that its files' paths start at
    is_carried: bool = False  # by a result file


def load_dataset(
    location: Location, column_map: ColumnMap, skip_bad_rows: bool, ignored: tuple[str, ...] = ()
) -> LoadedTruth:
    """Read the answered questions at `location`, without the files at or below the paths `ignored`."""
    problems = Problems()
    entries, prefixes = list_entries(location, problems), tuple(f"{path}/" for path in ignored)
    entries = [entry for entry in entries if not f"{entry.container}/".startswith(prefixes)] or entries
    dataset = read_dataset(entries, problems, ReadOptions(column_map=column_map))
    return _finish(LoadedTruth(dataset, str(location), find_root(location, entries)), problems, skip_bad_rows)


def _assemble_tables(tables: list[Table], source: str, root: str, skip_bad_rows: bool) -> LoadedTruth:
    problems = Problems()
    dataset = assemble_dataset(Contents(list(tables), keeps_all_tables=True), problems, ReadOptions())
    return _finish(LoadedTruth(dataset, source, root), problems, skip_bad_rows)


def _finish(truth: LoadedTruth, problems: Problems, skip_bad_rows: bool) -> LoadedTruth:
    problems.raise_errors(skip_bad_rows)
    if not truth.dataset.parts:
        raise DataError(f"{truth.source}: has no yes/no questions with their true answers")
    truth.dataset.notes += problems.describe_dropped()
    return truth


def load_truth(
    data: Any, results: list[ResultSet], column_map: ColumnMap, columns: list[str], skip_bad_rows: bool
) -> LoadedTruth:
    """Load `data`. If that is None, use the largest of `results` that holds the truth, or else the first run's data."""
    if is_path(data):
        return load_dataset(locate(data), column_map, skip_bad_rows, tuple(own.source for own in results))
    if data is not None:
        complete_tables(tables := [convert_frame(data, "the data")], column_map)
        return _assemble_tables(tables, "the data", "", skip_bad_rows)
    for own in sorted(results, key=lambda own: len(own.table), reverse=True):
        if not own.run and (column := find_own_truth(own.table, columns)):
            if not find_question_column(own.table):
                raise DataError(
                    f"{own.source}: has no questions, which the blind baselines need; give the truth with --data, or "
                    "name their column with --map question=COLUMN"
                )
            for table in (own.table, *own.tables):
                table.roles["answer"] = table.find(column)
            truth = _assemble_tables(own.tables, own.source, own.root, skip_bad_rows)
            truth.dataset.notes.insert(0, f"The truth is the column {column} of {own.source}.")
            return truth._replace(is_carried=True)
    if run := next((own.run for own in results if own.run), None):
        if not locate(run.data).files():
            raise DataError(f"{run.data}: the run's data is no longer there; give it with --data")
        return load_dataset(locate(run.data), {**run.column_map, **column_map}, skip_bad_rows)
    raise DataError(
        f"{results[0].source}: does not hold both the truth and a model's answers; give the truth with --data"
    )
