"""Lays out each model's replies by the rows of the truth, and counts what became of every row of its files."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import numpy as np
import pyarrow as pa

from binvqa.datasets.dataset import REPEATED, YES_NO_OPTIONS, InputCount, count_input, encode_answers
from binvqa.datasets.readers.column_aliases import TRUTH
from binvqa.datasets.readers.labels import is_yes_no_options, parse_yes_no, read_options
from binvqa.errors import DataError
from binvqa.evaluation.baselines import BASELINES
from binvqa.evaluation.result_files.answer_columns import Replies, ReplyContext, choose_replies, read_replies
from binvqa.evaluation.result_files.coverage import Coverage
from binvqa.evaluation.result_files.result_set import UNNAMED, ResultSet
from binvqa.language.replies import Step, parse_number

UNANSWERED = -1
OUTSIDE_SUBSET = "questions that not every model answered"


@dataclass
class SavedModel:
    """One model of `results`. Each seed has its replies, and for each row of the truth the index of one of them."""

    name: str
    results: ResultSet
    seeds: list[tuple[Replies, np.ndarray]]

    @property
    def is_answered(self) -> np.ndarray:
        return np.all([indices != UNANSWERED for _, indices in self.seeds], 0)

    def build_predictions(self, is_scored: np.ndarray) -> list[pa.Table]:
        """Return a table for each seed, with the rows of the truth that the mask `is_scored` selects."""
        tables = []
        for replies, indices in self.seeds:
            answers = pa.array([*YES_NO_OPTIONS, None]).take(replies.choices % (len(YES_NO_OPTIONS) + 1))
            columns = {"text": pa.array(replies.texts, pa.string()), "answer": answers}
            tables.append(pa.table(columns | {"probability": _read_probabilities(replies)}).take(indices[is_scored]))
        return tables

    def count_steps(self, is_scored: np.ndarray) -> dict[str, int]:
        """Count the scored replies of the first seed by the step that decided them."""
        replies, indices = self.seeds[0]
        counts = Counter(map(replies.steps.__getitem__, indices[is_scored].tolist()))
        return {step.value: counts[step] for step in Step if counts[step]}


def _read_probabilities(replies: Replies) -> pa.Array:
    """Return the probability of each answer given, if all replies are probabilities of yes and not just 0 or 1."""
    if " and " not in replies.column and set(replies.steps) == {Step.NUMBER}:
        p_yes = np.array(list(map(parse_number, replies.texts)))
        if (p_yes % 1).any():
            return pa.array(np.maximum(p_yes, 1 - p_yes))
    return pa.nulls(len(replies.texts), pa.float64())


class ModelReader:
    """Reads the models in the answers of `coverage`. `rows` are those of its scored parts, one after another."""

    def __init__(self, coverage: Coverage, rows: pa.Table) -> None:
        self.coverage, self.results, self.table = coverage, coverage.answers.results, coverage.answers.table
        starts = np.cumsum([0, *map(len, coverage.scored)])
        matches = [coverage.matches[questions.part] for questions in coverage.scored]
        self.answers = np.concatenate([match.answers for match in matches]).astype(np.int64)
        self.rows = np.concatenate(
            [start + np.array(m.rows, np.int64) for m, start in zip(matches, starts, strict=False)]
        )
        self.row_count, self.notes = len(rows), list[str]()
        self.is_used = np.zeros(len(self.answers), bool)
        indices, matched = self.answers.tolist(), rows.select(["question", "answer"]).take(self.rows)
        self.context = ReplyContext(
            indices, matched["question"].to_pylist(), self._find_options(rows), encode_answers(matched["answer"])
        )

    def _find_options(self, rows: pa.Table) -> list[tuple[str, ...]]:
        """Return the lettered options of each matched answer: those that it was asked with, or else the truth's."""
        own = read_options(self.table, self.coverage.answers.prompts)
        options = [own[answer] for answer in self.answers.tolist()]
        if "options" in rows.column_names and len(rows["options"].combine_chunks().flatten()):
            options = [a or tuple(b) for a, b in zip(options, rows["options"].take(self.rows).to_pylist(), strict=True)]
        return [found if found and is_yes_no_options(found) else () for found in options]

    def read_models(self, requested: list[str], truth_column: str | None) -> list[SavedModel]:
        """`requested` are the columns that the user has named, and `truth_column` is the table's own truth."""
        table, results = self.table, self.results
        if results.run:
            columns = {
                name: [read_replies(table, column, self.context) for column in seeds]
                for name, seeds in results.run.columns.items()
            }
        elif named := [name for name in requested if table.has_columns(name)]:
            replies = [read_replies(table, table.get_name(name), self.context) for name in named]
            columns = {
                name if len(named) > 1 else results.name: [own] for name, own in zip(named, replies, strict=True)
            }
        else:
            columns = {results.name: [choose_replies(table, self.context, truth_column)]}
        if not results.run:
            self._check_columns({name: seeds[0].column for name, seeds in columns.items()})
        models = [model for name, seeds in columns.items() for model in self._split_series(name, seeds)]
        if repeats := self.answers[~self.is_used].tolist():
            self.notes.append(
                f"In {results.source}, {len(repeats):,} answers are repeated "
                f"({self.coverage.name_answers(repeats, prefix='')}), and count once."
            )
        return models

    def _check_columns(self, columns: dict[str, str]) -> None:
        table, source = self.table, self.results.source
        for other in self.results.tables if len(self.results.tables) > 1 else ():
            if not all(other.has_columns(*column.split(" and ")) for column in columns.values()):
                raise DataError(f"{self.results.root}{other.path}: holds no answers, unlike the files beside it")
        if set(columns.values()) != {"prediction"}:
            self.notes += [f"{name} is the column {column} of {source}." for name, column in columns.items()]
        if (column := table.find(*TRUTH)) and column not in columns.values():
            own = encode_answers(pa.chunked_array([list(map(parse_yes_no, table.get_cells(column)))]))[self.answers]
            if differing := self.answers[(own >= 0) & (own != self.context.labels)].tolist():
                self.notes.append(
                    f"In {source}, the column {column} differs from the truth in {len(differing):,} rows "
                    f"({self.coverage.name_answers(differing, prefix='')}), and is not used."
                )

    def _split_series(self, name: str, columns: list[Replies]) -> list[SavedModel]:
        """Return a model for each value of the table's model column, with a seed for each value of its seed column."""
        table = self.table
        variants, seeds = (np.array(table.get_texts(table.roles.get(role)))[self.answers] for role in ("model", "seed"))
        models = []
        for variant in np.unique(variants).tolist():
            in_variant = variants == variant
            masks = [in_variant & (seeds == seed) for seed in np.unique(seeds[in_variant])]
            laid_out = [
                (replies, self._lay_out(replies, np.flatnonzero(mask))) for replies in columns for mask in masks
            ]
            models.append(SavedModel(f"{name} ({variant})" if variant else name, self.results, laid_out))
        return models

    def _lay_out(self, replies: Replies, pairs: np.ndarray) -> np.ndarray:
        """Return for each row of the truth the first of the matched `pairs` that answers it."""
        indices = np.full(self.row_count, UNANSWERED)
        indices[self.rows[pairs[::-1]]] = pairs[::-1]
        first = indices[self.rows[pairs]]
        if conflicts := self.answers[pairs[replies.choices[first] != replies.choices[pairs]]].tolist():
            raise DataError(
                f"{self.results.source}: {len(conflicts):,} questions are repeated with different answers "
                f"({self.coverage.name_answers(conflicts, prefix='')}). Keep one answer to each, and give each "
                "model's file or directory on its own"
            )
        self.is_used[first] = True
        return indices

    def count_inputs(self, is_scored: np.ndarray) -> dict[str, InputCount]:
        """Count the rows of each file. The mask `is_scored` selects the scored rows of the truth."""
        exclusions = np.array(self.coverage.exclusions, object)
        exclusions[self.answers] = REPEATED
        exclusions[self.answers[self.is_used]] = OUTSIDE_SUBSET
        exclusions[self.answers[self.is_used & is_scored[self.rows]]] = ""
        tables, counts = self.results.tables, {}
        for table, own in zip(tables, np.split(exclusions, np.cumsum(list(map(len, tables)))[:-1]), strict=True):
            counts[self.results.root + table.path] = count = count_input(table.numbers, own.tolist())
            if run := self.results.run:  # its file has a row for each model and seed
                series_count = sum(map(len, run.columns.values()))
                excluded = {reason: series_count * number for reason, number in count.excluded.items()}
                if other_count := run.row_count - series_count * count.rows:
                    excluded["answers of models that were trained on another set"] = other_count
                count.rows, count.scored, count.excluded = run.row_count, series_count * count.scored, excluded
        return counts


def disambiguate_names(models: list[SavedModel]) -> list[SavedModel]:
    """Prefix the names that `models` share, with each other or with a baseline, with their directory or run."""
    uses, taken, renamed = Counter([*(model.name for model in models), *BASELINES]), Counter[str](), []
    for model in models:
        name, results = model.name, model.results
        if uses[name] > 1:
            owner = results.name if results.name != name else PurePosixPath(results.source).parent.name
            name = f"{owner or UNNAMED}/{name}"
        taken[name] += 1
        renamed.append(replace(model, name=name if taken[name] == 1 else f"{name} ({taken[name]})"))
    return renamed
