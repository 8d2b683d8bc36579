"""Bytes to values and back: JSON, text, Parquet, safetensors. Nothing is ever unpickled."""

import json
import re
from typing import TYPE_CHECKING, Any

import msgspec

from binvqa.errors import DataError

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa

TENSOR_FORMAT = 1
_JSON_ESCAPE = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)
_BINARY_START = 512  # bytes, among which a binary file has a zero


def to_text(data: bytes, name: object) -> str:
    """UTF-8, or what its byte-order mark says."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        if b"\0" in data[:_BINARY_START]:
            raise DataError(f"{name}: not a text file; it may be a picture, an archive or a spreadsheet") from error
        line = data.count(b"\n", 0, error.start) + 1
        raise DataError(f"{name}: line {line} is not UTF-8 text; save the file as UTF-8") from error


def replace_lone_surrogates(json_text: str) -> str:
    """Replace each escape of half a surrogate pair, such as a truncated emoji, with that of U+FFFD."""
    return _JSON_ESCAPE.sub(lambda match: r"\ufffd" if match[1] else match[0], json_text)


def from_json(data: bytes, shape: Any, name: object) -> Any:
    """Decode into `shape`, skipping the keys that it lacks. NaN and Infinity become null, unless `shape` is Any."""
    text = to_text(data, name)
    try:
        try:
            return msgspec.json.decode(text, type=shape, strict=False)
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError:
            value = json.loads(replace_lone_surrogates(text))
            return value if shape is Any else msgspec.json.decode(msgspec.json.encode(value), type=shape, strict=False)
    except msgspec.ValidationError as error:
        raise DataError(f"{name}: {error}") from error
    except (ValueError, RecursionError) as error:
        cause = "an HTML page, not JSON" if text.lstrip().startswith("<") else f"cut short or not JSON ({error})"
        raise DataError(f"{name}: {cause}") from error


def to_json(value: Any, indent: int = 1) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=indent) + b"\n"


def to_parquet(table: "pa.Table") -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq

    sink = pa.BufferOutputStream()
    # Equal tables must give equal bytes, however they are chunked: cache keys hash them.
    texts = [field.name for field in table.schema if field.type == pa.string()]  # numbers come out larger, and slower
    pq.write_table(table.combine_chunks(), sink, compression="zstd", use_dictionary=texts)
    return bytes(sink.getvalue())


def from_parquet(data: bytes, columns: list[str] | None = None) -> "pa.Table":
    import pyarrow as pa
    import pyarrow.parquet as pq

    return pq.ParquetFile(pa.BufferReader(data)).read(columns, use_threads=False)


def to_tensors(arrays: "dict[str, np.ndarray]", details: Any = None) -> bytes:
    """A safetensors file, with `details` as JSON in its metadata."""
    import numpy as np
    from safetensors.numpy import save

    contiguous = {name: np.array(array, order="C") for name, array in arrays.items()}
    return save(contiguous, {"binvqa": json.dumps({"format": TENSOR_FORMAT, "details": details})})


def from_tensors(data: bytes) -> "tuple[dict[str, np.ndarray], Any]":
    from safetensors.numpy import load

    return load(data), tensor_details(data)


def tensor_details(data: bytes) -> Any:
    """Read from the header alone."""
    header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    return json.loads(header["__metadata__"]["binvqa"])["details"]
