"""The list of readers, which every command uses. The first reader that recognises a file reads it."""

import posixpath
from collections.abc import Collection
from dataclasses import dataclass, field

from binvqa.datasets.corrections import is_corrections_file
from binvqa.datasets.dataset import ColumnMap
from binvqa.datasets.entries import Entry, check_file_size, readers
from binvqa.datasets.readers.amber import AmberReader
from binvqa.datasets.readers.base import Reader, SceneSource
from binvqa.datasets.readers.batches import AnthropicBatchReader, OpenAiBatchReader
from binvqa.datasets.readers.clevr import ClevrReader
from binvqa.datasets.readers.clipart import ClipartReader
from binvqa.datasets.readers.column_aliases import normalize_column_name
from binvqa.datasets.readers.document import Document
from binvqa.datasets.readers.generic import GenericReader
from binvqa.datasets.readers.gqa import GqaReader
from binvqa.datasets.readers.hallusionbench import HallusionBenchReader
from binvqa.datasets.readers.hugging_face import HuggingFaceReader
from binvqa.datasets.readers.inspect_ai import InspectReader
from binvqa.datasets.readers.llava import LlavaReader
from binvqa.datasets.readers.lmms_eval import LmmsEvalReader
from binvqa.datasets.readers.mme import MmeReader
from binvqa.datasets.readers.naturalbench import NaturalBenchReader
from binvqa.datasets.readers.nlvr import NlvrReader
from binvqa.datasets.readers.pope import PopeReader
from binvqa.datasets.readers.table import Table
from binvqa.datasets.readers.vlmevalkit import VlmEvalKitReader
from binvqa.datasets.readers.vqa.reader import VqaReader
from binvqa.datasets.readers.vsr import VsrReader
from binvqa.errors import BinvqaError, DataError

# Those that can tell their format without decoding the rows come first, since their files are the largest.
READERS: tuple[Reader, ...] = (
    *(VqaReader(), ClipartReader(), ClevrReader(), InspectReader(), GqaReader(), HuggingFaceReader(), MmeReader()),
    *(LmmsEvalReader(), OpenAiBatchReader(), AnthropicBatchReader(), LlavaReader(), NaturalBenchReader()),
    *(VsrReader(), HallusionBenchReader(), AmberReader(), NlvrReader(), PopeReader(), VlmEvalKitReader()),
    GenericReader(),
)
SPREADSHEETS = (".xlsx", ".xls", ".ods")
_TABLE_SUFFIXES = (".json", ".csv", ".tsv", ".jsonl", ".ndjson", ".parquet", ".pq", ".eval", *SPREADSHEETS)
_TEXT_SUFFIXES, _MAX_TEXT_BYTES = ("", ".txt", ".tab", ".dat", ".data"), 256 * 2**20  # a larger one is word vectors


def get_suffix(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def has_text_suffix(path: str) -> bool:
    """Whether the suffix of `path` says nothing about its content."""
    return get_suffix(path) in _TEXT_SUFFIXES


def may_be_table(entry: Entry) -> bool:
    return get_suffix(entry.path) in _TABLE_SUFFIXES or (has_text_suffix(entry.path) and entry.size <= _MAX_TEXT_BYTES)


@dataclass
class Contents:
    """What some files hold."""

    tables: list[Table] = field(default_factory=list)
    scenes: dict[str, list[SceneSource]] = field(default_factory=dict)  # by path
    corrections: list[tuple[str, bytes]] = field(default_factory=list)
    errors: dict[str, DataError] = field(default_factory=dict)  # by path
    keeps_all_tables: bool = False  # whether the tables are known to be data, so that none is redundant


def read_files(entries: list[Entry], column_map: ColumnMap, extra_columns: Collection[str] = ()) -> Contents:
    """Read each of `entries`. `column_map` and `extra_columns` name columns that no alias covers."""
    contents, names = Contents(), [*extra_columns, *(name for names in column_map.values() for name in names)]
    for entry, read in zip(entries, readers(entries), strict=True):
        try:
            if tables := [table for reader in READERS if (table := reader.read_archive(entry)) is not None]:
                contents.tables += tables
                continue
            check_file_size(entry.size, entry.path)
            _read_document(Document(read(), entry.path, names), entry, contents)
        except DataError as error:
            contents.errors[entry.path] = error
    complete_tables(contents.tables, column_map)
    return contents


def _read_document(document: Document, entry: Entry, contents: Contents) -> None:
    if is_corrections_file(entry.name, document.json_keys):
        contents.corrections.append((entry.path, document.data))
        return
    for reader in READERS:
        if (scenes := reader.read_scenes(document, entry)) is not None:
            contents.scenes[entry.path] = scenes
            return
        if (table := reader.read_table(document)) is not None:
            contents.tables.append(table)
            return


def complete_tables(tables: list[Table], column_map: ColumnMap) -> None:
    """Apply `column_map` to `tables`, and let each reader add what it knows about its benchmark."""
    for table in tables:
        columns = {"": None} | {normalize_column_name(name): name for name in table.columns if name}
        for role, names in column_map.items():
            if keys := [key for key in map(normalize_column_name, names) if key in columns]:
                table.roles[role] = columns[keys[0]]
                table.mapped_roles.add(role)
    for reader in READERS:
        reader.complete_tables(tables)


def check_column_map(tables: list[Table], column_map: ColumnMap) -> None:
    """Raise if `column_map` names a column that none of `tables` has."""
    for role, names in column_map.items():
        for name in filter(None, names):
            if not any(table.has_columns(name) for table in tables):
                listed = f"; {tables[0].path} has {', '.join(tables[0].columns)[:200]}" if tables else ""
                raise BinvqaError(f"--map {role}={name}: no table has that column{listed}")
