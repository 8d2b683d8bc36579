"""The stages that only scenes have: the demo's data, corrections, what is fitted to a training set, and features."""

import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import pyarrow as pa

from binvqa.columns import concat_columns, numbers
from binvqa.config import Settings
from binvqa.datasets.corrections import apply_corrections, read_corrections
from binvqa.datasets.entries import check_file_size
from binvqa.datasets.problems import format_examples
from binvqa.datasets.scenes import Scenes
from binvqa.engine.cache import Attempt, CachedFile
from binvqa.engine.keys import digest
from binvqa.engine.runner import Runner
from binvqa.engine.stage import DRIVER, TASK, Rows, Step, stage
from binvqa.errors import DataError
from binvqa.grid import PAPERS_MODEL
from binvqa.pipeline.reading import CORRECTIONS, Dataset
from binvqa.pipeline.rows import Shards, WordVectors, add_kind, read_rows, sample_rows, stream_rows, with_kinds
from binvqa.pipeline.sets import CORRECTED, Experiment
from binvqa.scenes.features import SLOTS, feature_table
from binvqa.scenes.fitted import Fitted
from binvqa.scenes.vocabulary import Unseen
from binvqa.storage import Location, locate

FITTED_SCENES = 40_000  # the vocabulary and the mixtures see no more; the official training sets have half as many


@stage(DRIVER)
def demo(out: Attempt, scenes: int) -> None:
    from binvqa.datasets.generated.archives import write_archives
    from binvqa.datasets.generated.examples import Recipe

    with tempfile.TemporaryDirectory() as folder:
        write_archives(Path(folder), Recipe(scenes))
        for file in sorted(Path(folder).iterdir()):
            out.write(file.name, file.read_bytes())


def demo_data(runner: Runner, scenes: int) -> Location:
    return runner.one("Generating demo scenes", Step(demo, scenes)).folder


@dataclass(frozen=True)
class Corrections:
    files: list[tuple[str, bytes]]  # name, content

    @property
    def key(self) -> list[str]:
        return [digest(content) for _, content in self.files]


class Corrected(msgspec.Struct):
    shards: dict[str, list[int]]  # by test set: those that have a corrected row
    notes: list[str]


def find_corrections(dataset: Dataset, settings: Settings) -> Corrections | None:
    if settings.corrections:
        with locate(settings.corrections).open() as file:
            check_file_size(file.seek(0, 2), settings.corrections)
        return Corrections([(settings.corrections, locate(settings.corrections).read())])
    if CORRECTIONS in dataset.ingested:
        return Corrections(msgspec.msgpack.decode(dataset.ingested[CORRECTIONS].read()))
    return None


@stage(TASK)
def correct(out: Attempt, tests: dict[str, Shards], corrections: Corrections) -> Corrected:
    """The rows of each test set that have corrections, corrected."""
    (by_id, ignored), used, corrected = read_corrections(corrections.files), set[str](), defaultdict(list)
    for test, shards in tests.items():
        others = {kind: shards[0][kind].table().column_names for kind in ("labels", "ids", "scenes")}
        for number, shard in enumerate(shards):
            if not len(rows := apply_corrections(read_rows([shard]), by_id)):
                continue
            corrected[test].append(number)
            used.update(map(str, rows["given_id"].to_pylist()))
            questions = rows.drop_columns([name for columns in others.values() for name in columns])
            for kind, columns in (others | {"questions": questions.column_names}).items():
                out.table(f"{test}.{number}.{kind}.parquet", rows.select(columns))
    notes = [f"Keys of the corrections that are not read: {format_examples(ignored)}."] if ignored else []
    if unused := [id_ for id_ in by_id if id_ not in used]:
        notes.append(
            f"{len(unused):,} of the {len(by_id):,} corrections are not used, because they match no yes/no "
            f"question that is tested on (question_id {format_examples(unused)})."
        )
    return Corrected(corrected, notes)


def add_corrected_tests(runner: Runner, experiment: Experiment, corrections: Corrections, settings: Settings) -> None:
    if PAPERS_MODEL not in experiment.grid.models:
        note = f"The corrections are not used: their analysis needs {PAPERS_MODEL} among the models."
        experiment.summary.notes.append(note)
        return
    plain = [inputs for (variant, _), inputs in experiment.inputs.items() if not variant]
    tests = dict(plain[0].tests)
    unit = runner.one("Applying corrections", Step(correct, tests, corrections))
    if settings.corrections and not unit.info.shards:
        cause = "none of its question_ids is a yes/no question that is tested on."
        raise DataError(" ".join([f"{settings.corrections}: {cause}", *unit.info.notes]))
    experiment.summary.notes += unit.info.notes
    for test, numbered in unit.info.shards.items():
        shards = [{kind: unit[f"{test}.{number}.{kind}.parquet"] for kind in tests[test][0]} for number in numbered]
        for inputs in plain:
            inputs.tests[test + CORRECTED] = shards


