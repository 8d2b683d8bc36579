"""The runs in an output location, and latest.json. Users may have renamed, copied or edited any of them."""

import re
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

import msgspec

from binvqa.errors import BinvqaError, DataError
from binvqa.progress import say
from binvqa.runs.claims import RUN_ID
from binvqa.runs.manifests import MANIFEST, File, RunManifest, UnitManifest
from binvqa.runs.record import Run, read_stored
from binvqa.storage import Location
from binvqa.storage.formats import from_json, to_json

LATEST, RECORD, RESULTS = "latest.json", "run.json", "results.json"
_DEMO_DATA = re.compile(r"/cache/demo/[0-9a-f]{24}/[0-9a-f]{12}$")
_FIRST_REPORTS = ("report.md", "report.html", "tables.csv", "tables.tex")
_FIRST_TABLES = (RESULTS, "results.parquet", "predictions.parquet")
_NO_MATCH = File(sha256="")
_COPYING_SECONDS = 2  # a copy of a folder gives its files new times, in any order


class _Latest(msgspec.Struct):
    run: str


class StoredRun(NamedTuple):
    folder: Location
    run: Run

    @property
    def is_in_place(self) -> bool:
        """False if a user has renamed, copied or linked it."""
        return self.folder.name == self.run.id and not self.folder.link_target

    def written(self) -> dict[str, File]:
        """The files that the job wrote."""
        if manifest := read_run_manifest(self.folder):
            return manifest.files
        return _written_without_manifest(self)

    def read(self, name: str, written: dict[str, File]) -> bytes:
        data = (self.folder / name).read()
        if name not in written or File.of(data).sha256 != written[name].sha256:
            raise DataError(f"{self.folder / name}: it, or the run's manifest, has changed since the job")
        return data


def data_set(run: Run) -> str:
    """A data set is known by its location, so that its history outlasts changes to its files."""
    if _DEMO_DATA.search(run.inputs.location):
        return f"{run.settings.get('demo_scenes')} demo scenes"
    return run.inputs.location


def read_run_manifest(folder: Location) -> RunManifest | None:
    """None if there is none. A damaged one vouches for no file."""
    if (data := (folder / MANIFEST).read_if_present()) is None:
        return None
    try:
        manifest = from_json(data, RunManifest, MANIFEST)
    except DataError:
        return RunManifest(0, "", {MANIFEST: _NO_MATCH})
    manifest.files[MANIFEST] = File.of(data)
    return manifest


def _written_without_manifest(stored: StoredRun) -> dict[str, File]:
    """The first release listed only a run's models. The cache may know its tables; the rest is told by its times."""
    folder, run = stored
    models = [run.vectors, *(file for model in run.models for file in (model.weights, model.fitted))]
    written = {file.path: File(file.sha256) for file in models if file}
    for unit in (unit for unit in run.units if unit.startswith("evaluate/")):
        if manifest := UnitManifest.parse((folder.parent.parent / f"cache/{unit}/{MANIFEST}").read_if_present()):
            written |= {name: File(file.sha256) for name, file in manifest.files.items() if name in _FIRST_TABLES}
    times = {listed.path: listed.modified for listed in folder.contents()}
    unlisted = [name for name in (RECORD, *_FIRST_REPORTS, *_FIRST_TABLES) if name in times and name not in written]
    # These were all written in one moment, so one that is younger than the others has been edited.
    oldest = min((times[name] for name in unlisted if not name.endswith(".parquet")), default=0)
    for name in unlisted:
        is_edited = times[name] > oldest + _COPYING_SECONDS
        written[name] = _NO_MATCH if is_edited else File.of((folder / name).read())
    return written


def finished_runs(output: Location, warn: bool = True) -> list[StoredRun]:
    """Newest first. A folder without run.json, which is written last, is no finished run."""

    def read(folder: Location) -> StoredRun | None:
        try:
            return StoredRun(folder, read_stored(folder / RECORD, Run)) if (folder / RECORD).files() else None
        except BinvqaError as error:
            if warn:
                say(f"warning: passing over a run: {error}")
            return None

    with ThreadPoolExecutor(16) as pool:
        found = filter(None, pool.map(read, [output / f"runs/{name}" for name in (output / "runs").children()]))
    return sorted(found, key=lambda stored: (stored.run.id, stored.is_in_place), reverse=True)


def latest_path(output: Location) -> str | None:
    """What latest.json says, if it can be read."""
    try:
        data = (output / LATEST).read_if_present()
        return from_json(data, _Latest, output / LATEST).run if data is not None else None
    except DataError as error:
        say(f"warning: {error}; the next job replaces it")
        return None


def latest_first(output: Location, runs: Iterable[StoredRun]) -> list[StoredRun]:
    """The good runs: the one that latest.json names, then the others in their order."""
    latest = output / (latest_path(output) or "")
    good = [stored for stored in runs if stored.run.accepted or stored.folder == latest]
    return sorted(good, key=lambda stored: stored.folder != latest)


def advance_latest(output: Location, run_id: str) -> None:
    """Only forward: of two overlapping runs, the one that started later stays, whichever ends last."""

    def forward(current: bytes | None) -> bytes | None:
        with suppress(DataError):  # a pointer that is damaged, or leads nowhere, is replaced
            named = from_json(current or b"", _Latest, LATEST).run.removeprefix("runs/")
            if RUN_ID.fullmatch(named) and named >= run_id and (output / f"runs/{named}/{RECORD}").files():
                return None
        return to_json(_Latest(f"runs/{run_id}"))

    (output / LATEST).update(forward)
