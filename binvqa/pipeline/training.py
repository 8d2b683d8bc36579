"""The grid: models × variants × training sets × seeds. Each member is trained once, then asked about each test set."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import msgspec
import pyarrow as pa

from binvqa import grid
from binvqa.columns import concat_columns
from binvqa.config import Settings
from binvqa.engine.cache import Attempt, CachedFile, Unit
from binvqa.engine.runner import Runner
from binvqa.engine.stage import DRIVER, TASK, TRIAL, Step, stage
from binvqa.evaluation.predictions import System
from binvqa.models.member import Member
from binvqa.models.model import Losses, Model, Session, from_weights, new_model, to_weights
from binvqa.pipeline.rows import ContextFiles, Shards, stream_rows, training_rows, with_kinds
from binvqa.pipeline.sets import CORRECTED, Experiment, Inputs

if TYPE_CHECKING:
    from binvqa.pipeline.search import Searched

WEIGHTS, VALIDATION = "weights.safetensors", "validation.parquet"


@dataclass(frozen=True)
class Lesson:
    """All that decides a trained model."""

    member: Member
    shards: Shards
    context: ContextFiles
    seed: int = 0
    device: str = "cpu"
    workers: int = 1  # each draws its own dropout


class Training(msgspec.Struct):
    history: list[Losses]
    seconds: float


def learn(out: Attempt, lesson: Lesson) -> tuple[Model, Training, pa.Table]:
    """The trained model, how it went, and the validation rows."""
    rows, context = training_rows(lesson.shards), lesson.context.context(lesson.seed)
    session = Session(lesson.device, out.checkpoint.read(), out.checkpoint.write, out.report)
    model, started = new_model(lesson.member, context), time.monotonic()
    rows = model.prepare(rows)
    history = model.learn(rows, session)
    return model, Training(history, round(time.monotonic() - started, 2)), rows.filter(rows["validation"])


def _answers(model: Model, rows: pa.Table) -> pa.Table:
    return concat_columns([rows.select(["question_id"]), model.predict(rows)])


@stage(TRIAL)
def train(out: Attempt, lesson: Lesson) -> Training:
    with lesson.member.blamed():
        model, training, validation = learn(out, lesson)
        out.write(WEIGHTS, to_weights(model, lesson.member))
        out.table(VALIDATION, _answers(model, validation))
    return training


@stage(TASK)
def predict(out: Attempt, member: Member, weights: CachedFile, tests: dict[str, Shards], context: ContextFiles) -> None:
    """On a CPU, as `binvqa ask` does. It is a step of its own, so a changed test set retrains nothing."""
    with member.blamed():
        model = from_weights(weights.read(), member, context.context())
        for name, shards in tests.items():
            answers = pa.concat_tables(_answers(model, rows) for rows in stream_rows(shards))
            out.table(f"{name}.parquet", answers.sort_by("question_id").drop_columns("question_id"))


def lesson_for(runner: Runner, member: Member, inputs: Inputs, seed: int, workers: int) -> Lesson:
    needs = member.needs
    lesson = Lesson(
        member, with_kinds(inputs.train, "questions", "labels", "split", *needs), inputs.context.needed(needs)
    )
    if not member.is_network:
        return lesson
    settled = member.having({"precision": runner.precision(member.settings.model_dump()["precision"])})
    return replace(lesson, member=settled, seed=seed, device=runner.device, workers=workers)


class Trial(NamedTuple):
    member: str
    variant: str
    train: str
    seed: int

    def __str__(self) -> str:
        return "/".join(filter(None, (self.member, self.train, self.variant.replace("/", " "), f"seed {self.seed}")))

    def about(self, member: Member) -> dict[str, object]:
        """Its configuration in Tune."""
        known = {"name": str(self), "model": self.member, "train": self.train, "variant": self.variant}
        return known | {"seed": self.seed, "settings": member.settings.model_dump(mode="json")}


@dataclass
class Trained:
    systems: list[System]
    units: dict[Trial, Unit[Training]]
    predictions: dict[Trial, Unit[None]]
    seeds: int

    def _trials(self, system: System) -> list[list[Trial]]:
        members = grid.members(system.model)
        return [[Trial(member, *system[1:], seed) for member in members] for seed in range(self.seeds)]

    def answers(self, system: System, test: str) -> list[list[CachedFile]]:
        """For each seed, each member's predictions."""
        return [[self.predictions[trial][f"{test}.parquet"] for trial in some] for some in self._trials(system)]

    def validation_answers(self, system: System) -> list[list[CachedFile]]:
        return [[self.units[trial][VALIDATION] for trial in some] for some in self._trials(system)]


def _predictor(name: str, lesson: Lesson, inputs: Inputs) -> Callable[[Unit[Training]], Step[None]]:
    member, needs = lesson.member, lesson.member.needs
    tests = {
        test: with_kinds(shards, "questions", *needs)
        for test, shards in inputs.tests.items()
        if name in grid.members(grid.PAPERS_MODEL) or not test.endswith(CORRECTED)
    }
    context, resources = replace(inputs.context, crops=inputs.test_crops).needed(needs), TASK
    if not member.is_network:
        resources = DRIVER
    return lambda trained: Step(predict, member, trained[WEIGHTS], tests, context).on(resources)


def train_grid(
    runner: Runner, experiment: Experiment, settings: Settings, searched: "Searched", under_train: bool
) -> Trained:
    variants, steps, predictors = settings.variants(), dict[Trial, Step[Training]](), {}
    for (variant, train_set), inputs in experiment.inputs.items():
        for name, member in experiment.grid.members.items():
            member = variants[variant].configure(member).having(searched.winner(name, train_set, variant))
            for seed in range(settings.seeds):
                trial, lesson = (
                    Trial(name, variant, train_set, seed),
                    lesson_for(runner, member, inputs, seed, settings.workers),
                )
                step, predictors[trial] = Step(train, lesson), _predictor(name, lesson, inputs)
                step.about = trial.about(lesson.member)
                if not member.is_network:
                    step = step.on(DRIVER)
                elif under_train:
                    step = step.on(replace(TRIAL, workers=settings.workers))
                elif runner.device == "cpu":  # the trial's actor is warm, and holds no GPU idle meanwhile
                    step.follow_up = predictors[trial]
                steps[trial] = step
    systems = _systems(experiment, steps)
    # The slowest should start first. Where effort does not tell, the grid lists cheap models first.
    members = enumerate(experiment.grid.members.items())
    rank = {name: (-member.settings.effort(), -position) for position, (name, member) in members}
    runner.run("Training", [steps[trial] for trial in sorted(steps, key=lambda t: (rank[t.member], t))])
    units = {trial: runner[step] for trial, step in steps.items()}
    predictions = runner.run("Predicting", [predictors[trial](unit) for trial, unit in units.items()])
    return Trained(systems, units, dict(zip(units, predictions, strict=True)), settings.seeds)


def _systems(experiment: Experiment, steps: dict[Trial, Step[Training]]) -> list[System]:
    """A variant makes a row only of the models that it changes."""

    def is_affected(system: System) -> bool:
        trials = [Trial(member, *system[1:], 0) for member in grid.members(system.model)]
        return any(steps[trial].path != steps[trial._replace(variant="")].path for trial in trials)

    every = [System(model, *key) for model in experiment.grid.models for key in experiment.inputs]
    systems = [system for system in every if not system.variant or is_affected(system)]
    for variant in dict.fromkeys(variant for variant, _ in experiment.inputs):
        if all(system.variant != variant for system in systems):
            experiment.summary.left_out.append(f"the variant {variant}: it changes none of the chosen models")
    return systems
