"""Each cell's last good value, among the runs of one command on one data set.

A good run stores the yardstick as it leaves it, so a value outlasts the clean-up of the run that measured it.
"""

from typing import NamedTuple

import msgspec

from binvqa import grid
from binvqa.errors import BinvqaError
from binvqa.progress import say
from binvqa.runs.record import Results, Row, Run
from binvqa.runs.store import RECORD, RESULTS, StoredRun, data_set, finished_runs
from binvqa.storage import Location
from binvqa.storage.formats import from_json

YARDSTICK, FORMAT = "yardstick.json", 1


class Cell(msgspec.Struct):
    run: str  # that measured it
    row: Row


class Yardstick(msgspec.Struct):
    format: int = FORMAT
    runs: list[str] = []  # those that it has taken in
    cells: list[Cell] = []

    def after(self, run: Run, rows: list[Row]) -> "Yardstick":
        """With a good run's cells in place of the older ones that it has or was asked for."""
        kept = [cell for cell in self.cells if cell.run > run.id or not was_asked(run, cell.row)]
        cells = sorted([*kept, *(Cell(run.id, row) for row in rows)], key=lambda cell: cell.run)
        return Yardstick(FORMAT, [*self.runs, run.id], list({place(cell.row): cell for cell in cells}.values()))


class Past(NamedTuple):
    previous: Run | None  # the last good run
    yardstick: Yardstick
    passed_over: list[str]  # why runs were of no use


def place(row: Row) -> tuple[str, str, str, str]:
    return row.name, row.train, row.test, row.metric


def was_asked(run: Run, row: Row) -> bool:
    """Whether the run's settings call for this row, as opposed to a choice of other models, sets or axes."""
    models = {grid.model_name(name.rpartition(":")[2]) for name in run.settings["models"]}
    train_sets = run.settings["train_sets"]
    return (
        grid.model_name(row.model) in (models or grid.ROWS)
        and (not train_sets or row.train in train_sets)
        and (not row.variant or any(model.variant == row.variant for model in run.models))
    )


def _earlier(output: Location, run: Run) -> list[StoredRun]:
    """The good runs on this data, newest first. Data that has moved is known by its files' fingerprints."""
    earlier = [
        stored
        for stored in finished_runs(output)
        if stored.run.id < run.id and stored.run.accepted and stored.run.command == run.command
    ]
    places = {data_set(run)} | {data_set(old) for _, old in earlier if old.inputs.files == run.inputs.files}
    return [stored for stored in earlier if data_set(stored.run) in places]


def read_past(output: Location, run: Run) -> Past:
    """Starts from the newest stored yardstick, and adds the runs that it lacks. An edited run has no say."""
    earlier, previous, carried = _earlier(output, run), None, Yardstick()
    lacking: dict[str, tuple[Run, list[Row]]] = {}
    passed_over = []
    for stored in earlier:
        if stored.run.id in carried.runs or stored.run.id in lacking:
            continue
        try:
            written = stored.written()
            stored.read(RECORD, written)
            if YARDSTICK in written and not carried.runs:
                carried = from_json(stored.read(YARDSTICK, written), Yardstick, stored.folder / YARDSTICK)
            else:
                results = from_json(stored.read(RESULTS, written), Results, stored.folder / RESULTS)
                lacking[stored.run.id] = stored.run, results.rows
            previous = previous or stored.run
        except BinvqaError as error:
            passed_over.append(f"Not compared with run {stored.folder.name}: {error}.")
            say(f"warning: {passed_over[-1]}")
    for run_id in sorted(lacking):
        carried = carried.after(*lacking[run_id])
    carried.runs = sorted({stored.run.id for stored in earlier})
    return Past(previous, carried, passed_over)
