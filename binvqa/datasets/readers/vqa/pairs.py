"""VQA v2's complementary pairs: one question about two similar photos, listed by its two question ids."""

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from binvqa.columns import numbers
from binvqa.datasets.description import Part
from binvqa.datasets.links import IMAGE, MAX_COMPONENT_SHARE, Components
from binvqa.datasets.problems import Problems, format_examples
from binvqa.datasets.readers.vqa.catalog import Index, records
from binvqa.datasets.readers.vqa.questions import Id
from binvqa.datasets.splitter import name_components
from binvqa.errors import DataError

Pair = tuple[int, int]


def with_pairs(part: Part, rows: pa.Table, indexes: list[Index], problems: Problems) -> pa.Table:
    """Each listed pair becomes a group, and pairs that share a question become one."""
    listed = _read([index for index in indexes if index.split in ("", part.split)], problems)
    ids, questions = numbers(rows, "question_id"), rows["question"].to_pylist()
    row_of = {id_: row for row, id_ in enumerate(ids.tolist())}
    present = [(row_of[first], row_of[second]) for first, second in listed if first in row_of and second in row_of]
    pairs = [(first, second) for first, second in present if questions[first].lower() == questions[second].lower()]
    if unused := sorted(set(listed) - {(ids[first], ids[second]) for first, second in pairs}):
        problems.notes.append(
            f"{len(unused):,} of the {len(listed):,} listed pairs are not used for {part}, because it lacks one of "
            f"their questions, or the two differ (question_id {format_examples(unused)})."
        )
    if not pairs:
        return rows
    members = np.array(pairs).ravel()
    graph = sparse.coo_array((np.ones(len(pairs), bool), (members[::2], members[1::2])), (len(ids), len(ids)))
    codes = connected_components(graph, directed=False)[1]
    photos = np.unique(numbers(rows, "image_id"), return_inverse=True)[1]
    families = Components(codes).merge(IMAGE, photos, MAX_COMPONENT_SHARE)
    groups, family = name_components(codes, ids), name_components(families.codes, ids)
    if families.cut and part.split == "train":
        problems.notes.append(f"Pairs link nearly all {part} photos, so validation is split by pair, not by photo.")
    for name, column in ("group_id", groups), ("family_id", family):
        rows = rows.set_column(rows.column_names.index(name), name, pa.array(column))
    return rows


def _read(indexes: list[Index], problems: Problems) -> list[Pair]:
    pairs: set[Pair] = set()
    for index in indexes:
        try:
            pairs.update((min(pair), max(pair)) for pair in records(index, tuple[Id, Id]))
        except DataError as error:
            problems.add_fatal(error)
    return sorted(pairs)
