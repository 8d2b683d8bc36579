"""Writes a comparison's directory. It replaces an earlier comparison there, and nothing else."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import msgspec
import pyarrow as pa

from binvqa.errors import BinvqaError
from binvqa.evaluation.findings import Findings
from binvqa.evaluation.predictions import PREDICTIONS_FILE
from binvqa.report.comparison import comparison_files
from binvqa.report.page import PLOTS
from binvqa.runs.manifests import File
from binvqa.storage import Location
from binvqa.storage.formats import to_json, to_parquet

RECORD, PAGE = "comparison.json", "report.html"


class _StoredHashes(msgspec.Struct):
    """The part of the record that vouches for the other files."""

    format: int
    files: dict[str, list[str]]  # each one's SHA-256, and that of the file it replaces, in case a write is cut short


def write_comparison(findings: Findings, predictions: pa.Table, directory: Location) -> Location:
    """Write the report on `findings`, and `predictions`, to `directory`. Return the report's page."""
    if str(directory) == findings.data:
        raise BinvqaError(f"{directory}: holds the data, and the report's tables would be read as more; choose another")
    with ThreadPoolExecutor(1) as pool:  # Arrow encodes the table while Python draws the plots
        encoded = pool.submit(to_parquet, predictions)
        files = comparison_files(findings) | {PREDICTIONS_FILE: encoded.result()}
    if inputs := [name for name in (*files, RECORD) if str(directory / name) in findings.input]:
        raise BinvqaError(f"{directory / inputs[0]}: is an input, and would be replaced; choose another --output")
    present = {
        name: File.of(data).sha256 for name in files if (data := (directory / name).read_if_present()) is not None
    }
    earlier = None
    if (record := (directory / RECORD).read_if_present()) is not None:
        with suppress(msgspec.DecodeError):
            earlier = msgspec.json.decode(record, type=_StoredHashes)
    foreign = [name for name, sha256 in present.items() if not earlier or sha256 not in earlier.files.get(name, ())]
    if foreign := foreign + ([RECORD] if record is not None and not earlier else []):
        raise BinvqaError(
            f"{directory}: has files that no comparison wrote, or that were edited since: {', '.join(foreign)}. "
            "Move them, or choose another --output"
        )
    hashes = {name: sorted({File.of(data).sha256, present.get(name, "")} - {""}) for name, data in files.items()}
    (directory / RECORD).write(to_json(msgspec.structs.asdict(findings) | {"files": hashes}))
    for name, data in files.items():
        (directory / name).write(data)
    for name in (f"figures/{plot}.pdf" for plot in PLOTS):  # one that only the earlier comparison had
        stale = (directory / name).read_if_present() if earlier and name not in files else None
        if earlier and stale is not None and File.of(stale).sha256 in earlier.files.get(name, ()):
            (directory / name).delete()
    return directory / PAGE
