"""Validates the rows of tables, and converts those that remain to the columns of a part.

A row's question_id is a hash of its question and its image. Neither the ids in the file nor the order of its rows can
then reach a model, which matters because NLVR's identifier gives the label away.
"""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from itertools import accumulate, pairwise
from operator import attrgetter

import msgspec
import numpy as np
import pyarrow as pa

from binvqa.datasets.dataset import GROUPING_PREFIX, REPEATED, YES_NO
from binvqa.datasets.problems import Problems, format_examples
from binvqa.datasets.readers.cells import convert_to_text
from binvqa.datasets.readers.labels import BLANKS, INVALID_ANSWER, LabelReader, read_options
from binvqa.datasets.readers.roles import find_question_column, find_truth_column
from binvqa.datasets.readers.table import Table
from binvqa.datasets.splitter import name_components
from binvqa.language.text import UNUSABLE, is_usable

_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+")  # different ids may have become one
_ROUNDED_ID = "rows with an id that a spreadsheet has rounded; format the column as text"


class Record(msgspec.Struct, gc=False):
    """One row of a table, with its cells as text."""

    table: Table
    offset: int  # within the table
    position: int  # within all tables
    id: str
    question: str
    image: str
    image_key: str  # identifies the image: a digest of its content if that is known, and else its name
    group: str
    category: str
    truth: str  # as the file has it
    answer: str = ""
    votes: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    split: str = ""
    exclusion: str = ""
    question_id: int = -1
    original: "Record | None" = None  # the record that this one repeats


def read_records(table: Table, first_position: int) -> list[Record]:
    """Return a record for each row of `table`. Their positions start at `first_position`."""
    columns = (
        table.get_role_texts("id"),
        table.get_texts(find_question_column(table)),
        *table.get_images(),
        ["" if group.lower() in BLANKS else group for group in table.get_role_texts("group")],
        table.get_role_texts("category"),
        table.get_texts(find_truth_column(table)),
    )
    records = [
        Record(table, offset, first_position + offset, *cells)
        for offset, cells in enumerate(zip(*columns, strict=True))
    ]
    for record in (record for record in records if not record.question):
        if not any(convert_to_text(cells[record.offset]) for cells in table.columns.values()):
            record.exclusion = "empty rows"
    return records


def exclude_bad_rows(records: Iterable[Record], reason: str, problems: Problems, attribute: str = "") -> None:
    """Exclude `records` and report them by file. The message quotes their values of `attribute`."""
    by_table = defaultdict(list)
    for record in records:
        if not record.exclusion:
            record.exclusion = reason
            by_table[record.table].append(record)
    for table, bad in by_table.items():
        values = list(dict.fromkeys(repr(getattr(record, attribute)[:40]) for record in bad)) if attribute else []
        detail = f"; {attribute.replace('truth', 'answer')} {format_examples(values)}" if values else ""
        problems.add_bad_rows(table.path, reason, [table.numbers[record.offset] for record in bad], detail, table.unit)


def get_remaining(records: Iterable[Record]) -> list[Record]:
    return [record for record in records if not record.exclusion]


def validate_records(records: list[Record], is_labelled: bool, problems: Problems) -> None:
    """Read the answers of one split's `records`, and exclude all but the sound yes/no questions."""
    problems.row_count += len(records)
    by_table = defaultdict(list)
    for record in records:
        by_table[record.table].append(record)
    for table, own in by_table.items():
        for reason in dict.fromkeys(table.bad_rows.values()):
            exclude_bad_rows((r for r in own if table.bad_rows.get(r.offset) == reason), reason, problems)
        _read_labels(table, get_remaining(own), is_labelled, problems)
    for attribute in ("id", "image", "group"):
        get_value = attrgetter(attribute)
        rounded = (r for r in records if "E+" in get_value(r) and _ROUNDED.fullmatch(get_value(r)))
        exclude_bad_rows(rounded, _ROUNDED_ID, problems, attribute)


def _read_labels(table: Table, records: list[Record], is_labelled: bool, problems: Problems) -> None:
    reader = LabelReader(table.get_cells(find_truth_column(table)), table.has_open_questions)
    options = read_options(table, table.get_texts(find_question_column(table)))
    invalid, unusable, is_usable_text = [], [], cache(is_usable)
    for record in records:
        record.options = options[record.offset]
        record.answer, record.votes, exclusion = reader.read_label(record.offset, record.question, record.options)
        exclusion = table.exclusions.get(record.offset, exclusion)
        if not is_usable_text(record.question) and (exclusion in ("", INVALID_ANSWER) or not record.question):
            unusable.append(record)
        elif exclusion != INVALID_ANSWER:
            record.exclusion = exclusion
        elif is_labelled:
            invalid.append(record)
    exclude_bad_rows(unusable, UNUSABLE, problems)
    exclude_bad_rows(invalid, INVALID_ANSWER, problems, "truth")


