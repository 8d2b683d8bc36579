"""The one table of column names. Where a file has several aliases of one role, the first in this table is read."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from binvqa.errors import BinvqaError

MAPPED_ROLES = ("id", "question", "answer", "image", "split", "group", "category")  # that --map can name
ID = (
    *("question_id", "qid", "ques_id", "q_id", "custom_id", "id", "identifier"),
    *("uid", "sample_id", "example_id", "item_id"),
)
COUNTER = ("index", "idx", "doc_id", "question_index")  # ids that may only be row numbers of one file
TRUTH = (
    *("ground_truth", "gt", "gt_answer", "gt_ans", "gt_label", "truth", "true_answer", "true_label", "y_true"),
    *("gold", "gold_answer", "gold_label", "correct_answer", "target"),
)
TRUTH_OR_PREDICTION = ("answer", "ans", "label")
ALIASES = {
    "id": (*ID, *COUNTER),
    "question": ("question", "text", "sentence", "prompt", "query", "input", "instruction", "statement", "caption"),
    "answer": (*TRUTH, *TRUTH_OR_PREDICTION),
    "image": (
        *("image", "image_id", "scene", "image_source", "image_path", "image_name", "image_file", "image_filename"),
        *("image_url", "img", "img_id", "img_path", "img_name", "scene_id", "filename", "picture", "photo"),
    ),
    "split": ("split",),
    "group": ("group", "pair", "group_id", "pair_id"),
    "category": ("category", "question_type", "task", "subset"),
    "options": ("options", "choices"),
    "prediction": (
        *("prediction", "pred", "predicted", "predicted_answer", "pred_answer", "pred_ans", "predicted_label"),
        *("pred_label", "y_pred", "model_answer", "model_prediction", "model_output", "model_response", "response"),
        *("filtered_resps", "resps", "output", "outputs", "generated_text", "generated_answer", "generation"),
        *("completion", "reply", "content", "verdict"),
    ),
    # One file may hold several answers to each question, which these two tell apart.
    "model": ("model", "model_name", "model_id"),
    "seed": ("seed", "epoch"),
}
_SIDED = ("p_{}", "prob_{}", "probs_{}", "probability_{}", "{}_prob", "{}_probability", "{}_score", "{}")
_SIDED_LOGS = ("logit_{}", "{}_logit", "logprob_{}", "{}_logprob")
YES_AND_NO_SCORES = {name.format("yes"): name.format("no") for name in (*_SIDED, *_SIDED_LOGS)}
PROBABILITY = ("probability_of_yes", "probability", "prob", "p", "score")
GRADES = ("correct", "is_correct", "hit", "match", "acc", "accuracy", "exact_match", "confidence")  # never answers


@lru_cache(maxsize=2**12)
def normalize_column_name(name: str) -> str:
    """Return the same key for question_id, Question ID and questionId."""
    return re.sub(r"[\s_-]+", "", name.lower())


def normalize_column_names(names: Iterable[str]) -> frozenset[str]:
    return frozenset(map(normalize_column_name, names))


KNOWN_COLUMNS = normalize_column_names(
    [*(name for role, names in ALIASES.items() if role not in ("model", "seed") for name in names), *PROBABILITY]
) | normalize_column_names(
    {*YES_AND_NO_SCORES, *YES_AND_NO_SCORES.values()} - {"yes", "no"}
)  # alone, those are answers


def parse_column_map(assignments: Iterable[str] | Mapping[str, str]) -> dict[str, list[str]]:
    """Parse `assignments` such as "id=qid", or a mapping from role to column. An empty column disables its role."""
    if isinstance(assignments, Mapping):
        assignments = [f"{role}={column}" for role, column in assignments.items()]
    column_map: dict[str, list[str]] = {}
    for assignment in [assignments] if isinstance(assignments, str) else assignments:
        role, equals, column = (text.strip() for text in assignment.partition("="))
        if not equals or role.lower() not in MAPPED_ROLES:
            raise BinvqaError(f"--map {assignment}: write ROLE=COLUMN, with one of the roles {', '.join(MAPPED_ROLES)}")
        column_map.setdefault(role.lower(), []).append(column)
    return column_map
