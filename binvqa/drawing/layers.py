"""Which objects cover which, and the folder of each one's art.

layers.csv holds facts from the scene interface's tables (GT-Vision-Lab/abstract_scenes_v002).
"""

import csv
from importlib.resources import files
from typing import Any

_ROWS = {row["name"]: row for row in csv.DictReader((files("binvqa.drawing") / "layers.csv").read_text().splitlines())}
_OUTSIDE_THE_LIBRARY = {"baseDir": "", "depth0": 0, "park_depth1": 5, "indoor_depth1": 5}


def defaults(name: str, park: bool) -> dict[str, Any]:
    """The keys that the interface gives to a new object of this name."""
    row: dict[str, Any] = _ROWS.get(name, _OUTSIDE_THE_LIBRARY)
    depths = {"depth0": int(row["depth0"]), "depth1": int(row["park_depth1" if park else "indoor_depth1"])}
    return depths | {"baseDir": row["baseDir"]} if row["baseDir"] else depths


def back_to_front(instances: list[dict[str, Any]]) -> list[int]:
    """By falling depth0, then z, then depth1, then in the order given."""

    def nearness(index: int) -> list[float]:
        values = map(instances[index].get, ("depth0", "z", "depth1"))
        return [-value if isinstance(value, int | float) else 0 for value in values]

    return sorted(range(len(instances)), key=nearness)
