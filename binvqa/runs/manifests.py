"""Manifests: what binvqa wrote into a run or a cache unit, by hash. They are its only proof that a file is its own."""

import hashlib
import re
from contextlib import suppress
from typing import Any, NamedTuple, Self

import msgspec

from binvqa.storage import Listed, Location

MANIFEST = "manifest.json"
RUN_FORMAT, UNIT_FORMAT = 1, 2  # a unit of format 1 has no stamps and no seal: it can be cleaned, but not used
ATTEMPT = re.compile(r"[0-9a-f]{12}")
_TEMPORARY = re.compile(r"(.*/)?\.[0-9a-f]{32}\.tmp")  # of a write that was killed


class File(msgspec.Struct, omit_defaults=True):
    sha256: str
    size: int | None = None
    rows: int = 0
    stamp: str = ""  # while the file system reports this one, the file need not be hashed again

    @classmethod
    def of(cls, data: bytes, rows: int = 0) -> Self:
        return cls(hashlib.sha256(data).hexdigest(), len(data), rows)

    def matches(self, location: Location, listed: Listed) -> bool:
        if listed.stamp == self.stamp:
            return True
        if listed.is_link or self.size not in (None, listed.size):
            return False
        data = location.read_if_present()
        return data is not None and self.of(data).sha256 == self.sha256


class RunManifest(msgspec.Struct, forbid_unknown_fields=True):
    format: int
    id: str
    files: dict[str, File]


class UnitManifest(msgspec.Struct):
    format: int
    attempt: str
    files: dict[str, File]
    info: dict[str, Any]  # what the stage returned, such as dropped rows by reason
    seconds: float
    seal: str = ""

    def seal_for(self, unit: str) -> str:
        """A hash of the manifest itself and of its place, since a damaged manifest may still be valid JSON."""
        files = {name: (file.sha256, file.size, file.rows) for name, file in self.files.items()}
        return hashlib.sha256(msgspec.json.encode([unit, self.attempt, files, self.info])).hexdigest()

    @classmethod
    def parse(cls, data: bytes | None) -> Self | None:
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            manifest = msgspec.json.decode(data or b"", type=cls)
            if manifest.format <= UNIT_FORMAT and ATTEMPT.fullmatch(manifest.attempt):
                return manifest
        return None


class Inventory(NamedTuple):
    """A folder's files against its manifest."""

    own: list[Listed]  # as binvqa wrote them
    foreign: list[str]  # added or changed
    damaged: list[str]  # changed or gone

    @classmethod
    def take(cls, folder: Location, written: dict[str, File]) -> Self:
        own, foreign = [], []
        for listed in folder.contents():
            file = written.get(listed.path)
            if file.matches(folder / listed.path, listed) if file else _TEMPORARY.fullmatch(listed.path):
                own.append(listed)
            else:
                foreign.append(listed.path)
        return cls(own, foreign, sorted(written.keys() - {listed.path for listed in own}))
