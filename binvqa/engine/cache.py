"""The stage cache, under cache/<stage>/<key>/.

An attempt writes to a folder of its own, and manifest.json, written last and only if absent, makes it count. That
gives resuming, cheap re-runs and safe overlapping runs, on a folder and on S3 alike.
"""

import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import msgspec
import pyarrow as pa

from binvqa.errors import StorageError
from binvqa.progress import say
from binvqa.runs.checkpoints import Checkpoint
from binvqa.runs.manifests import MANIFEST, UNIT_FORMAT, File, Inventory, UnitManifest
from binvqa.storage import Folder, Listed, Location
from binvqa.storage.formats import from_parquet, to_json, to_parquet

Info = TypeVar("Info")
Report = Callable[[dict[str, float]], None]


@dataclass(frozen=True)
class CachedFile:
    """A finished file. As an argument it counts by its content, so a stage that repeats itself spares the next."""

    location: Location
    key: str
    rows: int = 0

    def read(self) -> bytes:
        """Withdraws its unit if the file is not what was written, so that the job builds it again."""
        data = self.location.read_if_present()
        if data is None or File.of(data).sha256 != self.key:
            _withdraw(self.location.parent)
            raise StorageError(f"{self.location}: damaged since it was written; run the command again to rebuild it")
        return data

    def copy_to(self, target: Location) -> None:
        if isinstance(target, Folder):
            target.write(self.read())
        else:  # S3 checks its own copies, and finding the unit has checked the file's ETag
            target.copy_from(self.location)

    def table(self, columns: list[str] | None = None) -> pa.Table:
        return from_parquet(self.read(), columns)

    def json(self) -> Any:
        return msgspec.json.decode(self.read())


@dataclass(frozen=True)
class Unit(Generic[Info]):
    """A finished step: its files, and what its stage returned."""

    folder: Location
    files: dict[str, File]
    info: Info

    def __getitem__(self, name: str) -> CachedFile:
        return CachedFile(self.folder / name, self.files[name].sha256, self.files[name].rows)

    def __contains__(self, name: str) -> bool:
        return name in self.files


class Attempt:
    """Where a stage writes. Without a folder, as on all data-parallel workers but the first, it keeps nothing."""

    def __init__(self, folder: Location | None, checkpoint: Checkpoint, report: Report | None) -> None:
        self.folder, self.files = folder, dict[str, File]()
        self.checkpoint = checkpoint  # outlives the attempt, for the next one to go on from
        self.report: Report = report or (lambda metrics: None)  # to Tune or Train
        self.info: Any = None

    def write(self, name: str, data: bytes, rows: int = 0) -> None:
        if self.folder:
            (self.folder / name).write(data)
            self.files[name] = File.of(data, rows)

    def table(self, name: str, table: pa.Table) -> None:
        self.write(name, to_parquet(table), len(table))


def find_unit(cache: Location, path: str, shape: type[Info]) -> Unit[Info] | None:
    """The finished unit. A damaged one is withdrawn. Only files whose stamps have changed are hashed."""
    home = cache / path
    if (data := (home / MANIFEST).read_if_present()) is None:
        return None
    manifest = UnitManifest.parse(data)
    if not manifest or manifest.seal != manifest.seal_for(path):
        say(f"{home / MANIFEST} is damaged; building the step again.")
        (home / MANIFEST).delete()
        return None
    folder = home / manifest.attempt
    inventory = Inventory.take(folder, manifest.files)
    if inventory.damaged:
        say(f"{folder / inventory.damaged[0]} is damaged or gone; building the step again.")
        _withdraw(folder)
        return None
    if _stamp(manifest, inventory.own):  # the cache was copied or restored
        (home / MANIFEST).update(lambda current: to_json(manifest) if current == data else None)
    return Unit(folder, manifest.files, msgspec.convert(manifest.info if shape else None, shape))


@contextmanager
def attempt_at(cache: Location, path: str, publish: bool = True, report: Report | None = None) -> Iterator[Attempt]:
    """An attempt that becomes the unit if all goes well, and leaves nothing but its checkpoint otherwise."""
    home, name, started = cache / path, uuid.uuid4().hex[:12], time.monotonic()
    out = Attempt(home / name if publish else None, Checkpoint(home), report)
    try:
        yield out
    except BaseException:
        with suppress(StorageError):
            (home / name).remove(out.files)
        raise
    if not publish:
        return
    info, seconds = msgspec.json.decode(msgspec.json.encode(out.info)) or {}, round(time.monotonic() - started, 3)
    manifest = UnitManifest(UNIT_FORMAT, name, out.files, info, seconds)
    manifest.seal = manifest.seal_for(path)
    _stamp(manifest, (home / name).contents())
    (home / MANIFEST).create(to_json(manifest))
    if (first := UnitManifest.parse((home / MANIFEST).read_if_present())) and first.attempt != name:
        (home / name).remove(out.files)  # another attempt finished first
    out.checkpoint.discard()


def _stamp(manifest: UnitManifest, sound: list[Listed]) -> bool:
    """Notes the stamps of files that are known to be sound. Returns whether any was new."""
    new = [file for file in sound if file.path in manifest.files and manifest.files[file.path].stamp != file.stamp]
    for file in new:
        manifest.files[file.path].stamp = file.stamp
    return bool(new)


def _withdraw(attempt: Location) -> None:
    """Makes a damaged attempt stop counting. A changed file stays, since it may be a user's work."""
    file = attempt.parent / MANIFEST
    if (manifest := UnitManifest.parse(file.read_if_present())) and manifest.attempt == attempt.name:
        file.delete()
        if not attempt.link_target and not attempt.parent.link_target:
            unstamped = {name: File(written.sha256, written.size) for name, written in manifest.files.items()}
            attempt.remove([own.path for own in Inventory.take(attempt, unstamped).own])
