"""The data's raw files as arguments of stages."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import msgspec
from isal import isal_zlib

from binvqa.datasets.entries import Entry, Image
from binvqa.engine.cache import Attempt, CachedFile, Unit
from binvqa.engine.keys import digest
from binvqa.engine.runner import Runner
from binvqa.engine.stage import DRIVER, Step, stage
from binvqa.storage import Location

FILES_PER_STEP = 2000


@dataclass(frozen=True)
class Files:
    """Raw files as an argument. They count by their checksums, and by their paths if those tell what they are."""

    entries: list[Entry]
    by_path: bool = False

    @cached_property
    def key(self) -> str:
        return digest("\n".join([f"{e.path if self.by_path else ''} {e.size} {e.checksum}" for e in self.entries]))


class ListFacts(msgspec.Struct):
    """Tells of a list of images that a stage has written."""

    name: str
    count: int
    key: str  # of their ids, paths and checksums, but not their places in an archive, which a change elsewhere moves
    containers: list[int]  # the archives or loose files that hold them, among the stage's own files


def write_images(out: Attempt, name: str, images: list[Image], number_of: dict[Location, int]) -> ListFacts:
    rows = [(split, image_id, number_of[entry.container], *entry[1:]) for split, image_id, entry in images]
    out.write(name, msgspec.msgpack.encode(rows))
    key = digest([Files([image.entry for image in images], by_path=True), repr([image[:2] for image in images])])
    return ListFacts(name, len(images), key, sorted({row[2] for row in rows}))


@dataclass(frozen=True)
class ImageList:
    """Scene files or pictures. There may be millions, so only the step that opens them reads the list."""

    file: CachedFile
    count: int
    key: str
    containers: dict[int, Location]

    @classmethod
    def of(cls, unit: Unit[Any], listed: ListFacts, files: list[Entry]) -> Self:
        containers = {number: files[number].container for number in listed.containers}
        return cls(unit[listed.name], listed.count, listed.key, containers)

    def read(self) -> list[Image]:
        rows = msgspec.msgpack.decode(self.file.read())
        return [Image(split, id_, Entry(self.containers[number], *entry)) for split, id_, number, *entry in rows]


def fingerprints(entries: list[Entry]) -> dict[str, str]:
    """One for each archive or folder of files, to tell users which input changed."""
    groups = defaultdict(list)
    for entry in entries:
        archive, dot_zip, _ = entry.path.partition(".zip/")
        if dot_zip:
            groups[f"{archive}.zip"].append(entry)
        elif "/" in entry.path and entry.name.rpartition(".")[0][-1:].isdigit():
            groups[entry.path.rpartition("/")[0]].append(entry)
        else:
            groups[entry.path].append(entry)
    return {name: Files(group).key for name, group in groups.items()}


class Checksums(msgspec.Struct):
    crcs: list[str]


@stage(DRIVER)
def checksums(out: Attempt, files: Files) -> Checksums:
    crcs = []
    for entry in files.entries:
        crc = 0
        with entry.container.open() as file:
            while block := file.read(2**20):
                crc = isal_zlib.crc32(block, crc)
        crcs.append(f"{crc:08x}")
    return Checksums(crcs)


def chunks(items: list[Any]) -> list[list[Any]]:
    return [items[start : start + FILES_PER_STEP] for start in range(0, len(items), FILES_PER_STEP)]


def with_checksums(runner: Runner, entries: list[Entry]) -> list[Entry]:
    """Loose files get the CRC that an archive would give them. Only those whose times have changed are read.

    An archive goes on counting by its times or its ETag: its members have CRCs of their own.
    """
    unhashed = [entry for entry in entries if entry.is_unhashed and not entry.is_archive]
    units = runner.run("Hashing files", [Step(checksums, Files(some)) for some in chunks(unhashed)])
    found = dict(zip((entry.path for entry in unhashed), (crc for u in units for crc in u.info.crcs), strict=True))
    return [entry._replace(checksum=found[entry.path]) if entry.path in found else entry for entry in entries]