def _without_validation(rows: pa.Table) -> pa.Table:
    return rows.filter(~numbers(rows, "validation"))


@stage(TASK)
def fit(out: Attempt, shards: Shards, alignment: str) -> None:
    """Alignment, mixtures and pose clusters, fitted to one training set without its validation rows."""
    sample = _without_validation(sample_rows(shards, "image_id", FITTED_SCENES))
    every_row = map(_without_validation, stream_rows(shards))
    fitted = Fitted.fit(sample, alignment == "signed", alignment == "cooccurrence", every_row)
    out.write("fitted.safetensors", fitted.to_bytes())


def add_fitted(runner: Runner, experiment: Experiment, settings: Settings) -> None:
    if any("scenes" not in inputs.train[0] for inputs in experiment.inputs.values()):
        raise DataError(f'{experiment.summary.location}: has no scenes, but a model needs what is "fitted" to them')
    variants = settings.variants()
    steps = [
        Step(fit, with_kinds(inputs.train, "questions", "labels", "scenes", "split"), variants[variant].alignment)
        for (variant, _), inputs in experiment.inputs.items()
    ]
    for inputs, unit in zip(experiment.inputs.values(), runner.run("Fitting alignments", steps), strict=True):
        inputs.context = replace(inputs.context, fitted=unit["fitted.safetensors"])


class Featured(msgspec.Struct):
    aligned_by: dict[str, int]  # phrases, by the way that they were aligned
    unseen: list[Unseen]


@stage(TASK)
def read_scenes(shard: dict[str, CachedFile]) -> pa.Table:
    return concat_columns([file.table() for file in shard.values()])


@stage(TASK)
def features(out: Attempt, rows: pa.Table, fitted: CachedFile, vectors: WordVectors) -> Featured:
    """A shard of A-IMG and H-IMG features."""
    learnt = Fitted.from_bytes(fitted.read())
    table = feature_table(rows, learnt, vectors.lexicon)
    out.table("features.parquet", table)
    aligned_by = Counter(way for slot in SLOTS for way in table[f"{slot}_aligned_by"].to_pylist())
    return Featured(aligned_by, learnt.vocabulary.unseen(Scenes.from_table(rows), vectors.lexicon))


def add_features(runner: Runner, experiment: Experiment) -> None:
    """Also notes how the test sets' phrases were aligned, and what their scenes have that training lacked."""
    steps: dict[tuple[str, str, str], list[Step[Featured]]] = {}  # by variant, training set and test set
    for (variant, train), inputs in experiment.inputs.items():
        assert inputs.context.fitted and experiment.vectors
        for test, shards in {"": inputs.train, **inputs.tests}.items():
            steps[variant, train, test] = [
                Rows(read_scenes, shard).into(features, inputs.context.fitted, experiment.vectors)
                for shard in with_kinds(shards, "questions", "scenes")
            ]
    runner.run("Extracting features", [step for some in steps.values() for step in some])
    aligned_by, unseen = defaultdict[str, Counter[str]](Counter), defaultdict(set)
    for (variant, train, test), some in steps.items():
        inputs, files = experiment.inputs[variant, train], [runner[step]["features.parquet"] for step in some]
        if not test:
            inputs.train = add_kind(inputs.train, "features", files)
            continue
        inputs.tests[test] = add_kind(inputs.tests[test], "features", files)
        for step in some if not variant and not test.endswith(CORRECTED) else ():
            aligned_by[train].update(runner[step].info.aligned_by)
            for kind, name, taken_for in runner[step].info.unseen:
                unseen[kind].add(f"{name} (taken for {taken_for})" if taken_for else name)
    experiment.summary.aligned_by = {train: dict(counts) for train, counts in aligned_by.items()}
    experiment.summary.notes += [
        f"Test scenes have {kind} names outside training's vocabulary "
        f"({len(names):,}: {format_examples(sorted(names))})."
        for kind, names in sorted(unseen.items())
    ]
