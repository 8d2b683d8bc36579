"""The sets that a job trains and tests on, as preparing hands them to the grid, for scenes and photos alike."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from binvqa.config import MAIN_SET, Settings
from binvqa.datasets.description import Part
from binvqa.datasets.splitter import Splitter
from binvqa.engine.cache import Attempt, CachedFile
from binvqa.engine.keys import digest
from binvqa.engine.runner import Runner
from binvqa.engine.stage import TASK, Step, stage
from binvqa.errors import DataError
from binvqa.grid import Grid
from binvqa.pipeline.files import ImageList
from binvqa.pipeline.reading import Dataset
from binvqa.pipeline.rows import ContextFiles, Shards, WordVectors, add_kind
from binvqa.pipeline.shards import Joined
from binvqa.runs.record import DataSummary

if TYPE_CHECKING:
    from binvqa.pipeline.words import VectorSource

CORRECTED = " corrected"  # ends the name of a test set's rows with corrected tuples and alignments


class Sets(NamedTuple):
    grid: Grid
    trains: dict[str, Part]
    tests: dict[str, Part]
    left_out: list[str]  # what the data lacks for the rest


@dataclass
class Inputs:
    """One training set under one variant, and the test sets as seen through what was fitted to it."""

    train: Shards
    tests: dict[str, Shards]
    context: ContextFiles = field(default_factory=ContextFiles)
    test_crops: tuple[CachedFile, ...] = ()


@dataclass
class Experiment:
    grid: Grid
    inputs: dict[tuple[str, str], Inputs]  # by variant and training set
    summary: DataSummary
    pictures: ImageList | None = None  # those that a gallery may show
    vectors: WordVectors | None = None
    encoders: dict[str, Any] = field(default_factory=dict)  # by variant: how photos were encoded


def choose_sets(dataset: Dataset, grid: Grid, settings: Settings) -> Sets:
    """Whatever the data has, of what the settings ask for."""
    dataset.problems.raise_errors(settings.skip_bad_rows)
    facts, asked = dataset.ingested.info, {name.lower() for name in settings.train_sets}
    trains = facts.description.trains
    if unknown := asked - {MAIN_SET, *trains}:
        raise DataError(f"train_sets: {dataset.location} has no set {min(unknown)!r}; choose from {', '.join(trains)}")
    if MAIN_SET in asked:
        asked.update([name for name, part in trains.items() if part in facts.parts][-1:] or trains)
    left_out: list[str] = []
    wanted = {name: part for name, part in trains.items() if name in asked or not asked}
    trains = _present(dataset, "training", wanted, left_out)
    tests = _present(dataset, "testing", {test.name: test.part for test in facts.description.test_sets}, left_out)
    if not facts.holds_scenes and not facts.images:
        if seeing := [model for model in grid.models if grid.sees(model)]:
            left_out.append(f"{', '.join(seeing)}: the data has no scene files")
        if not (grid := grid.keeping([model for model in grid.models if model not in seeing])).models:
            raise DataError(f"{dataset.location}: nothing to train. Left out {left_out[-1]}")
    return Sets(grid, trains, tests, left_out)


def _present(dataset: Dataset, verb: str, wanted: dict[str, Part], left_out: list[str]) -> dict[str, Part]:
    facts = dataset.ingested.info
    found = {name: part for name, part in wanted.items() if part in facts.parts}
    if not found:
        names = " or ".join(map(str, wanted.values())) or "val, dev or test"
        kind = "questions with photos" if dataset.photos else "yes/no questions"
        raise DataError(f"{dataset.location}: has no annotated {kind} in a {names} split")
    for name, part in wanted.items():
        if name not in found:
            others = "".join(f" and on {t.name}" for t in facts.description.tests if t.part == part and t.name != name)
            left_out.append(f"{verb} on the {name} set{others}: the data has no {part} questions")
    return found


def summarise(dataset: Dataset, joined: Joined, left_out: list[str], vectors: "VectorSource | None") -> DataSummary:
    """What a run records about its data."""
    if empty := [part for part, rows in joined.facts.rows.items() if not rows]:
        raise DataError(f"{dataset.location}: no {empty[0]} question is left once the bad rows are skipped")
    notes, description = list(dataset.ingested.info.notes), dataset.ingested.info.description
    if strays := joined.facts.stray_torsos:
        notes.append(f"In {len(strays):,} scenes a torso is not at its person's x, y; `binvqa check` lists them.")
    return DataSummary(
        location=str(dataset.location).encode(errors="backslashreplace").decode(),
        generated=description.generated,
        rows=joined.facts.rows,
        majority_only=joined.facts.majority_only,
        dropped=dict(dataset.problems.dropped),
        left_out=left_out,
        notes=notes,
        vectors=vectors.name if vectors else "",
        files=dataset.ingested.info.fingerprints | ({"word vectors": digest(vectors)} if vectors else {}),
        description=description,
    )


@stage(TASK)
def split(out: Attempt, questions: list[CachedFile], fraction: float) -> None:
    """For each shard, which rows are `validation`, and which are `kept` when the set is cut down to `fraction`."""
    families = pa.concat_tables(file.table(["family_id"]) for file in questions)["family_id"].to_numpy()
    train, validation = Splitter(families).hold_out(train_fraction=fraction)
    marks = pa.table({"validation": validation, "kept": train | validation})
    ends = np.cumsum([file.rows for file in questions])
    for number, (file, end) in enumerate(zip(questions, ends, strict=True)):
        out.table(f"{number}.parquet", marks.slice(end - file.rows, file.rows))


def hold_out_validation(
    runner: Runner, joined: Joined, sets: Sets, summary: DataSummary, settings: Settings
) -> Experiment:
    steps = {
        (variant, name): Step(split, [shard["questions"] for shard in joined.parts[part]], chosen.train_fraction)
        for variant, chosen in settings.variants().items()
        for name, part in sets.trains.items()
    }
    runner.run("Holding out validation", list(steps.values()))
    inputs = {}
    for (variant, name), step in steps.items():
        shards = joined.parts[sets.trains[name]]
        train = add_kind(shards, "split", [runner[step][f"{number}.parquet"] for number in range(len(shards))])
        inputs[variant, name] = Inputs(train, {test: joined.parts[part] for test, part in sets.tests.items()})
    return Experiment(sets.grid, inputs, summary)
