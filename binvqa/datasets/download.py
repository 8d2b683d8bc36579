"""Fetches a file with progress, retries and resuming. It gets its final name only when it is whole."""

import codecs
import fcntl
import gzip
import hashlib
import re
import zipfile
import zlib
from pathlib import Path
from typing import IO, BinaryIO, Literal

import msgspec
import requests
from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_exponential

from binvqa.errors import DataError, StorageError
from binvqa.progress import progress, say
from binvqa.storage import Folder, Location

ATTEMPTS, FIRST_WAIT_SECONDS = 8, 0.5
_BLOCK = 2**20
_GENERATED = re.compile(rb'\s*\{\s*"info":\s*\{[^{}]*"generated":\s*true')  # how `binvqa generate` begins an index file


def fetch(url: str, file: Location) -> None:
    if file.files():
        with file.open() as opened:
            state = _examine(opened, file.name)
        if state == "whole":
            say(f"{file.name}: already there")
            return
        if state == "generated":
            raise DataError(f"{file}: holds generated data, not the official file; download to a place of its own")
        say(f"{file.name}: cut short or damaged; fetching it again")
    folder = file.parent.path if isinstance(file, Folder) else Path.home() / ".cache/binvqa/downloads"
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / f".{file.name}.{hashlib.sha256(url.encode()).hexdigest()[:8]}.part"
    version = partial.with_suffix(".version")  # the ETag or date of what the partial file began as
    retrying = Retrying(
        retry=retry_if_exception(_is_passing),
        wait=wait_exponential(FIRST_WAIT_SECONDS, max=30),
        stop=stop_after_attempt(ATTEMPTS),
        reraise=True,
    )
    with partial.open("ab") as sink:
        try:
            fcntl.flock(sink, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StorageError(f"{file}: another process is downloading it") from None
        try:
            retrying(_resume, url, sink, version, file.name)
        except requests.RequestException as error:
            if not sink.tell():
                partial.unlink()
                version.unlink(missing_ok=True)
            raise StorageError(f"{url}: {_explain(error)}") from error
        sink.flush()
        version.unlink(missing_ok=True)
        with partial.open("rb") as opened:
            state = _examine(opened, file.name)
        if state == "damaged":
            partial.unlink()
            kind = "file of JSON lines" if file.name.endswith(".json") else "archive"
            raise DataError(f"{url}: what the server sent is not a whole {kind}; it may be an error page")
        if state == "generated":
            say(f"warning: {url} is generated data, not the official file")
        file.move_from(partial)


def _explain(error: requests.RequestException) -> str:
    if _is_passing(error):
        return f"{error}. Run the command again to resume"
    cause = f"the server answers {error.response.status_code}" if isinstance(error, requests.HTTPError) else error
    return f"{cause}, so trying again will not help. Give --mirror an http(s) address that has this file"


def _is_passing(error: BaseException) -> bool:
    if isinstance(error, requests.HTTPError):
        return error.response.status_code in (408, 416, 429) or error.response.status_code >= 500
    return isinstance(error, requests.RequestException) and not isinstance(error, ValueError)


def _resume(url: str, sink: BinaryIO, version: Path, name: str) -> None:
    have, headers = sink.seek(0, 2), {"Accept-Encoding": "identity"}
    if have:
        headers["Range"] = f"bytes={have}-"
        if version.exists() and (known := version.read_text()):
            headers["If-Range"] = known  # a server whose file has changed sends all of it
    with requests.get(url, headers=headers, stream=True, timeout=(10, 60)) as response:
        if response.status_code == 416 and response.headers.get("Content-Range") == f"bytes */{have}":
            return
        if response.status_code in (200, 416):
            have = sink.truncate(0)
        response.raise_for_status()
        version.write_text(response.headers.get("ETag") or response.headers.get("Last-Modified", ""))
        with progress(name, have + int(response.headers.get("Content-Length", 0))) as advance:
            advance(have)
            for block in response.iter_content(2**16):  # raises if the connection ends early
                sink.write(block)
                advance(len(block))


def _examine(file: BinaryIO, name: str) -> Literal["whole", "damaged", "generated"]:
    """Reads all of it. An archive is judged by its own checksums, since the published ones disagree."""
    parts = 0
    try:
        if name.endswith(".zip"):
            with zipfile.ZipFile(file) as archive:
                is_generated = False
                for member in archive.infolist():
                    with archive.open(member) as opened:
                        is_generated |= bool(_GENERATED.match(opened.read(_BLOCK)))
                        parts += 1 + _count_blocks(opened)
            if is_generated:
                return "generated"
        elif name.endswith(".json"):
            lines = (line.removeprefix(codecs.BOM_UTF8) for line in file if line.strip())
            parts = sum(1 for line in lines if msgspec.json.decode(line, type=dict))
        else:
            with gzip.open(file) as opened:
                parts = _count_blocks(opened)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError, msgspec.DecodeError):
        return "damaged"  # zipfile takes a damaged header for an unknown method, a password or a bad offset
    return "whole" if parts else "damaged"


def _count_blocks(file: IO[bytes] | gzip.GzipFile) -> int:
    return sum(1 for _ in iter(lambda: file.read(_BLOCK), b""))
