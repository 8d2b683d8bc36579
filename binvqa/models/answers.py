"""People's answers, yes/no predictions, and the product that makes an ensemble of them (section 4.3)."""

import numpy as np
import pyarrow as pa

from binvqa.columns import numbers

YES_NO = ("yes", "no")
VOTERS = 10


def yes_no(p_yes: np.ndarray) -> pa.Table:
    """A tie is yes, the commoner answer."""
    return pa.table({"answer": np.where(p_yes >= 0.5, *YES_NO), "probability": np.maximum(p_yes, 1 - p_yes)})


def probability_of_yes(predictions: pa.Table) -> np.ndarray:
    probability = numbers(predictions, "probability")
    return np.where(numbers(predictions, "answer") == "yes", probability, 1 - probability)


def product(members: list[pa.Table]) -> pa.Table:
    if len(members) == 1:
        return members[0].select(["answer", "probability"])
    p_yes = np.clip([probability_of_yes(member) for member in members], 1e-15, 1 - 1e-15)
    return yes_no(p_yes.prod(0) / (p_yes.prod(0) + (1 - p_yes).prod(0)))


def votes(rows: pa.Table) -> list[list[str]]:
    """Each row's ten answers. Where the data has only the majority's, all ten are taken to be that."""
    given, majority = rows["answers"].to_pylist(), rows["answer"].to_pylist()
    return [some or [answer] * VOTERS for some, answer in zip(given, majority, strict=True)]
