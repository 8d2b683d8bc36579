"""The stages that find each question's regions in its photo, and describe them.

Photos stream: CPU tasks read and decode them in their archive's order, and actors with the networks do the rest.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from binvqa.columns import flatten, hash_int64, list_column, offsets_of
from binvqa.config import Settings
from binvqa.datasets.entries import Entry, readers
from binvqa.engine.cache import Attempt, CachedFile, Unit
from binvqa.engine.runner import Runner
from binvqa.engine.stage import NETWORK, TASK, Rows, Step, stage
from binvqa.grid import Grid
from binvqa.language.parser import model_version
from binvqa.photos.crops import NO_QUERIES, REGIONS, roles_for
from binvqa.photos.images import open_photo
from binvqa.photos.networks import Networks, photo_networks
from binvqa.photos.views import views
from binvqa.pipeline.files import Files
from binvqa.pipeline.reading import Dataset
from binvqa.pipeline.rows import Shards, add_kind
from binvqa.pipeline.sets import Experiment
from binvqa.storage.formats import from_tensors, to_json, to_tensors

USUAL_PHOTOS, MOST_PHOTOS = 48, 64  # in a step
SMALL_SET, SMALLER_STEPS = 1000, 4  # fewer photos than that get steps a quarter the size, to keep every core busy
LONGEST_SIDE = 1280  # of a photo that VGG-16 crops, so that a step's pixels fit in memory; COCO's have 640


class Plan(NamedTuple):
    regions: list[int]  # those of the five that the job's models read
    networks: dict[str, Networks]  # by variant


def plan_regions(runner: Runner, grid: Grid, settings: Settings) -> Plan:
    """A job calls this early, so that a missing model stops it before any work. A user's model gets all regions."""
    seeing = [member for member in grid.members.values() if member.needs & {"regions", "crops"}]
    regions = sorted({region for m in seeing for name in m.fixed.get("regions", REGIONS) for region in REGIONS[name]})
    if not regions:
        return Plan([], {})
    roles, precision = roles_for(regions), runner.precision(settings.precision)
    variants = settings.variants().items()
    return Plan(regions, {name: photo_networks(chosen, roles, runner.device, precision) for name, chosen in variants})


@stage(TASK)
def queries(out: Attempt, questions: CachedFile, parser: str) -> None:
    """The noun phrases of a shard's questions. `parser` is the spaCy model's version."""
    from binvqa.photos.queries import queries

    distinct = questions.table(["question"])["question"].unique().to_pylist()
    out.write("queries.json", to_json(dict(zip(distinct, queries(distinct, "noun_phrases"), strict=True)), indent=-1))


@stage(TASK)
def decode(photos: Files, networks: Networks) -> pa.Table:
    """Each photo's pixels, at the size of each network."""
    packed = []
    for entry, read in zip(photos.entries, readers(photos.entries), strict=True):
        photo = open_photo(read(), entry.path)
        if not networks["encoder"].side:
            photo.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        packed.append(to_tensors(views(photo, networks)))
    return pa.table({"views": pa.array(packed, pa.large_binary())})


@stage(NETWORK)
def look(out: Attempt, pixels: pa.Table, asked: list[list[list[str]]], networks: Networks, regions: list[int]) -> None:
    """Each distinct crop's features, and each question's regions. `asked` has the queries by photo and question."""
    from binvqa.photos.looking import describe, find

    photos = [from_tensors(packed.as_py())[0] for packed in pixels["views"]]
    found = find(photos, asked, networks)
    features, crops = describe(photos, found, networks["encoder"], regions)
    out.table("crops.parquet", pa.table({"features": list(features)}))
    boxes, scores = (np.concatenate(arrays).reshape(len(crops), -1) for arrays in zip(*found, strict=True))
    out.table("regions.parquet", pa.table({"crops": list(crops), "boxes": list(boxes), "scores": list(scores)}))


@stage(TASK)
def gather(out: Attempt, regions: list[CachedFile], first_crops: list[int], places: list[list[int]]) -> None:
    """Each shard's regions, with crops numbered across the whole set. `places` has its rows' numbers in `regions`."""
    tables = []
    for file, first in zip(regions, first_crops, strict=True):
        table = file.table()
        crops, offsets = flatten(table, "crops")
        tables.append(table.drop_columns("crops").append_column("crops", list_column(crops + first, offsets)))
    whole = pa.concat_tables(tables).combine_chunks()
    for number, rows in enumerate(places):
        out.table(f"{number}.parquet", whole.take(rows))


