"""`binvqa check`: the job's own first steps, made to carry on past every problem."""

import tempfile
from typing import NamedTuple

from binvqa.datasets.dataset import COLUMNS, TRAIN, ColumnMap, ReadOptions
from binvqa.datasets.entries import list_entries
from binvqa.datasets.problems import Problems, format_examples
from binvqa.datasets.readers.vqa.reader import holds_photos
from binvqa.engine.pool import PoolRunner
from binvqa.evaluation.bias import BlindEvaluation
from binvqa.evaluation.inversion import find_inversions
from binvqa.evaluation.scorer import Scorer
from binvqa.pipeline.reading import open_dataset
from binvqa.pipeline.rows import read_rows, with_kinds
from binvqa.pipeline.shards import Joined, read_shards
from binvqa.storage import Location, locate


class Checked(NamedTuple):
    facts: list[str]
    problems: list[str]


def _find_inversions(joined: Joined) -> list[str]:
    """Describe each test set on which a blind model, fitted to its training set, scores far below chance."""
    parts = {part: with_kinds(shards, *COLUMNS) for part, shards in joined.parts.items() if shards}
    found = []
    for part, shards in parts.items():
        if part.split != TRAIN and (train_part := part._replace(split=TRAIN)) in parts:
            train = read_rows(parts[train_part])
            evaluation = BlindEvaluation(Scorer.from_rows(str(part), read_rows(shards)), train, str(train_part))
            found += [f"{part}: {message}" for message in find_inversions(evaluation, train)]
    return found


def check(data: Location, column_map: ColumnMap) -> Checked:
    photos = holds_photos(list_entries(data, Problems()))
    options = ReadOptions("pictures" if photos else "scenes", photos, strict=True, column_map=column_map)
    with tempfile.TemporaryDirectory() as scratch:
        runner = PoolRunner(locate(scratch))
        dataset = open_dataset(runner, data, options)
        shards = read_shards(runner, dataset, parse=False, thorough=True)
        joined, inversions = shards.facts, [] if photos else _find_inversions(shards)

    ingested, description = dataset.ingested.info, dataset.ingested.info.description
    facts = ["The data is generated, not real."] if description.generated else []
    for part in {**description.official_rows, **joined.rows}:
        rows, official = joined.rows.get(part, 0), description.official_rows.get(part)
        fact = f"{part}: {rows:,} usable {'' if photos else 'yes/no '}questions"
        if official:
            fact += ", the official count" if rows == official else f", against the official {official:,}"
        if description.needs_votes and part in joined.majority_only:
            fact += "; majority answers only"
        facts.append(fact)
    facts += ingested.notes
    if strangers := joined.outside_the_library:
        facts.append(
            f"Outside the clipart library, and so understood through their names: {format_examples(strangers)}."
        )
    if ingested.holds_scenes:
        facts.append(f"{len(joined.scene_ids):,} different scenes are asked about.")
    elif not ingested.images:
        facts.append("No photos." if photos else "No scene files: only the language-only rows can run.")
    else:
        facts.append(f"{ingested.images:,} {'photos' if photos else 'scene files'} read.")
        if not photos and not joined.stray_torsos:
            facts.append("Every torso lands on its person's x, y.")
    strays = [f"{path}: a person's torso joint is not at the person's x, y" for path in joined.stray_torsos]
    return Checked(
        facts, list(dict.fromkeys(problem.message for problem in dataset.problems.found)) + strays + inversions
    )
