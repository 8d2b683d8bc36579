"""The values that a search may try for each setting, and seeded draws from them."""

import math
from itertools import product
from random import Random
from typing import Annotated, Any

from binvqa.errors import BinvqaError
from binvqa.models.settings import COMMAS

Values = Annotated[list[Any] | dict[str, Any], COMMAS]  # a list to choose from, or a range: {log: [0.0001, 0.01]}
SCALES = ("log", "uniform")
DIGITS = 3  # significant ones of a drawn number, so that a person can type the winner


def bounds(name: str, values: dict[str, Any]) -> tuple[str, list[Any]]:
    """A range's scale, and its two ends."""
    match list(values.items()):
        case [(scale, [_, _] as ends)] if scale in SCALES:
            return scale, ends
    raise BinvqaError(f"search: write {name} as a list of values, {{log: [low, high]}} or {{uniform: [low, high]}}")


def draw(space: dict[str, Values], count: int) -> list[dict[str, Any]]:
    """Up to `count` different combinations: all of them, if there are no more.

    It is a Latin hypercube: each setting's values are spread evenly over the draws, in an order of their own.
    """
    names, lists = sorted(space), [values for _, values in sorted(space.items()) if isinstance(values, list)]
    if len(lists) == len(names) and math.prod(map(len, lists)) <= count:
        rows = list(product(*lists))
    else:
        rows = [row for attempt in range(count) for row in _hypercube(space, count, attempt)]
    distinct = {repr(row): row for row in rows}
    return [dict(zip(names, row, strict=True)) for row in list(distinct.values())[:count]]


def _hypercube(space: dict[str, Values], count: int, attempt: int) -> list[tuple[Any, ...]]:
    columns = []
    for name, values in sorted(space.items()):
        random = Random(f"{name} {attempt}")
        places = [(cell + random.random()) / count for cell in random.sample(range(count), count)]
        columns.append([_at(name, values, place) for place in places])
    return list(zip(*columns, strict=True))


def _at(name: str, values: Values, place: float) -> Any:
    """The value at a place from 0 to 1."""
    if isinstance(values, list):
        return values[int(place * len(values))]
    scale, (low, high) = bounds(name, values)
    value = low * (high / low) ** place if scale == "log" else low + (high - low) * place
    return round(value) if isinstance(low, int) else min(high, max(low, float(f"{value:.{DIGITS}g}")))
