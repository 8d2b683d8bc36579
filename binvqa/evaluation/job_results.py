"""Collects a job's results from its systems' predictions."""

from collections import Counter

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from binvqa import grid
from binvqa.datasets.description import Description, Published, Test
from binvqa.datasets.links import SENTENCE, add_sentences
from binvqa.datasets.pairs import find_pairing
from binvqa.evaluation.bias import BlindEvaluation, group_rows
from binvqa.evaluation.calibration import calibration
from binvqa.evaluation.metrics import GROUPS, PAIRS, YES_SHARE, Outcomes, get_retrieval_metrics
from binvqa.evaluation.predictions import Predictions, System, build_stored_table, describe_questions
from binvqa.evaluation.scorer import Scorer, to_percent
from binvqa.models.answers import probability_of_yes
from binvqa.runs.record import FORMAT, VALIDATION, Balance, Results, Row, TypeScore


def _estimate_all(scorer: Scorer, outcomes: dict[System, Outcomes], metric: str) -> list[Row]:
    return [row for system, own in outcomes.items() if (row := scorer.estimate(system, own, metric))]


def _select_all(outcomes: dict[System, Outcomes], indices: np.ndarray) -> dict[System, Outcomes]:
    return {system: own.select(indices) for system, own in outcomes.items()}


def _list_rivals(system: System, models: list[str]) -> list[System]:
    if system.variant:
        return [system._replace(variant="")]
    return [system._replace(model=name) for name in grid.rivals(system.model, models)]


def _measure_balance(test: str, rows: pa.Table) -> Balance:
    cell, is_pair, is_opposite, lacks_opposite = find_pairing(rows)
    causes = [to_percent(flags[cell].mean()) if is_pair.any() else None for flags in (~is_pair, is_pair & ~is_opposite)]
    return Balance(test, len(rows), to_percent(lacks_opposite.mean()), *causes)


class ResultsBuilder:
    """Builds the Results of a job on the data that `description` describes. `published` may stand beside them."""

    def __init__(self, description: Description, published: list[Published]) -> None:
        self.description, self.published = description, published
        self.results = Results(FORMAT, description.generated, [], [], [], [])
        self._stored: list[pa.Table] = []

    def add_validation(self, rows: pa.Table, predictions: Predictions) -> None:
        scorer = Scorer.from_rows(VALIDATION, rows)
        outcomes = {system: scorer.grade(seeds) for system, seeds in predictions.items()}
        self.results.validation += _estimate_all(scorer, outcomes, scorer.accuracy_metric)

    def add_test(
        self, name: str, rows: pa.Table, predictions: Predictions, trains: dict[str, pa.Table]
    ) -> dict[System, Outcomes]:
        """Score `predictions` on the `rows` of the test set `name`. `trains` has each training set's rows."""
        scorer, results = Scorer.from_rows(name, add_sentences(rows)), self.results
        outcomes = {system: scorer.grade(seeds) for system, seeds in predictions.items()}
        test_set = next(test for test in self.description.tests if test.name == name)
        for test in (test for test in self.description.tests if test.part == test_set.part):
            self._add_cells(test, scorer, outcomes)
        for system, own in outcomes.items():
            results.by_question_type += [] if system.variant else _score_types(system, scorer, own)
        for train, train_rows in trains.items():
            is_seen = pc.is_in(scorer.rows[SENTENCE], train_rows[SENTENCE].combine_chunks()).to_numpy()
            if len(unseen := np.flatnonzero(~is_seen)):
                trained = _select_all(
                    {system: own for system, own in outcomes.items() if system.train == train}, unseen
                )
                results.unseen_sentences += _estimate_all(scorer.select(name, unseen), trained, scorer.accuracy_metric)
        commonest = Counter(rows["answer"].to_pylist()).most_common(1)[0][0]
        results.constant[name] = to_percent(scorer.find_best_constant(("yes", "no", commonest))[1].scores.mean())
        if not self.description.photos:
            p_yes = np.array([list(map(probability_of_yes, seeds)) for seeds in predictions.values()])
            results.calibration += calibration(list(predictions), name, rows["answer"].to_numpy(), p_yes)
            results.balance.append(_measure_balance(name, scorer.rows))
        if not self.description.photos or not trains:  # a photo job's questions are of every answer type
            self._add_yes_no_figures(test_set, scorer, outcomes, trains)
        questions = describe_questions(rows, rows["given_id"])
        for system, seeds in predictions.items():
            for seed, (table, scores) in enumerate(zip(seeds, outcomes[system].scores, strict=True)):
                keys = system._asdict() | {"test": name, "seed": seed}
                self._stored.append(build_stored_table(keys, questions, table, scores))
        return outcomes

    def _add_cells(self, test: Test, scorer: Scorer, outcomes: dict[System, Outcomes]) -> None:
        """Add the figures and paired tests of `test`, which is one way to score the rows of `scorer`."""
        indices = np.arange(len(scorer.rows))
        if test.scores == "answer type":
            indices = np.flatnonzero(scorer.rows["answer_type"].to_numpy() == test.name)
        if not len(indices):
            return
        scorer, outcomes = scorer.select(test.name, indices), _select_all(outcomes, indices)
        metric = {"pairs": PAIRS, "groups": GROUPS}.get(test.scores, scorer.accuracy_metric)
        rows = _estimate_all(scorer, outcomes, metric)
        papers = {(paper.model, "", paper.train): paper.value for paper in self.published if paper.test == test.name}
        for row in rows:
            row.paper = papers.get((row.model, row.variant, row.train))
        self.results.rows += rows
        models = list(dict.fromkeys(system.model for system in outcomes))
        for train in dict.fromkeys(row.train for row in rows):
            pairs = [(a, b) for a in outcomes if a.train == train for b in _list_rivals(a, models) if b in outcomes]
            self.results.comparisons += scorer.compare(outcomes, [(a, b) for a, b in pairs if a != b], metric)

    def _add_yes_no_figures(
        self, test: Test, scorer: Scorer, outcomes: dict[System, Outcomes], trains: dict[str, pa.Table]
    ) -> None:
        for metric in (*get_retrieval_metrics("yes"), YES_SHARE):
            self.results.metrics += _estimate_all(scorer, outcomes, metric)
        if test.train in trains or not trains:
            train_name = str(self.description.trains.get(test.train, ""))
            self.results.bias.append(BlindEvaluation(scorer, trains.get(test.train), train_name).bias)

    def build_tables(self) -> dict[str, pa.Table]:
        """Return a run's Parquet files, by name."""
        generated = self.results.generated
        rows = pa.Table.from_pylist([row | {"generated": generated} for row in msgspec.to_builtins(self.results.rows)])
        predictions = pa.concat_tables(self._stored).replace_schema_metadata({"generated": str(generated).lower()})
        rows = rows.set_column(rows.column_names.index("paper"), "paper", rows["paper"].cast("float64"))
        return {"results.parquet": rows, "predictions.parquet": predictions}


def _score_types(system: System, scorer: Scorer, outcomes: Outcomes) -> list[TypeScore]:
    types, scores = group_rows(scorer.rows["question_type"]), outcomes.scores.mean(0)
    if types and len(untyped := np.flatnonzero(scorer.rows["question_type"].to_numpy() == "")):
        types = {"": untyped} | types
    return [
        TypeScore(system.model, system.train, scorer.test, name, len(indices), to_percent(scores[indices].mean()))
        for name, indices in types.items()
    ]
