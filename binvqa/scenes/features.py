"""The feature table: each row's aligned objects, and A-IMG and H-IMG as (index, value) lists of their non-zeros."""

import numpy as np
import pyarrow as pa
from scipy import sparse

from binvqa.columns import flatten, list_column, numbers, offsets_of
from binvqa.datasets.corrections import UNCORRECTED
from binvqa.datasets.scenes import Scenes
from binvqa.scenes import attended, holistic
from binvqa.scenes.alignment import WAYS
from binvqa.scenes.fitted import Fitted
from binvqa.scenes.vocabulary import CLIPART, Vectors, Vocabulary

LAYOUTS: dict[str, type[attended.Layout | holistic.Layout]] = {"a_img": attended.Layout, "h_img": holistic.Layout}
SLOTS = ("primary", "secondary")
NEGLIGIBLE = 1e-6  # the tails of the Gaussians are stored as zero
_CHUNK = 1024


def feature_table(rows: pa.Table, fitted: Fitted, vectors: Vectors = None) -> pa.Table:
    """`rows` have tuple and scene columns. A `<slot>_correction` column overrides the alignment."""
    starts = range(0, max(1, len(rows)), _CHUNK)
    return pa.concat_tables(_chunk(rows.slice(start, _CHUNK), fitted, vectors) for start in starts)


def _chunk(rows: pa.Table, fitted: Fitted, vectors: Vectors) -> pa.Table:
    scenes = fitted.vocabulary.view(Scenes.from_table(rows), vectors)
    columns = {"question_id": rows["question_id"]}
    objects = []
    for slot in SLOTS:
        chosen, way = fitted.alignment.align(rows[slot].to_pylist(), scenes)
        if f"{slot}_correction" in rows.column_names:
            correction = numbers(rows, f"{slot}_correction")
            chosen = np.where(correction == UNCORRECTED, chosen, correction)
        objects.append(chosen)
        columns[f"{slot}_object"] = pa.array(chosen, pa.int16())
        columns[f"{slot}_aligned_by"] = pa.array(WAYS).take(way)
    dense = {
        "a_img": attended.attended_features(scenes, objects[0], objects[1], fitted),
        "h_img": holistic.holistic_features(scenes, fitted),
    }
    for kind, features in dense.items():
        kept = features > NEGLIGIBLE
        offsets, flat = offsets_of(np.count_nonzero(kept, axis=1)), np.flatnonzero(kept)
        columns[f"{kind}_index"] = list_column((flat % features.shape[1]).astype(np.int16), offsets)
        columns[f"{kind}_value"] = list_column(features.ravel()[flat], offsets)
    return pa.table(columns)


def feature_width(kind: str, vocabulary: Vocabulary) -> int:
    """For the clipart library, 1432 for "a_img" and 825 for "h_img"."""
    return int(LAYOUTS[kind](vocabulary).width)


def feature_matrix(table: pa.Table, kind: str, vocabulary: Vocabulary = CLIPART) -> sparse.csr_array:
    """[rows, features]"""
    index, offsets = flatten(table, f"{kind}_index")
    shape = len(table), feature_width(kind, vocabulary)
    return sparse.csr_array((flatten(table, f"{kind}_value")[0], index, offsets), shape)