def deduplicate_records(records: list[Record], problems: Problems) -> None:
    """Exclude the repeats among one split's `records`. A row may be repeated, but not contradicted.

    Two rows may share an id if they ask different things, as MME's do. Where ids restart in each file, as POPE's do,
    ids and group names count only within their file.
    """
    _fill_missing_ids(records)
    records = get_remaining(records)
    if len({record.id for record in records}) == len(records):
        return
    first: dict[str, Record] = {}
    restarts = any(
        (other := first.setdefault(record.id, record)).table is not record.table
        and (other.question, other.image_key) != (record.question, record.image_key)
        for record in records
    )
    copies = defaultdict(list)
    for record in records:
        scope = record.table.path if restarts else ""
        copies[scope, record.id, record.category, record.question, record.image_key].append(record)
        record.group = f"{scope}: {record.group}" if scope and record.group else record.group
    conflicts = [record for same in copies.values() if len({other.answer for other in same}) > 1 for record in same]
    exclude_bad_rows(conflicts, "rows that share an id and differ", problems, "id")
    for original, *repeats in copies.values():
        for record in get_remaining(repeats):
            record.exclusion, record.original = REPEATED, original


def _fill_missing_ids(records: list[Record]) -> None:
    """Give a record without an id its index in its file, from 1. Where a file has several series, they share ids."""

    @cache
    def number_rows(table: Table) -> list[int]:
        series = list(zip(table.get_role_texts("model"), table.get_role_texts("seed"), strict=True))
        if len(set(series)) == 1:
            return list(accumulate((a != b for a, b in pairwise(table.numbers)), initial=1))
        contents = zip(*map(table.get_role_texts, ("question", "image", "category")), strict=True)
        seen, ids, numbers = Counter[object](), dict[object, int](), []
        for name, content in zip(series, contents, strict=True):
            seen[name, content] += 1
            numbers.append(ids.setdefault((content, seen[name, content]), len(ids) + 1))
        return numbers

    is_plain = len({record.table for record in records}) == 1 and not any(record.id for record in records)
    for record in (record for record in records if not record.id):
        number = number_rows(record.table)[record.offset]
        record.id = str(number) if is_plain else f"{record.table.path}:{number}"


def hash_content(*content: object) -> int:
    return int.from_bytes(hashlib.blake2b(repr(content).encode(), digest_size=8).digest()) >> 2


def _assign_question_ids(records: list[Record], hash_image: Callable[[str], int]) -> None:
    """Copies of one question and image are numbered by their other cells, so that their order does not matter."""

    def get_sort_key(record: Record) -> tuple[str, ...]:
        table = record.table
        cells = record.id if table.find_role("id") else repr([cells[record.offset] for cells in table.columns.values()])
        return record.answer, record.group, record.image, record.category, cells

    copies = defaultdict(list)
    for record in records:
        copies[record.question, record.image_key].append(record)
    for (question, image_key), same in copies.items():
        for number, record in enumerate(sorted(same, key=get_sort_key) if len(same) > 1 else same, 1):
            record.question_id = hash_content(question, hash_image(image_key), number)


def build_part(records: list[Record]) -> pa.Table:
    """Return the rows of `records`, sorted by question_id, without their families."""
    hash_image = cache(hash_content)
    _assign_question_ids(records, hash_image)

    def collect(attribute: str, kind: pa.DataType) -> pa.Array:
        return pa.array(list(map(attrgetter(attribute), records)), kind)

    def collect_cells(get_column: Callable[[Table], list[str] | None]) -> pa.Array:
        columns = {table: get_column(table) for table in {record.table for record in records}}
        return pa.array([cells[r.offset] if (cells := columns[r.table]) else "" for r in records], pa.string())

    text, strings, ids = pa.string(), pa.list_(pa.string()), collect("question_id", pa.int64())
    groups = collect("group", text)
    is_grouped = groups.to_numpy(zero_copy_only=False) != ""
    group_codes = np.where(is_grouped, len(ids) + groups.dictionary_encode().indices.to_numpy(), np.arange(len(ids)))
    columns = {
        "question_id": ids,
        "image_id": pa.array([hash_image(record.image_key) for record in records], pa.int64()),
        "question": collect("question", text),
        "options": collect("options", strings),
        "complement": np.zeros(len(records), bool),
        "group_id": name_components(group_codes, ids.to_numpy()),
        "given_id": collect("id", text),
        "given_image": collect("image", text),
        "given_group": groups,
        "grouped": is_grouped,
        "directory": collect_cells(lambda table: table.get_role_texts("directory")),
        "position": collect("position", pa.int64()),
        "file": collect("table.path", text),
        "offset": collect("offset", pa.int64()),
    }
    for name in {name for table in {record.table for record in records} for name in table.groupings}:
        columns[GROUPING_PREFIX + name] = collect_cells(lambda table, name=name: table.groupings.get(name))  # type: ignore[misc]
    if any(record.answer for record in records):
        columns |= {"question_type": collect("category", text), "answer_type": pa.repeat(YES_NO, len(records))}
        columns |= {"answer": collect("answer", text), "answers": collect("votes", strings)}
    return pa.table(columns).sort_by("question_id")
