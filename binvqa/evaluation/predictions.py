"""The Predictions interface. A trained model, a result file and a vision-language model all give the same table.

For each seed, a system has a table with one row for each scored question. Its `answer` is null if it is unreadable,
and `probability` is that of the answer, or null if none was given. A result file adds the `text` that was saved.
"""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

PREDICTIONS_FILE = "predictions.parquet"


class System(NamedTuple):
    model: str
    variant: str = ""
    train: str = ""


Predictions = dict[System, list[pa.Table]]


def describe_questions(rows: pa.Table, ids: pa.ChunkedArray) -> dict[str, pa.ChunkedArray]:
    """Return the columns that let stored predictions be studied without the data. `ids` are the data's own."""
    _, first, group, sizes = np.unique(
        rows["group_id"].to_numpy(), return_index=True, return_inverse=True, return_counts=True
    )
    first_ids = ids.cast(pa.string()).take(pa.array(first[group], mask=sizes[group] == 1))
    return {
        "question_id": ids,
        "question": rows["question"],
        "truth": rows["answer"],
        "image": rows["given_image"].cast(pa.string()),
        "question_type": rows["question_type"],
        # The data's own name, or else the id of a pair's first question.
        "group": pc.if_else(pc.equal(rows["given_group"], ""), first_ids, rows["given_group"]),
    }


def build_stored_table(
    keys: dict[str, Any], questions: dict[str, pa.ChunkedArray], predictions: pa.Table, scores: np.ndarray
) -> pa.Table:
    """Return one seed's rows of predictions.parquet. `keys` are the constant columns that name the system."""
    columns = {name: pa.repeat(value, len(scores)) for name, value in keys.items()} | questions
    columns |= {name: predictions[name] for name in predictions.column_names if name not in columns}
    return pa.table(columns | {"accuracy": 100 * scores.astype(np.float32)})
