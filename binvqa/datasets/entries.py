"""The files of a data set, loose or inside zip archives, as one flat list that any process can read from."""

import re
import struct
import zipfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import BinaryIO, NamedTuple

import pyarrow as pa
from isal import isal_zlib

from binvqa.datasets.problems import Problems
from binvqa.errors import DataError, StorageError
from binvqa.storage import Folder, Location
from binvqa.storage.outputs import find_outputs

# Hidden files, what macOS adds to archives, and binvqa's own output when it lies inside the data folder.
_IGNORED = re.compile(r"(^|/)(\.[^./]|__MACOSX/|latest\.json$|cache/\w+/[0-9a-f]{24}/|(runs|active|logs)/\d{8}T)")
_LOOSE = -1
_ZIP_ZSTANDARD = 93  # the compression method of inspect_ai's logs
MAX_FILE_BYTES = 2**30  # VQA v2's training annotations have 350 MB, and reading takes several times a file's size
PICTURES = (".png", ".jpg", ".jpeg")
LAST_NUMBER = re.compile(r"(\d+)\D*$")


class Entry(NamedTuple):
    container: Location  # the archive, or the loose file itself
    path: str  # below the data location, through the archive's name
    size: int
    checksum: str  # a CRC or an ETag; for a loose local file, see `is_unhashed`
    offset: int = _LOOSE
    packed_size: int = 0
    method: int = zipfile.ZIP_STORED

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def is_loose(self) -> bool:
        return self.offset == _LOOSE

    @property
    def is_archive(self) -> bool:
        return self.path.lower().endswith(".zip")

    @property
    def is_unhashed(self) -> bool:
        """A folder gives no checksum, so a loose file is listed with its times until someone hashes it."""
        return self.checksum.startswith("stat:")

    def read(self) -> bytes:
        return next(read() for read in readers([self]))

    def start(self, count: int) -> bytes:
        """Up to `count` bytes, unchecked, to tell what a large file is."""
        with self.container.open() as file:
            return file.read(count) if self.is_loose else _unpack(file, self, min(2 * count, self.packed_size), count)


class Image(NamedTuple):
    """A scene file or a picture."""

    split: str  # empty if unknown, and then it serves any split
    image_id: int
    entry: Entry


def check_file_size(size: int, name: str) -> None:
    if size > MAX_FILE_BYTES:
        raise DataError(f"{name}: {size:,} bytes; the limit for a table or JSON file is {MAX_FILE_BYTES:,}")


def list_entries(data: Location, problems: Problems, with_outputs: bool = False) -> list[Entry]:
    return with_members(list_files(data, with_outputs), problems)


def find_root(data: Location, entries: list[Entry]) -> str:
    """Return the prefix that completes the paths of `entries`, which were listed from `data`."""
    return f"{data.parent if entries and entries[0].container == data else data}/"


def list_files(data: Location, with_outputs: bool = False) -> list[Entry]:
    """List `data` without looking into archives. Single files that binvqa wrote are left out, unless `with_outputs`."""
    listed = data.files()
    if not listed:
        raise StorageError(f"{data}: no such folder, or nothing in it")
    files, kind = [], "stat" if isinstance(data, Folder) else "etag"
    outputs = set() if with_outputs else find_outputs([file.path for file in listed])
    for file in listed:
        path = (file.path or data.name).encode(errors="backslashreplace").decode()  # a name need not be UTF-8
        if not _IGNORED.search(path) and file.path not in outputs:
            files.append(Entry(data / file.path, path, file.size, f"{kind}:{file.stamp}"))
    return _without_our_output(files)


def with_members(files: list[Entry], problems: Problems) -> list[Entry]:
    """With each archive's members in its place."""
    entries = []
    for file in files:
        try:
            entries += list_members(file.container, file.path) if file.is_archive else [file]
        except DataError as error:
            problems.add_fatal(error)
    return _without_our_output(entries)


