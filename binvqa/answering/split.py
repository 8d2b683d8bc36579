"""`binvqa predict`: answers to all the yes/no questions of a split."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa

from binvqa.answering.kinds import NO_SCENE
from binvqa.answering.photos import PhotoModel
from binvqa.answering.scenes import SceneModel
from binvqa.columns import concat_columns, numbers
from binvqa.datasets.dataset import COLUMNS, SOURCE_COLUMNS, ColumnMap
from binvqa.datasets.description import Part
from binvqa.datasets.entries import Image, list_entries
from binvqa.datasets.images import Found, examine, match_images
from binvqa.datasets.loading import load_part, select_split
from binvqa.datasets.problems import Problems
from binvqa.datasets.readers.document import Document
from binvqa.datasets.readers.registry import check_column_map
from binvqa.datasets.scene import content_key
from binvqa.datasets.scene_file import MAX_SCENE_BYTES, read_scene
from binvqa.datasets.scenes import scene_table
from binvqa.errors import BinvqaError, DataError
from binvqa.evaluation.predictions import PREDICTIONS_FILE
from binvqa.progress import progress, say
from binvqa.storage import Location


def predict_split(
    model_for: Callable[[str], SceneModel | PhotoModel],
    data: Location,
    requested: Part,
    column_map: ColumnMap,
    skip_bad_rows: bool,
) -> tuple[list[dict[str, Any]], str]:
    """The answers, and whose they are. `model_for` gives the model for a kind of scene."""
    problems = Problems()
    read = load_part(list_entries(data, problems), problems, requested, column_map)
    problems.raise_errors(skip_bad_rows)
    check_column_map([file.table for file in read.files if file.table], column_map)
    model = model_for(read.description.scenes if read.scenes is not None or read.images else NO_SCENE)
    if not isinstance(model, SceneModel):
        raise BinvqaError("predict is for scenes; a photo run's answers are in its predictions.parquet")
    select_split(read, requested.split, problems, _read_held_out(model.trained.folder) if read.needs_test_set else ())
    rows = pa.table({})
    for part, rows in read.parts.items():  # there is at most one
        if read.scenes is not None:
            rows = read.join_scenes(rows)
        elif model.trained.sees:
            if not read.images:
                raise DataError(
                    f"{data}: has no scenes for its questions{part.format_suffix()}, "
                    f"and {model.trained.model} needs them"
                )
            rows = _with_scenes(rows, part, read.images, problems)
    problems.raise_errors(skip_bad_rows)
    for line in (*read.notes, *problems.describe_dropped()):
        say(line)
    if not len(rows):
        raise DataError(f"{data}: has no usable yes/no question in {requested.split}")
    with progress("Answering", 0):
        answers = model.predict(model.with_inputs(rows.drop_columns([*COLUMNS["ids"], *SOURCE_COLUMNS])))
    results = pa.table({"question_id": rows["given_id"], "answer": answers["answer"]})
    return results.take(numbers(rows, "position").argsort()).to_pylist(), model.trained.description


def _read_held_out(run_directory: Location) -> set[tuple[str, str]]:
    """Return the id and the question of each row that the run was tested on. Another release may split otherwise."""
    file = run_directory / PREDICTIONS_FILE
    stored = Document(content, str(file)).arrow if (content := file.read_if_present()) else pa.table({})
    if "question" not in stored.column_names:
        return set()
    return set(zip(stored["question_id"].cast(pa.string()).to_pylist(), stored["question"].to_pylist(), strict=True))


def _with_scenes(rows: pa.Table, part: Part, images: list[Image], problems: Problems) -> pa.Table:
    scenes, found = [], []
    with progress("Reading scenes", len(images)) as advance:
        for image, scene in zip(
            images, examine([i.entry for i in images], MAX_SCENE_BYTES, read_scene, False), strict=True
        ):
            if isinstance(scene, str):
                problems.add_skippable(f"{image.entry.path}: {scene}")
            else:
                scenes.append(scene)
                found.append(Found(image.split, image.image_id, image.entry.path, content_key(scene)))
            advance(1)
    rows, positions = match_images(part, rows, found, problems, "scene")
    return concat_columns([rows, scene_table(scenes).take(positions)])
