"""Each shard's rows flow through three operators: read the questions, add their tuples, and join them to their scenes.

A shard ends as a file for each part and kind of column, so that a model depends only on what it reads.
"""

import hashlib
from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from binvqa.columns import concat_columns, numbers
from binvqa.datasets.dataset import COLUMNS
from binvqa.datasets.description import Part
from binvqa.datasets.images import Found, examine, match_images
from binvqa.datasets.problems import Problems
from binvqa.datasets.scene import UNKNOWN, content_key
from binvqa.datasets.scene_file import MAX_SCENE_BYTES, read_scene
from binvqa.datasets.scenes import Scenes, scene_table
from binvqa.engine.cache import Attempt
from binvqa.engine.runner import Runner
from binvqa.engine.stage import TASK, Rows, Step, stage
from binvqa.language.tuples import QuestionTuple
from binvqa.photos.images import MAX_BYTES, check_photo, open_photo
from binvqa.pipeline.files import ImageList
from binvqa.pipeline.parsing import add_tuples, find_tuples, read_questions
from binvqa.pipeline.reading import Dataset, Shard
from binvqa.pipeline.rows import Shards

KINDS = ("questions", "labels", "ids", "scenes")


@dataclass(frozen=True)
class Images:
    """A shard's scene files or photos, and how to read them."""

    listed: ImageList
    photos: bool
    thorough: bool
    decodes: bool  # whether every photo is decoded here, which alone finds damage in the middle of one


class Facts(msgspec.Struct):
    """About one shard, or summed over all."""

    problems: dict[str, Any] = {}
    rows: dict[str, int] = {}  # by part
    majority_only: list[str] = []  # the parts without ten answers
    scene_ids: list[int] = []  # of the scenes that tables ask about
    scene_words: list[str] = []
    outside_the_library: list[str] = []
    stray_torsos: list[str] = []  # scene files


@dataclass
class Joined:
    parts: dict[Part, Shards]
    facts: Facts


def _photo_content(decodes: bool, data: bytes, name: str) -> list[str]:
    """Checks it, so that a bad one is named before hours are spent on the others."""
    (open_photo if decodes else check_photo)(data, name)
    return [hashlib.sha256(data).hexdigest()]


def _read_images(images: Images, problems: Problems) -> tuple[list[Found], pa.Table | None]:
    """The readable ones, and a row for each if they are scenes."""
    listed = images.listed.read()
    limit, decode = (
        (MAX_BYTES, partial(_photo_content, images.decodes)) if images.photos else (MAX_SCENE_BYTES, read_scene)
    )
    found, contents = [], list[Any]()
    results = examine([image.entry for image in listed], limit, decode, images.thorough)
    for (split, image_id, entry), result in zip(listed, results, strict=True):
        if isinstance(result, str):
            problems.add_skippable(f"{entry.path}: {result}")
        else:
            contents.append(result)
            content = contents[-1][0] if images.photos else content_key(contents[-1])
            found.append(Found(split, image_id, entry.path, content))
    return found, None if images.photos else scene_table(contents)


def _describe(table: pa.Table | None, files: list[Found], problems: Problems) -> Facts:
    """`table` has different scenes: those of the files, if there are any."""
    if table is None:
        return Facts(problems.to_builtins())
    scenes = Scenes.from_table(table)
    return Facts(
        problems.to_builtins(),
        scene_ids=table["image_id"].to_pylist() if "image_id" in table.column_names else [],
        scene_words=sorted(scenes.texts()),
        outside_the_library=sorted(set(scenes.label[scenes.clipart[scenes.owner] & (scenes.name == UNKNOWN)])),
        stray_torsos=[files[row].path for row in scenes.with_stray_torso()] if files else [],
    )


@stage(TASK)
def join(out: Attempt, rows: pa.Table, parts: list[Part], images: Images) -> Facts:
    """Rows whose scene or photo cannot be read are dropped, and counted."""
    problems, counts, majority_only = Problems(), {}, []
    found, shown = _read_images(images, problems)
    kinds = COLUMNS | {"scenes": scene_table([]).column_names}
    kinds["questions"] = [*kinds["questions"], *QuestionTuple._fields]
    for part in parts:
        own = rows.filter(pc.equal(rows["part"], part.file))
        if images.listed.count:
            own, positions = match_images(part, own, found, problems, "photo" if images.photos else "scene")
            own = own if shown is None else concat_columns([own, shown.take(positions)])
        counts[str(part)] = len(own)
        for kind, columns in kinds.items():
            if len(own) and columns[0] in own.column_names:
                out.table(f"{part.file}.{kind}.parquet", own.select([c for c in columns if c in own.column_names]))
        if len(own) and not own["answers"][0].as_py():
            majority_only.append(str(part))
    if kinds["scenes"][0] in rows.column_names:
        shown = rows.take(np.unique(numbers(rows, "image_id"), return_index=True)[1])
    return msgspec.structs.replace(_describe(shown, found, problems), rows=counts, majority_only=majority_only)


@stage(TASK)
def inspect(out: Attempt, images: Images) -> Facts:
    """For images that no question asks about."""
    problems = Problems()
    found, shown = _read_images(images, problems)
    return _describe(shown, found, problems)


def read_shards(runner: Runner, dataset: Dataset, parse: bool, thorough: bool, skipping: bool = False) -> Joined:
    """Adds what is wrong to the data set's problems. A job that is `skipping` bad rows must find them all here."""
    parts = dataset.ingested.info.parts
    tuples = find_tuples(runner, [dataset.ingested[name] for name in dataset.ingested.info.texts]) if parse else None

    def step(shard: Shard) -> Step[Facts]:
        images = Images(shard.images, dataset.photos, thorough, dataset.photos and (thorough or skipping))
        if not shard.rows:
            return Step(inspect, images)
        rows = Rows(read_questions, shard.rows)
        return (rows.then(add_tuples, tuples) if tuples else rows).into(join, parts, images)

    label = "Checking photos" if dataset.photos else "Reading scenes"
    units = runner.run(label, [step(shard) for shard in dataset.shards])
    rows = Counter(dict.fromkeys(map(str, parts), 0))
    for unit in units:
        dataset.problems.merge(unit.info.problems)
        rows.update(unit.info.rows)
    facts = Facts(
        rows=dict(rows),
        majority_only=[str(part) for part in parts if any(str(part) in unit.info.majority_only for unit in units)],
        scene_ids=sorted({id_ for unit in units for id_ in unit.info.scene_ids}),
        scene_words=sorted({word for unit in units for word in unit.info.scene_words}),
        outside_the_library=sorted({name for unit in units for name in unit.info.outside_the_library}),
        stray_torsos=sorted({path for unit in units for path in unit.info.stray_torsos}),
    )
    shards = {
        part: [
            {kind: unit[name] for kind in KINDS if (name := f"{part.file}.{kind}.parquet") in unit}
            for unit in units
            if unit.info.rows.get(str(part))
        ]
        for part in parts
    }
    return Joined(shards, facts)


def join_shards(runner: Runner, dataset: Dataset, skip_bad_rows: bool, parse: bool) -> Joined:
    """Raises at a problem that may not be skipped: before the work if it is known by then."""
    dataset.problems.raise_errors(skip_bad_rows)
    joined = read_shards(runner, dataset, parse, thorough=False, skipping=skip_bad_rows)
    dataset.problems.raise_errors(skip_bad_rows)
    return joined
