"""Removes old runs, and the logs, cache units and checkpoints that no run or job names.

It deletes only files that a manifest or a checksum proves its own.

It is safe beside a running job, without locks. A job names a unit before it looks for its manifest. Clean-up takes the
manifest away before it reads the names a second time. So either the job finds no manifest and builds afresh, in a new
folder, or clean-up sees the name and puts the manifest back.
"""

import re
from collections import Counter
from typing import NamedTuple

from binvqa.errors import BinvqaError
from binvqa.progress import say
from binvqa.runs.checkpoints import CHECKPOINT, Checkpoint
from binvqa.runs.claims import FoundClaim, read_claims
from binvqa.runs.logs import LOGS
from binvqa.runs.manifests import MANIFEST, Inventory, UnitManifest
from binvqa.runs.store import LATEST, RECORD, StoredRun, data_set, finished_runs, latest_first, read_run_manifest
from binvqa.storage import Listed, Location

_IN_UNIT = re.compile(rf"(\w+/[0-9a-f]{{24}})/({re.escape(MANIFEST)}|{CHECKPOINT})")


class Cleaned(NamedTuple):
    runs: int
    units: int
    bytes: int
    claims: int = 0  # of dead jobs


class _Unit(NamedTuple):
    manifest: bytes
    attempt: str
    files: list[Listed]


def clean(output: Location, keep: int | None, dry_run: bool = False) -> Cleaned:
    """With `keep`, runs older than the newest `keep` good ones of their command and data set go too."""
    if not {"runs", "active", LATEST}.intersection(output.children()):
        raise BinvqaError(f"{output}: not the output of a binvqa job")
    lapsed = [claim for claim in read_claims(output) if claim.has_lapsed]
    finished = finished_runs(output)
    runs = _half_written(output, lapsed) | (_old_runs(output, finished, keep) if keep else {})
    logs = _unused_logs(output, without=set(runs))
    units, checkpoints = _unused_units(output, _named(output, without=set(runs)))
    if not dry_run:
        for folder, files in (runs | logs).items():
            # A clean-up that is interrupted leaves a run that the next one still knows.
            folder.remove(sorted((file.path for file in files), key=lambda path: (path == MANIFEST, path == RECORD)))
        units = _remove_units(output, units)
        (output / "cache").remove(file.path for file in checkpoints)
        for claim in lapsed:
            claim.file.delete()
    removed = [*runs.values(), *logs.values(), checkpoints, *(unit.files for unit in units.values())]
    size = sum(file.size for files in removed for file in files)
    size += sum(len(unit.manifest) for unit in units.values()) + sum(claim.size for claim in lapsed)
    return Cleaned(len(runs), len(units), size, len(lapsed))


def _old_runs(output: Location, finished: list[StoredRun], keep: int) -> dict[Location, list[Listed]]:
    """The runs to remove, with their files. A run that a user has renamed, linked to or changed stays whole."""
    spared = {stored.folder for stored in latest_first(output, finished)[:1]}
    links = [(place / name).link_target for place in (output, output / "runs") for name in place.children()]
    linked = {name for target in links if target for name in target.split("/")}
    good, old = Counter[tuple[str, str]](), {}
    for stored in (stored for stored in finished if stored.is_in_place):
        folder, series = stored.folder, (stored.run.command, data_set(stored.run))
        inventory = Inventory.take(folder, stored.written())
        if good[series] < keep:
            good[series] += stored.run.accepted and not inventory.damaged
        elif inventory.foreign:
            say(f"Kept {folder}: {inventory.foreign[0]} was added or changed since the job.")
        elif folder not in spared and folder.name not in linked:
            old[folder] = inventory.own
    return old


def _half_written(output: Location, lapsed: list[FoundClaim]) -> dict[Location, list[Listed]]:
    """The folders of jobs that died while they stored their run."""
    found = {}
    for folder in (output / f"runs/{claim.id}" for claim in lapsed):
        manifest = read_run_manifest(folder)
        if manifest and manifest.id == folder.name and not folder.link_target and not (folder / RECORD).files():
            found[folder] = Inventory.take(folder, manifest.files).own
    return found


def _named(output: Location, without: set[Location]) -> set[str]:
    """Claims are read first: a job writes run.json before it gives up its claim."""
    named = {unit for claim in read_claims(output) if not claim.has_lapsed for unit in claim.units}
    return named.union(*(run.units for folder, run in finished_runs(output, warn=False) if folder not in without))


def _unused_logs(output: Location, without: set[Location]) -> dict[Location, list[Listed]]:
    """Those of jobs with neither a run nor a claim. They are listed first, since a job claims before it logs."""
    folders = [output / f"{LOGS}/{name}" for name in (output / LOGS).children()]
    wanted = {claim.id for claim in read_claims(output) if not claim.has_lapsed}
    wanted |= {run.id for folder, run in finished_runs(output, warn=False) if folder not in without}
    return {
        folder: Inventory.take(folder, manifest.files).own
        for folder in folders
        if folder.name not in wanted and not folder.link_target
        if (manifest := read_run_manifest(folder)) and manifest.id == folder.name
    }


def _unused_units(output: Location, named: set[str]) -> tuple[dict[str, _Unit], list[Listed]]:
    """The finished ones, and the checkpoints of unfinished ones."""
    cache, unused, checkpoints = output / "cache", {}, []
    for listed in cache.contents():
        if not (match := _IN_UNIT.fullmatch(listed.path)) or match[1] in named or listed.is_link:
            continue
        if match[2] == CHECKPOINT:
            checkpoints += [listed] if Checkpoint(cache / match[1]).read() else []
        elif manifest := UnitManifest.parse(data := (cache / listed.path).read_if_present() or b""):
            attempt = cache / f"{match[1]}/{manifest.attempt}"
            files = [] if attempt.link_target else Inventory.take(attempt, manifest.files).own
            unused[match[1]] = _Unit(data, manifest.attempt, files)
    return unused, checkpoints


def _remove_units(output: Location, units: dict[str, _Unit]) -> dict[str, _Unit]:
    """Returns those that no job has named meanwhile."""
    cache, removed = output / "cache", {}
    for path in units:
        (cache / f"{path}/{MANIFEST}").delete()
    named = _named(output, without=set())
    for path, unit in units.items():
        if path in named:
            (cache / f"{path}/{MANIFEST}").create(unit.manifest)
        else:
            (cache / path).remove([f"{unit.attempt}/{file.path}" for file in unit.files])
            removed[path] = unit
    return removed
