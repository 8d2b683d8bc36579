"""`binvqa compare`: joins saved answers to the truth, and has them scored beside the blind baselines."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from binvqa.columns import concat_columns
from binvqa.datasets.dataset import REPEATED, ColumnMap, InputCount
from binvqa.datasets.readers.registry import check_column_map
from binvqa.errors import BinvqaError, DataError
from binvqa.evaluation.accuracy import get_accuracy_metric
from binvqa.evaluation.comparison_scores import score_models
from binvqa.evaluation.findings import FORMAT, Findings
from binvqa.evaluation.result_files.answer_columns import find_own_truth
from binvqa.evaluation.result_files.coverage import Coverage, choose_parts, select_parts
from binvqa.evaluation.result_files.join import Joiner
from binvqa.evaluation.result_files.keys import AnswerKeys, QuestionKeys
from binvqa.evaluation.result_files.models import OUTSIDE_SUBSET, ModelReader, SavedModel, disambiguate_names
from binvqa.evaluation.result_files.result_set import ResultSet, load_results
from binvqa.evaluation.result_files.truth import LoadedTruth, load_truth
from binvqa.evaluation.verdict import describe_findings


class CompareOptions(NamedTuple):
    """The options of `binvqa compare`."""

    columns: list[str]
    column_map: ColumnMap
    split: str | None
    subset: bool
    by_order: bool
    skip_bad_rows: bool


def compare_sources(
    data: Any, sources: Sequence[tuple[str | None, Any]], options: CompareOptions
) -> tuple[Findings, pa.Table]:
    """Score `sources`, each a model's name or None and its answers, against `data`. Also return their predictions."""
    if not sources:
        raise BinvqaError("nothing to compare: give at least one model's answers")
    results = [load_results(source, name, data, options.column_map, options.columns) for name, source in sources]
    if unknown := [name for name in options.columns if not any(own.table.has_columns(name) for own in results)]:
        listed = ", ".join(results[0].table.columns)[:200]
        raise BinvqaError(f"no answers have a column {unknown[0]!r}; the first has {listed}")
    truth = load_truth(data, results, options.column_map, options.columns, options.skip_bad_rows)
    dataset = truth.dataset
    check_column_map(
        [*(f.table for f in dataset.files if f.table), *(own.table for own in results)], options.column_map
    )
    coverages, notes = _join_results(truth, results, options)
    scored = coverages[0].scored
    rows = pa.concat_tables(
        (_label_part(questions, index) for index, questions in enumerate(scored)), promote_options="default"
    )
    readers, models = [ModelReader(coverage, rows) for coverage in coverages], list[SavedModel]()
    for reader in readers:
        has_truth = truth.is_carried or "answer" in reader.table.mapped_roles
        models += reader.read_models(
            options.columns, find_own_truth(reader.table, options.columns) if has_truth else None
        )
        notes += [*(note for table in reader.results.tables for note in table.notes), *reader.notes]
    models = disambiguate_names(models)
    is_scored = np.all([model.is_answered for model in models], 0)
    if not is_scored.any():
        raise DataError("no question is answered by all the models")
    if not is_scored.all() and not (options.subset or _is_held_out(truth, results)):
        raise DataError(
            f"{(~is_scored).sum():,} questions lack an answer from one of the models or seeds in a file. Pass --subset "
            "to score only the questions that every model answered"
        )
    names, is_subset = [model.name for model in models], not is_scored.all()
    findings = Findings(
        FORMAT, truth.source, dataset.description.generated, names, get_accuracy_metric(rows), is_subset, len(rows)
    )
    parts = f" of {' and '.join(str(questions.part) for questions in scored)}" if len(dataset.parts) > 1 else ""
    findings.notes.append(f"Scored {is_scored.sum():,} yes/no questions{parts} in {truth.source}.")
    predictions = score_models(findings, dataset, [questions.part for questions in scored], rows, is_scored, models)
    findings.input, exclusions = _count_truth(truth, scored, rows.filter(is_scored))
    for reader in readers:
        findings.input |= reader.count_inputs(is_scored)
    findings.notes = list(dict.fromkeys([*findings.notes, *dataset.notes, *notes]))
    findings.verdict = describe_findings(findings, exclusions)
    return findings, predictions


def _is_held_out(truth: LoadedTruth, results: list[ResultSet]) -> bool:
    """A job tests on a fifth of a table that has no splits, and that is no subset of the user's making."""
    return len(truth.dataset.parts) == 1 and all(own.run for own in results)


def _join_results(
    truth: LoadedTruth, results: list[ResultSet], options: CompareOptions
) -> tuple[list[Coverage], list[str]]:
    """Return how each of `results` covers the parts that they are about, and the notes on that."""
    dataset = truth.dataset
    parts = {part: QuestionKeys(dataset, part) for part in select_parts(dataset, options.split, truth.source)}
    answers = list(map(AnswerKeys, results))
    matches = [{part: Joiner(keys, parts[part], options.by_order).join() for part in parts} for keys in answers]
    chosen = choose_parts(dataset, matches, truth.source)
    coverages = [Coverage(*pair, [parts[part] for part in chosen]) for pair in zip(answers, matches, strict=True)]
    notes = [note for coverage in coverages for note in coverage.check(options.subset or _is_held_out(truth, results))]
    if others := [str(part) for part in parts if part not in chosen and any(found[part].rows for found in matches)]:
        notes.append(f"Some answers also fit {' and '.join(others)}, which --split would score instead.")
    return coverages, notes


def _label_part(questions: QuestionKeys, index: int) -> pa.Table:
    """Add the column `part`. Parts may number their groups alike, so `index` tells those apart."""
    rows = questions.rows
    groups = np.unique(rows["group_id"].to_numpy(), return_inverse=True)[1] * len(questions.dataset.parts) + index
    return concat_columns([rows, pa.table({"group_id": groups, "part": pa.repeat(str(questions.part), len(rows))})])


def _count_truth(
    truth: LoadedTruth, scored: list[QuestionKeys], rows: pa.Table
) -> tuple[dict[str, InputCount], dict[str, int]]:
    """Count the rows of the truth's files, of which `rows` are scored. Also count the questions that cannot be."""
    part_names, ids = rows["part"].to_numpy(), rows["question_id"].to_numpy()
    scored_ids = {questions.part: set(ids[part_names == str(questions.part)].tolist()) for questions in scored}
    counts = {truth.root + file.path: file.count_rows(scored_ids, OUTSIDE_SUBSET) for file in truth.dataset.files}
    reasons = Counter(
        reason
        for file in truth.dataset.files
        if file.has_questions and any(file.exclusions)
        for part, reason in zip(file.parts, file.exclusions, strict=True)
        if part in scored_ids and reason not in ("", REPEATED)
    )
    return counts, dict(reasons)
