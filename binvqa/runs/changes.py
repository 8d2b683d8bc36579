"""What changed since the last good run."""

from typing import Any

from binvqa.config import Settings
from binvqa.runs.record import Results, Run
from binvqa.runs.yardstick import Yardstick, place, was_asked


def _differences(before: dict[str, Any], after: dict[str, Any]) -> list[tuple[str, Any, Any]]:
    return [(key, before.get(key), after.get(key)) for key in {**before, **after} if before.get(key) != after.get(key)]


def compare(old: Run, yardstick: Yardstick, new: Run, results: Results) -> tuple[list[str], list[str]]:
    """All changes, and those among them that are drops: cells that fell below their last interval, or vanished."""
    changes = [
        f"Input {name} {'is new' if before is None else 'is gone' if after is None else 'changed'}."
        for name, before, after in _differences(old.inputs.files, new.inputs.files)
    ]
    for kind, before, after in (  # a setting that is newer than the old run had its default there
        ("Rows of", old.inputs.rows, new.inputs.rows),
        ("Setting", Settings().record() | old.settings, new.settings),
        ("Version of", old.versions, new.versions),
        ("Devices", {"used": old.devices}, {"used": new.devices}),
    ):
        changes += [f"{kind} {name}: {was} → {now}." for name, was, now in _differences(before, after)]

    cells = {place(row): row for row in results.rows}
    drops = []
    gone: dict[str, list[str]] = {}  # models, by table
    for was in (cell.row for cell in yardstick.cells):
        now, table = cells.get(place(was)), f"trained on {was.train} and tested on {was.test}"
        if now is None:
            if was_asked(new, was):
                gone.setdefault(f"{was.metric}, {table}", []).append(was.name)
        elif not was.low <= now.mean <= was.high:
            verb = "fell" if now.mean < was.low else "rose"
            changes.append(
                f"{was.name}, {table}, {verb} from {was.mean:.2f} ({was.low:.2f}–{was.high:.2f}) to {now.mean:.2f}."
            )
            if now.mean < was.low:
                drops.append(changes[-1])
    vanished = [f"The {table}, is gone for {', '.join(models)}." for table, models in gone.items()]
    return changes + vanished, drops + vanished
