"""The stages after training: every row's scores, and the report's figures."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from binvqa import grid
from binvqa.columns import numbers
from binvqa.datasets.description import Description, Published
from binvqa.datasets.links import add_sentences
from binvqa.engine.cache import Attempt, CachedFile, Unit
from binvqa.engine.runner import Runner
from binvqa.engine.stage import DRIVER, Step, stage
from binvqa.evaluation.analysis import analyse
from binvqa.evaluation.job_results import ResultsBuilder
from binvqa.evaluation.predictions import System
from binvqa.evaluation.published import published
from binvqa.models.answers import product
from binvqa.models.model import Losses
from binvqa.pipeline.files import ImageList
from binvqa.pipeline.rows import Shards, read_rows, sample_rows, stream_rows, with_kinds
from binvqa.pipeline.search import Searched
from binvqa.pipeline.sets import CORRECTED, Experiment
from binvqa.pipeline.training import Trained
from binvqa.runs.record import Results, Tried
from binvqa.scenes.fitted import Fitted
from binvqa.storage.formats import to_json

GALLERY_GROUPS = 12_000  # the examples are drawn from no more
_SCORED = ("questions", "labels", "ids")
Answers = list[list[CachedFile]]  # for each seed, each member's predictions


@dataclass(frozen=True)
class Answered:
    """A set, and what some systems answered to it."""

    name: str
    shards: Shards
    answers: list[tuple[System, Answers]]


@dataclass(frozen=True)
class CorrectedCase:
    """One system's answers to a test set's corrected rows."""

    known: Answered
    automatic: Shards  # the whole test set's questions and features


def _combined(answers: Answers, ids: np.ndarray | None = None) -> list[pa.Table]:
    """By seed. With `ids`, only the answers to those questions."""

    def read(file: CachedFile) -> pa.Table:
        table = file.table()
        return table if ids is None else table.filter(np.isin(numbers(table, "question_id"), ids))

    return [product([read(member) for member in members]) for members in answers]


def _score_validation(builder: ResultsBuilder, train: Answered) -> pa.Table:
    """Score the validation rows that every system has answered. Return the training set's rows, for the baselines."""
    answered = [numbers(file.table(), "question_id") for _, seeds in train.answers for file in seeds[0]]
    ids, questions, held_out = reduce(np.intersect1d, answered), [], []
    for rows in stream_rows(train.shards):
        questions.append(add_sentences(rows.drop_columns("answers")))
        held_out.append(rows.filter(np.isin(numbers(rows, "question_id"), ids)))
    rows = pa.concat_tables(held_out).sort_by("question_id")
    if len(rows):
        builder.add_validation(rows, {system: _combined(answers, ids) for system, answers in train.answers})
    return pa.concat_tables(questions)


@stage(DRIVER)
def evaluate(
    out: Attempt,
    trains: list[Answered],
    tests: list[Answered],
    corrected: list[CorrectedCase],
    description: Description,
    figures: list[Published],
    blind: list[str],
    search: list[Tried],
) -> None:
    builder = ResultsBuilder(description, figures)
    builder.results.blind, builder.results.search = blind, search
    train_rows = {train.name: _score_validation(builder, train) for train in trains}
    for test in tests:
        predictions = {system: _combined(answers) for system, answers in test.answers}
        outcomes = builder.add_test(test.name, read_rows(test.shards), predictions, train_rows)
        for case in (case for case in corrected if case.known.name == test.name):
            ((system, answers),) = case.known.answers
            columns = ["question_id", "primary", "relation", "secondary", "primary_object", "secondary_object"]
            automatic = pa.concat_tables(rows.select(columns) for rows in stream_rows(case.automatic))
            given, rows = [table["answer"] for table in _combined(answers)], read_rows(case.known.shards)
            analysis = analyse(
                system.train, test.name, automatic.sort_by("question_id"), outcomes[system].scores, rows, given
            )
            builder.results.analysis.append(analysis)
    out.write("results.json", to_json(builder.results))
    for name, table in builder.build_tables().items():
        out.table(name, table)


