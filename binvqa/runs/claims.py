"""The files under active/, in which running jobs name the cache units that they use, so that `clean` spares them."""

import re
import time
import uuid
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from binvqa.storage import Location
from binvqa.storage.formats import to_json

RUN_ID = re.compile(r"\d{8}T\d{6}\.\d{3}Z-[0-9a-f]{4}")  # ids sort by starting time
ACTIVE_SECONDS = 7 * 24 * 3600  # a job that has been silent for longer is taken to be dead


class _Content(msgspec.Struct, forbid_unknown_fields=True):
    units: list[str]


class Claim:
    """A new job's claim. Making it also proves the output writable."""

    def __init__(self, output: Location) -> None:
        self.id = f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}"[:-3] + f"Z-{uuid.uuid4().hex[:4]}"
        self.file, self.units = output / f"active/{self.id}.json", set[str]()
        self._write()

    def add(self, units: Iterable[str]) -> None:
        if new := set(units) - self.units:
            self.units |= new
            self._write()

    def _write(self) -> None:
        self.file.write(to_json(_Content(sorted(self.units))))


class FoundClaim(NamedTuple):
    id: str
    file: Location
    size: int
    units: list[str]
    has_lapsed: bool


def read_claims(output: Location) -> list[FoundClaim]:
    """Whatever else lies in active/ is passed over."""
    claims = []
    for listed in (output / "active").contents():
        run_id, file = listed.path.removesuffix(".json"), output / f"active/{listed.path}"
        if listed.path.endswith(".json") and RUN_ID.fullmatch(run_id) and not listed.is_link:
            with suppress(msgspec.DecodeError, UnicodeDecodeError):
                units = msgspec.json.decode(file.read_if_present() or b"", type=_Content).units
                has_lapsed = time.time() - listed.modified >= ACTIVE_SECONDS
                claims.append(FoundClaim(run_id, file, listed.size, units, has_lapsed))
    return claims
