"""All reading and writing, on a folder and on S3 alike."""

from os import PathLike
from pathlib import Path

from binvqa.errors import StorageError
from binvqa.storage.folder import Folder
from binvqa.storage.location import Listed, Location

__all__ = ["Folder", "Listed", "Location", "locate"]


def locate(where: str | Path | Location) -> Location:
    """The location that a user named. A bucket is contacted once, so that a wrong name or key fails at once."""
    if isinstance(where, Location):
        return where
    if not isinstance(where, str | PathLike):
        raise StorageError(f"expected a path or an s3:// URI, not a value of type {type(where).__name__}")
    text = str(where)
    if text.startswith("s3://"):
        from binvqa.storage.bucket import Bucket

        bucket = Bucket(text.rstrip("/"))
        bucket.probe()
        return bucket
    if "://" in text or not text:
        raise StorageError(f"{text!r} is neither a path nor an s3:// URI")
    return Folder(str(Path(text).expanduser().resolve()))