def score(runner: Runner, experiment: Experiment, trained: Trained, searched: Searched) -> Unit[None]:
    systems, summary = trained.systems, experiment.summary
    plain = {train: inputs for (variant, train), inputs in experiment.inputs.items() if not variant}
    trains = [
        Answered(
            train,
            with_kinds(inputs.train, *_SCORED, "split"),
            [(system, trained.validation_answers(system)) for system in systems if system.train == train],
        )
        for train, inputs in plain.items()
    ]
    tests = [
        Answered(test, with_kinds(shards, *_SCORED), [(system, trained.answers(system, test)) for system in systems])
        for test, shards in plain[systems[0].train].tests.items()
        if not test.endswith(CORRECTED)
    ]
    corrected = [
        CorrectedCase(
            Answered(
                test.name, with_kinds(known, *_SCORED), [(system, trained.answers(system, test.name + CORRECTED))]
            ),
            with_kinds(plain[system.train].tests[test.name], "questions", "features"),
        )
        for system in systems
        for test in tests
        if system[:2] == (grid.PAPERS_MODEL, "") and (known := plain[system.train].tests.get(test.name + CORRECTED))
    ]
    blind = [model for model in experiment.grid.models if not experiment.grid.sees(model)]
    step = Step(evaluate, trains, tests, corrected, summary.description, published(summary), blind, searched.tried)
    return runner.one("Scoring", step)


@stage(DRIVER)
def illustrate(
    out: Attempt,
    results: CachedFile,
    curves: list[tuple[str, str, list[Losses]]],
    fitted: CachedFile | None,
    examples: Answered | None,
    pictures: ImageList | None,
) -> None:
    """The report's plots and gallery, as pictures ready to embed."""
    from binvqa.report.gallery import photo_gallery, scene_gallery
    from binvqa.report.plots import interval_plot, learning_curves, paired_plot

    scored = msgspec.json.decode(results.read(), type=Results)
    figures: dict[str, Any] = {
        "intervals": interval_plot(scored),
        "paired": paired_plot(scored) if scored.comparisons else "",
        "curves": learning_curves(curves, scored.generated) if curves else "",
        "top_phrases": {},
        "gallery": [],
    }
    if fitted:
        learnt = Fitted.from_bytes(fitted.read())
        figures["top_phrases"] = learnt.alignment.top_phrases(learnt.vocabulary.names)
    if examples:
        rows = sample_rows(examples.shards, "group_id", GALLERY_GROUPS)
        every_id = numbers(read_rows(with_kinds(examples.shards, "questions")), "question_id")
        places = np.searchsorted(every_id, numbers(rows, "question_id"))
        answers = {system.model: _combined(seeds)[0].take(places) for system, seeds in examples.answers}
        files = [image.entry for image in pictures.read()] if pictures else []
        choose = photo_gallery if "regions" in examples.shards[0] else scene_gallery
        figures |= {"gallery": choose(rows, answers, files), "gallery_train": examples.answers[0][0].train}
    out.write("figures.json", to_json(figures, indent=-1))


def draw_figures(runner: Runner, experiment: Experiment, trained: Trained, scores: Unit[None]) -> Unit[None]:
    curves = [
        (trial.member, trial.train, unit.info.history)
        for trial, unit in trained.units.items()
        if unit.info.history and not trial.variant
    ]
    train = trained.systems[-1].train  # the main training set, if the run has it
    inputs, description = experiment.inputs["", train], experiment.summary.description
    available = [test for test in description.test_sets if test.name in inputs.tests]
    grouped = {test.part for test in description.tests if test.scores in ("pairs", "groups")}
    test = max(available, key=lambda test: test.part in grouped).name
    models = [model for model in experiment.grid.models if model not in grid.ROWS or grid.ROWS[model].in_gallery]
    models = models or [model for model in experiment.grid.models if experiment.grid.sees(model)][-1:]
    examples = None
    if models and inputs.tests[test][0].keys() & {"features", "regions"}:
        systems = [System(model, "", train) for model in models]
        examples = Answered(test, inputs.tests[test], [(one, trained.answers(one, test)[:1]) for one in systems])
    fitted = None if description.photos else inputs.context.fitted
    return runner.one(
        "Drawing", Step(illustrate, scores["results.json"], curves, fitted, examples, experiment.pictures)
    )
