"""Locations on S3, or on the S3-compatible server that AWS_ENDPOINT_URL names."""

import io
import time
import uuid
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, Self, TypeVar

import boto3
import urllib3
from botocore import exceptions
from botocore.config import Config
from botocore.parsers import ResponseParserError
from tenacity import Retrying, retry_if_exception, wait_random_exponential

from binvqa.errors import StorageError
from binvqa.storage.location import Listed, Location

OUTAGE_SECONDS = 300  # how long a running job waits for S3 to come back
FIRST_CONTACT_SECONDS = 3
ATTEMPTS = 4  # by botocore, of each request, so that one failed part or page does not undo a long upload or listing
FIRST_READ, READ_AHEAD = 2**18, 2**21  # bytes; the first holds a usual photo
KEYS = "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or the instance role"
CHECKSUMS = "a store other than Amazon's may need AWS_REQUEST_CHECKSUM_CALCULATION=when_required"
CURES = {
    "NoSuchBucket": "check the bucket's name, and AWS_ENDPOINT_URL",
    "EndpointConnectionError": "check AWS_ENDPOINT_URL and the network",
    **dict.fromkeys(("AccessDenied", "InvalidAccessKeyId", "SignatureDoesNotMatch", "403"), KEYS),
    **dict.fromkeys(("NoCredentialsError", "ExpiredToken"), KEYS),
    **dict.fromkeys(("XAmzContentSHA256Mismatch", "MissingContentLength", "NotImplemented"), CHECKSUMS),
}
# A client keeps the keys that it found, or failed to find, when it was made. After these it is made anew.
_STALE_KEYS = {"NoCredentialsError", "CredentialRetrievalError", "MetadataRetrievalError", "ExpiredToken"}
_PASSING_CODES = {"RequestTimeout", "IncompleteBody", "BadDigest", "OperationAborted", "NoSuchUpload", *_STALE_KEYS}
_PASSING_STATUSES = {408, 429, 500, 502, 503, 504}
_BROKEN_IN_TRANSIT = (
    exceptions.ConnectionError,
    exceptions.HTTPClientError,
    exceptions.IncompleteReadError,
    exceptions.FlexibleChecksumError,
    urllib3.exceptions.HTTPError,
    ResponseParserError,
)
_FAILURES = (exceptions.BotoCoreError, exceptions.ClientError, ValueError, *_BROKEN_IN_TRANSIT)
_WRITER = "binvqa-write"  # in an object's metadata
T = TypeVar("T")


class Version(NamedTuple):
    content: bytes
    etag: str
    writer: str  # which call of `update` wrote it, if one did


@cache
def _client(attempts: int) -> Any:
    retries = {"mode": "standard", "total_max_attempts": attempts}
    config = Config(retries=retries, connect_timeout=5, read_timeout=60, max_pool_connections=32)
    return boto3.Session().client("s3", config=config)


def _status(error: BaseException) -> int:
    return error.response["ResponseMetadata"]["HTTPStatusCode"] if isinstance(error, exceptions.ClientError) else 0


def _code(error: BaseException) -> str:
    if isinstance(error, exceptions.ClientError):
        return str(error.response.get("Error", {}).get("Code"))
    return type(error).__name__


def _is_passing(error: BaseException) -> bool:
    return (
        isinstance(error, _BROKEN_IN_TRANSIT) or _status(error) in _PASSING_STATUSES or _code(error) in _PASSING_CODES
    )


