"""The logs of inspect_ai: an .eval archive with a member for each sample and epoch, or one JSON file."""

from collections.abc import Iterable
from typing import Any

import msgspec

from binvqa.datasets.entries import Entry, check_file_size, list_members, readers
from binvqa.datasets.readers.base import Reader
from binvqa.datasets.readers.cells import EmbeddedImage, extract_message_text
from binvqa.datasets.readers.document import Document
from binvqa.datasets.readers.table import Table
from binvqa.errors import DataError
from binvqa.storage.formats import from_json


class _Choice(msgspec.Struct):
    message: dict[str, Any]


class _Output(msgspec.Struct):
    choices: list[_Choice] = []


class _Sample(msgspec.Struct):
    id: int | str
    input: str | list[dict[str, Any]]
    target: str | list[str] = ""
    epoch: int = 1
    choices: list[str] | None = None
    output: _Output = msgspec.field(default_factory=_Output)
    metadata: dict[str, Any] | None = None


class _Log(msgspec.Struct):
    status: str = "started"
    samples: list[_Sample] | None = None


class InspectReader(Reader):
    """Each epoch is a seed. A sample that failed has no output, and so is unreadable."""

    name = "inspect_ai"

    def read_archive(self, entry: Entry) -> Table | None:
        if not entry.path.lower().endswith(".eval") or not entry.is_loose:
            return None
        # A sample that was retried has several members of one name, and the last one counts.
        members = {member.path.removeprefix(entry.path): member for member in list_members(entry.container, entry.path)}
        for member in members.values():
            check_file_size(member.size, member.path)
        header = from_json(members["/header.json"].read(), _Log, entry.path) if "/header.json" in members else _Log()
        files = [member for name, member in members.items() if name.startswith("/samples/")]
        samples = (from_json(read(), _Sample, file.path) for file, read in zip(files, readers(files), strict=True))
        return _build_table(entry.path, header.status, samples)

    def read_table(self, document: Document) -> Table | None:
        if not document.json_keys or not document.json_keys.keys() >= {"eval", "status"}:
            return None
        log = from_json(document.data, _Log, document.path)
        return _build_table(document.path, log.status, log.samples or [])


def _build_table(path: str, status: str, samples: Iterable[_Sample]) -> Table:
    if status != "success":
        raise DataError(
            f"{path}: the log's status is {status!r}, so samples are missing; run `inspect eval-retry` on it"
        )
    table = Table.from_rows(path, list(map(_convert_sample, samples)))
    if not len(table):
        raise DataError(f"{path}: the log holds no samples; run the task without --no-log-samples")
    table.roles |= {"id": "id", "question": table.find("question", "input"), "answer": table.find("target")}
    table.roles |= {"prediction": "output", "seed": "epoch", "model": None}
    table.has_open_questions = True
    return table


def _convert_sample(sample: _Sample) -> dict[str, Any]:
    row = {
        "id": sample.id,
        "epoch": sample.epoch,
        "input": extract_message_text(sample.input, "user"),
        "target": sample.target,
        "choices": sample.choices,
        "output": extract_message_text([choice.message for choice in sample.output.choices[:1]]),
        "metadata": sample.metadata or {},
    }
    contents = [] if isinstance(sample.input, str) else [message.get("content") for message in sample.input]
    # An image is a path, a data URI, or a reference to an attachment that is named after its content.
    images = [part["image"] for parts in contents if isinstance(parts, list) for part in parts if "image" in part]
    if images:
        is_path = len(images) == 1 and not images[0].startswith(("data:", "attachment:"))
        row["image"] = images[0] if is_path else EmbeddedImage.from_content(" ".join(images).encode())
    return row
