"""Writes a single output file without replacing an input or a file that the user made or edited.

A hidden receipt beside each output holds its hash. It proves that the file may be replaced, and that it is not data.
"""

import hashlib
from collections.abc import Iterable
from contextlib import suppress

import msgspec

from binvqa.errors import BinvqaError
from binvqa.storage.location import Location

RECEIPT_FORMAT = 1
_RECEIPT_SUFFIX = ".binvqa"


class _Receipt(msgspec.Struct):
    format: int
    sha256: list[str]  # of the output, and of the one that it replaces, in case the write is interrupted


def _get_receipt_path(path: str) -> str:
    directory, slash, name = path.rpartition("/")
    return f"{directory}{slash}.{name}{_RECEIPT_SUFFIX}"


def find_outputs(paths: list[str]) -> set[str]:
    """Return those of `paths` whose receipt is among them too."""
    receipts = {path for path in paths if path.endswith(_RECEIPT_SUFFIX)}
    return {path for path in paths if _get_receipt_path(path) in receipts} if receipts else set()


def _hash_content(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def write_output(file: Location, content: bytes, inputs: Iterable[Location] = ()) -> None:
    """Write `content` to `file`. Raise if `file` is one of `inputs`, or holds anything but an unedited output."""
    if file in inputs:
        raise BinvqaError(f"{file}: is an input of this command, and would be replaced; choose another output file")
    receipt_file, hashes = type(file)(_get_receipt_path(file.uri)), [_hash_content(content)]
    if (existing := file.read_if_present()) and existing != content:
        recorded: list[str] = []
        with suppress(msgspec.DecodeError):
            recorded = msgspec.json.decode(receipt_file.read_if_present() or b"", type=_Receipt).sha256
        hashes.append(_hash_content(existing))
        if hashes[-1] not in recorded:
            raise BinvqaError(
                f"{file}: exists, and was not written by binvqa or was edited since; move it, or choose another file"
            )
    receipt_file.write(msgspec.json.encode(_Receipt(RECEIPT_FORMAT, hashes)))
    file.write(content)
