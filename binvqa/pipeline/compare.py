"""`binvqa.compare`, the Python form of the command."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from binvqa.datasets.readers.column_aliases import parse_column_map
from binvqa.evaluation.comparison import CompareOptions, compare_sources
from binvqa.evaluation.result_files.result_set import list_sources
from binvqa.report.compared import Compared


def compare(
    data: Any = None,
    answers: Any = None,
    *,
    columns: str | Sequence[str] = (),
    map: Mapping[str, str] | Iterable[str] = (),
    split: str | None = None,
    subset: bool = False,
    by_order: bool = False,
    skip_bad_rows: bool = False,
) -> Compared:
    """Score models' yes/no answers against the truth, each other, and baselines that never see the image.

    `data` is the truth: a path, or a DataFrame with `question` and `answer`. It may be left out if the answers hold it.
    `answers` is one model's, a list of several, or a dict of them by name. Each is a path, a DataFrame, a Series, a
    mapping from id to answer, or a list in the order of the truth. If it is left out, `data` holds the answers too,
    in `columns`. `map` names the column of a role, as in {"id": "number"}. The other parameters are the options of
    `binvqa compare`.
    """
    if answers is None:
        data, answers = None, data
    columns = [columns] if isinstance(columns, str) else list(columns)
    options = CompareOptions(columns, parse_column_map(map), split, subset, by_order, skip_bad_rows)
    return Compared(*compare_sources(data, [] if answers is None else list_sources(answers), options))