def in_archive_order(files: dict[int, Entry]) -> Iterator[list[int]]:
    """The photos' ids, in steps. A hash of an id ends a step, so one photo more or less changes one step, not all."""
    ids = sorted(
        files, key=lambda id_: ("" if files[id_].is_loose else files[id_].container.uri, files[id_].offset, id_)
    )
    usual, most = (size // (SMALLER_STEPS if len(ids) < SMALL_SET else 1) for size in (USUAL_PHOTOS, MOST_PHOTOS))
    ends = np.flatnonzero(hash_int64(np.array(ids)) % usual == 0) + 1
    for run in np.split(ids, ends):
        if len(run):
            yield from (step.tolist() for step in np.array_split(run, -(-len(run) // most)))


class _Set(NamedTuple):
    """A training or test set's photos, as steps."""

    steps: list[Step[None]]
    places: list[list[int]]  # for each shard, where its rows come among the regions that the steps find


def _asked(runner: Runner, shards: Shards, query: str) -> dict[str, list[str]]:
    """The queries of those questions that are not their own."""
    steps = [Step(queries, shard["questions"], model_version()) for shard in shards if query != "question"]
    units = runner.run("Finding noun phrases", steps)
    return {question: phrases for unit in units for question, phrases in unit["queries.json"].json().items()}


def _plan_set(
    runner: Runner, shards: Shards, files: dict[int, Entry], networks: Networks, regions: list[int], query: str
) -> _Set:
    """Without a retriever, a photo's questions all have the same regions, and so play no part in its step."""
    retrieves = "retriever" in networks
    phrases, about = _asked(runner, shards, query) if retrieves else {}, defaultdict(list)
    for number, shard in enumerate(shards):
        for row, item in enumerate(shard["questions"].table(["image_id", "question"]).to_pylist()):
            about[item["image_id"]].append((number, row, phrases.get(item["question"], [item["question"]])))
    steps, places, place = [], [[0] * shard["questions"].rows for shard in shards], 0
    for ids in in_archive_order({image_id: files[image_id] for image_id in about}):
        asked = [[texts for _, _, texts in about[image_id]] if retrieves else NO_QUERIES for image_id in ids]
        steps.append(Rows(decode, Files([files[id_] for id_ in ids]), networks).into(look, asked, networks, regions))
        for image_id, questions in zip(ids, asked, strict=True):
            for position, (number, row, _) in enumerate(about[image_id]):
                places[number][row] = place + position if retrieves else place
            place += len(questions)
    return _Set(steps, places)


def _with_regions(runner: Runner, shards: Shards, planned: _Set) -> tuple[Shards, tuple[CachedFile, ...]]:
    """The set's shards, and the files of crops that their regions point into."""
    units: list[Unit[None]] = [runner[step] for step in planned.steps]
    crops = tuple(unit["crops.parquet"] for unit in units)
    first_crops = offsets_of([file.rows for file in crops])[:-1].tolist()
    step = Step(gather, [unit["regions.parquet"] for unit in units], first_crops, planned.places)
    gathered = runner.one("Gathering regions", step)
    return add_kind(shards, "regions", [gathered[f"{number}.parquet"] for number in range(len(shards))]), crops


def add_regions(runner: Runner, experiment: Experiment, dataset: Dataset, plan: Plan, settings: Settings) -> None:
    description, variants = dataset.ingested.info.description, settings.variants()
    for (variant, train), inputs in experiment.inputs.items():
        (test,), networks = description.test_sets, plan.networks[variant]
        sets = (inputs.train, description.trains[train].split), (inputs.tests[test.name], test.part.split)
        in_train, in_test = (
            _plan_set(runner, shards, dataset.readable_images(split), networks, plan.regions, variants[variant].query)
            for shards, split in sets
        )
        runner.run("Looking at photos", in_train.steps + in_test.steps)
        inputs.train, crops = _with_regions(runner, inputs.train, in_train)
        inputs.context = replace(inputs.context, crops=crops)
        inputs.tests[test.name], inputs.test_crops = _with_regions(runner, inputs.tests[test.name], in_test)
        experiment.encoders[variant] = {role: network._asdict() for role, network in networks.items()}
        experiment.summary.files |= {net.model: net.revision for net in networks.values() if net.model}
