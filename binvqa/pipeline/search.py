"""The search: for each member and training set, the settings with the lowest validation loss. It sees no test row.

It is successive halving. All candidates train for a few epochs, the better half goes on for more, and so on. A round
is judged only when all its trials are over, so the winner does not depend on which worker was quicker.
"""

import math
from dataclasses import dataclass, field
from typing import Any

import msgspec

from binvqa.config import Settings
from binvqa.engine.cache import Attempt
from binvqa.engine.runner import Runner
from binvqa.engine.stage import TRIAL, Step, stage
from binvqa.errors import BinvqaError, Diverged
from binvqa.grid import Grid
from binvqa.models.member import Member
from binvqa.models.settings import Need
from binvqa.pipeline.sets import Experiment
from binvqa.pipeline.training import Lesson, Trial, learn, lesson_for
from binvqa.runs.record import Tried
from binvqa.search_space import draw

ROUNDS = (1 / 6, 1 / 3, 1)  # the share of max_epochs that each may take
FEWEST_EPOCHS = 2  # after one, the largest learning rate nearly always leads
DIGITS = 6  # of a loss


class Outcome(msgspec.Struct):
    epochs: int
    validation_loss: float | None  # none if training diverged


@stage(TRIAL)
def try_settings(out: Attempt, lesson: Lesson) -> Outcome:
    with lesson.member.blamed():
        try:
            model, training, validation = learn(out, lesson)
        except Diverged as error:
            return Outcome(error.epoch, None)
        return Outcome(len(training.history), round(model.log_loss(validation), DIGITS))


def _candidates(member: Member, settings: Settings) -> list[dict[str, Any]]:
    """Values for those of the searched settings that the member has. Empty if they make no difference to it."""
    space = {name: values for name, values in settings.search.items() if name in member.settable}
    drawn = draw(space, settings.search_trials) if space else []
    if all(member.having(values).settings == member.settings for values in drawn):
        return []
    return list({member.having(values).settings.model_dump_json(): values for values in drawn}.values())


def all_needs(grid: Grid, settings: Settings) -> set[Need]:
    """What any member needs, under any variant and any candidate."""
    members = [chosen.configure(member) for chosen in settings.variants().values() for member in grid.members.values()]
    return {need for m in members for values in [{}, *_candidates(m, settings)] for need in m.having(values).needs}


@dataclass
class Searched:
    tried: list[Tried] = field(default_factory=list)

    def winner(self, member: str, train: str, variant: str) -> dict[str, Any]:
        """A variant keeps its own value."""
        won = [tried.settings for tried in self.tried if tried.chosen and (tried.model, tried.train) == (member, train)]
        return {name: value for values in won for name, value in values.items() if name != variant.partition("=")[0]}


@dataclass
class _Candidate:
    member: Member
    tried: Tried
    is_over: bool = False  # more epochs would change nothing


def search(runner: Runner, experiment: Experiment, settings: Settings) -> Searched:
    members = {name: settings.configure(member) for name, member in experiment.grid.members.items()}
    races = [
        [_Candidate(member.having(values), Tried(name, train, values)) for values in candidates]
        for name, member in members.items()
        if (candidates := _candidates(member, settings))
        for variant, train in experiment.inputs
        if not variant
    ]
    reached = {name for race in races for name in race[0].tried.settings}
    idle = [name for name in settings.search if name not in reached]
    experiment.summary.left_out += [f"the search of {name}: it changes none of the chosen models" for name in idle]
    searched = Searched([candidate.tried for race in races for candidate in race])
    for number, share in enumerate(ROUNDS if races else (), 1):
        running = [candidate for race in races for candidate in race if not candidate.is_over]
        _run_round(runner, experiment, running, share, f"Searching, round {number} of {len(ROUNDS)}")
        races = [_better_half(race) for race in races]
    for winner, *_ in races:
        winner.tried.chosen = True
    return searched


def _run_round(runner: Runner, experiment: Experiment, running: list[_Candidate], share: float, label: str) -> None:
    steps, limits = [], []
    for candidate in running:
        tried, most = candidate.tried, candidate.member.settings.model_dump()["max_epochs"]
        limit = min(most, max(FEWEST_EPOCHS, math.ceil(share * most)))
        member = candidate.member.having({"max_epochs": limit})
        step = Step(try_settings, lesson_for(runner, member, experiment.inputs["", tried.train], seed=0, workers=1))
        values = " ".join(f"{name}={value}" for name, value in (tried.settings | {"max_epochs": limit}).items())
        step.about = Trial(tried.model, f"search {values}", tried.train, 0).about(member)
        steps.append(step)
        limits.append(limit)
    for candidate, limit, unit in zip(running, limits, runner.run(label, steps), strict=True):
        candidate.tried.epochs, candidate.tried.validation_loss = unit.info.epochs, unit.info.validation_loss
        candidate.is_over = unit.info.epochs < limit


def _better_half(race: list[_Candidate]) -> list[_Candidate]:
    """The best first. Of equals, the one that was drawn first wins."""
    if not (sound := [candidate for candidate in race if candidate.tried.validation_loss is not None]):
        raise BinvqaError(f"search: {race[0].tried.model} diverged with every candidate; try lower learning rates")
    return sorted(sound, key=lambda candidate: candidate.tried.validation_loss or 0)[: math.ceil(len(race) / 2)]