class Bucket(Location):
    @property
    def _object(self) -> dict[str, str]:
        bucket, _, key = self.uri.removeprefix("s3://").partition("/")
        return {"Bucket": bucket, "Key": key}

    def _call(self, request: Callable[[Any], T], patience: float = OUTAGE_SECONDS, attempts: int = ATTEMPTS) -> T:
        failed_at: list[float] = []  # patience runs from the first failure, since an upload can itself take longer

        def gives_up(state: Any) -> bool:
            if _code(state.outcome.exception()) in _STALE_KEYS:
                _client.cache_clear()
            failed_at.append(time.monotonic())
            return failed_at[-1] - failed_at[0] > patience

        wait = wait_random_exponential(0.2, max=min(5, patience / 3))
        retrying = Retrying(retry=retry_if_exception(_is_passing), wait=wait, stop=gives_up, reraise=True)
        try:
            return retrying(lambda: request(_client(attempts)))
        except _FAILURES as error:
            cure = f"; {CURES[_code(error)]}" if _code(error) in CURES else ""
            raise StorageError(f"{self}: {str(error).rstrip('.')}{cure}") from error

    def probe(self) -> None:
        bucket, key = self._object.values()
        self._call(lambda s3: s3.list_objects_v2(Bucket=bucket, Prefix=key, MaxKeys=1), FIRST_CONTACT_SECONDS, 1)

    def get(self, **options: str) -> Version | None:
        def request(s3: Any) -> Version | None:
            try:
                response = s3.get_object(**self._object, **options)
            except s3.exceptions.NoSuchKey:
                return None
            metadata = {name.lower(): value for name, value in response["Metadata"].items()}
            return Version(response["Body"].read(), response["ETag"], metadata.get(_WRITER, ""))

        return self._call(request)

    def read_if_present(self) -> bytes | None:
        return found.content if (found := self.get()) else None

    def open(self) -> BinaryIO:
        head = self._call(lambda s3: s3.head_object(**self._object))
        return io.BufferedReader(_RangeReader(self, head["ContentLength"], head["ETag"]), buffer_size=READ_AHEAD)

    def write(self, data: bytes) -> None:
        self._call(lambda s3: s3.put_object(**self._object, Body=data))

    def update(self, change: Callable[[bytes | None], bytes | None]) -> None:
        writer = uuid.uuid4().hex

        def attempt(s3: Any) -> bool:
            current = self.get()
            if current and current.writer == writer:  # the last attempt worked, and only its answer was lost
                return True
            if (data := change(current.content if current else None)) is None:
                return True
            condition = {"IfMatch": current.etag} if current else {"IfNoneMatch": "*"}
            try:
                s3.put_object(**self._object, Body=data, Metadata={_WRITER: writer}, **condition)
            except exceptions.ClientError as error:
                if _status(error) in (409, 412):  # someone else wrote first
                    return False
                raise
            return True

        if not any(self._call(attempt) for _ in range(100)):
            raise StorageError(f"{self}: the server refuses every conditional write")

    def move_from(self, path: Path) -> None:
        def upload(s3: Any) -> None:
            with path.open("rb") as file:
                s3.upload_fileobj(file, **self._object)  # upload_file would hide the server's error in one of its own

        self._call(upload)
        path.unlink()

    def copy_from(self, source: Self) -> None:
        self._call(lambda s3: s3.copy_object(**self._object, CopySource=source._object))

    def _pages(self, prefix: str, **options: str) -> list[dict[str, Any]]:
        request = {"Bucket": self._object["Bucket"], "Prefix": prefix, **options}
        return self._call(lambda s3: list(s3.get_paginator("list_objects_v2").paginate(**request)))

    @property
    def _prefix(self) -> str:
        return f"{self._object['Key']}/".lstrip("/")

    def _listed(self, prefix: str, **options: str) -> Iterator[Listed]:
        for page in self._pages(prefix, **options):
            for item in page.get("Contents", []):
                if not item["Key"].endswith("/"):
                    path = item["Key"].removeprefix(prefix)
                    yield Listed(path, item["Size"], item["ETag"], item["LastModified"].timestamp())

    def files(self) -> list[Listed]:
        below = [file for file in self.contents() if "/." not in f"/{file.path}".rpartition("/")[0]]
        return below or [file for file in self._listed(self._object["Key"], Delimiter="/") if not file.path]

    def contents(self) -> list[Listed]:
        return sorted(self._listed(self._prefix))

    def children(self) -> list[str]:
        paths = [
            item.get("Key") or item["Prefix"]
            for page in self._pages(self._prefix, Delimiter="/")
            for item in page.get("Contents", []) + page.get("CommonPrefixes", [])
        ]
        return sorted({path.removeprefix(self._prefix).rstrip("/") for path in paths} - {""})

    def delete(self) -> None:
        self._call(lambda s3: s3.delete_object(**self._object))


class _RangeReader(io.RawIOBase):
    """One version of an object, as a seekable file. A request after a jump is short, and those that follow on grow."""

    def __init__(self, bucket: Bucket, size: int, etag: str) -> None:
        self.bucket, self.size, self.etag, self.position = bucket, size, etag, 0
        self.fetched = range(0)  # by the last request

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        position = (0, self.position, self.size)[whence] + offset
        if position < 0:
            raise OSError("seek before the start of the file")
        self.position = position
        return position

    def readall(self) -> bytes:
        return self._fetch(self.size)

    def readinto(self, buffer: Any) -> int:
        follows_on = self.position == self.fetched.stop
        data = self._fetch(min(len(buffer), max(FIRST_READ, 4 * len(self.fetched) if follows_on else 0)))
        buffer[: len(data)] = data
        return len(data)

    def _fetch(self, most: int) -> bytes:
        wanted = range(self.position, min(self.position + most, self.size))
        if not wanted:
            return b""
        found = self.bucket.get(Range=f"bytes={wanted[0]}-{wanted[-1]}", IfMatch=self.etag)
        if found is None:
            raise self.bucket.missing()
        self.fetched, self.position = wanted, wanted.stop
        return found.content