def _without_our_output(entries: list[Entry]) -> list[Entry]:
    """A comparison, or a run that has been renamed, is still binvqa's own, and its tables are no data."""
    runs, comparisons, reports, markdown_reports = (
        {entry.path.removesuffix(name) for entry in entries if entry.path.endswith(f"/{name}")}
        for name in ("run.json", "comparison.json", "report.html", "report.md")
    )
    own = tuple((runs | comparisons) & (reports | markdown_reports))
    return [entry for entry in entries if not entry.path.startswith(own)]


def list_members(archive: Location, path: str) -> list[Entry]:
    with archive.open() as file:
        start = file.read(64)
        try:
            infos = zipfile.ZipFile(file).infolist()
        except (zipfile.BadZipFile, OSError, NotImplementedError) as error:
            cause = "an HTML or XML page, not a zip archive" if b"<" in start[:8] else "a cut or damaged zip archive"
            raise DataError(f"{path}: {cause}; download it again") from error
    entries = []
    for info in infos:
        member = info.filename.replace("\\", "/")
        if member.endswith("/") or _IGNORED.search(member):
            continue
        if member.lower().endswith(".zip"):
            raise DataError(f"{path}: holds another archive, {member}; unpack the outer one")
        if info.flag_bits & 1 or info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, _ZIP_ZSTANDARD):
            raise DataError(f"{path}: encrypted, or compressed with something other than deflate or zstd; unpack it")
        packing = info.header_offset, info.compress_size, info.compress_type
        entries.append(Entry(archive, f"{path}/{member}", info.file_size, f"{info.CRC:08x}", *packing))
    return entries


def readers(entries: Sequence[Entry]) -> Iterator[Callable[[], bytes]]:
    """For each entry in turn, a function that reads it. Archives stay open, and loose files on S3 are fetched ahead.

    Members are read by their offsets, so a worker neither parses a 20,000-line directory nor waits for zlib.
    """
    with ExitStack() as stack:
        archives: dict[Location, BinaryIO] = {}
        pool = stack.enter_context(ThreadPoolExecutor(16))
        for start in range(0, len(entries), 32):
            batch = entries[start : start + 32]
            ahead = {e: pool.submit(_loose, e) for e in batch if e.checksum.startswith("etag:") and e.size < 2**24}
            for entry in batch:
                if entry.is_loose:
                    yield ahead[entry].result if entry in ahead else partial(_loose, entry)
                    continue
                if entry.container not in archives:
                    archives[entry.container] = stack.enter_context(entry.container.open())
                yield partial(_inflate, archives[entry.container], entry)


def crc(data: bytes) -> str:
    return f"{isal_zlib.crc32(data):08x}"


def _loose(entry: Entry) -> bytes:
    """What is cached under a checksum must come from the content that has it."""
    data = entry.container.read()
    if len(data) != entry.size or (":" not in entry.checksum and crc(data) != entry.checksum):
        raise StorageError(f"{entry.path} changed while the job was reading it; run the command again")
    return data


def _unpack(archive: BinaryIO, entry: Entry, packed: int, most: int) -> bytes:
    try:
        archive.seek(entry.offset)
        name_length, extra_length = struct.unpack("<26xHH", archive.read(30))
        archive.seek(name_length + extra_length, 1)
        data = archive.read(packed)
        if entry.method == zipfile.ZIP_DEFLATED:
            return isal_zlib.decompressobj(-15).decompress(data, most)
        if entry.method == _ZIP_ZSTANDARD:
            return pa.CompressedInputStream(pa.BufferReader(data), "zstd").read(most)
    except (struct.error, isal_zlib.error, pa.ArrowException):  # type: ignore[misc]
        return b"?"
    return data[:most]


def _inflate(archive: BinaryIO, entry: Entry) -> bytes:
    data = _unpack(archive, entry, entry.packed_size, entry.size + 1)  # never past the stated size
    if len(data) != entry.size or crc(data) != entry.checksum:
        raise DataError(f"{entry.path}: damaged inside its archive; download the archive again")
    return data
