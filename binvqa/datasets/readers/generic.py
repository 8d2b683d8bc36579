"""Any table that no named reader recognises. Its columns are told by their aliases."""

from binvqa.datasets.readers.base import Reader
from binvqa.datasets.readers.column_aliases import ALIASES
from binvqa.datasets.readers.document import DELIMITERS, Document
from binvqa.datasets.readers.json_layouts import convert_to_rows
from binvqa.datasets.readers.roles import find_question_column, is_readable_reply
from binvqa.datasets.readers.table import SAMPLE_SIZE, NotATableError, Table
from binvqa.language.replies import parse_number

_MIN_READABLE_SHARE = 0.25  # of bare answers, among which those to open questions may stand


class GenericReader(Reader):
    name = "a generic table"

    def read_table(self, document: Document) -> Table:
        return document.table if document.table is not None else _read_without_header(document)

    def complete_tables(self, tables: list[Table]) -> None:
        for table in tables:
            _expand_listed_categories(table)
            for role in ("model", "seed"):
                table.roles.setdefault(role, _find_series_column(table, role))


def _expand_listed_categories(table: Table) -> None:
    """Repeat a row whose category lists several others, such as "popular,random", once for each."""
    categories = table.get_role_texts("category")
    names = {name.lower() for name in categories}
    listed = {name: [part.strip() for part in name.split(",")] for name in set(categories) if "," in name}
    listed = {name: parts for name, parts in listed.items() if names.issuperset(map(str.lower, parts))}
    if listed:
        expand_categories(table, [listed.get(name, [name]) for name in categories])


def expand_categories(table: Table, categories: list[list[str]]) -> None:
    """Repeat each row of `table` for each of its `categories`."""
    table.select_rows([index for index, names in enumerate(categories) for _ in names])
    table.roles.pop("category", None)
    table.set_role("category", [name for names in categories for name in names])
    listing_count = sum(len(names) > 1 for names in categories)
    table.notes.append(f"In {table.path}, {listing_count:,} rows list several categories, and count once in each.")


def _find_series_column(table: Table, role: str) -> str | None:
    """Return the column of `role`, if its values each answer the same questions. Else it only describes the rows."""
    column = table.find(*ALIASES[role])
    if not column or len(set(values := table.get_texts(column))) < 2:
        return None
    if not table.find_role("id") and not table.find_role("prediction"):  # a data set may name its generator's seeds
        return None
    questions = table.get_texts(find_question_column(table))
    keys = list(zip(questions, *map(table.get_role_texts, ("id", "image", "category")), strict=True))
    keys_by_value: dict[str, set[tuple[str, ...]]] = {value: set() for value in values}
    for key, value in zip(keys, values, strict=True):
        keys_by_value[value].add(key)
    return column if 2 * len(set.intersection(*keys_by_value.values())) > len(set(keys)) else None


def _read_without_header(document: Document) -> Table:
    """Read an id and an answer on each line, as NLVR's predictions are saved, or only an answer."""

    def is_id(cell: str) -> bool:
        return " " not in cell and (parse_number(cell) is not None or not is_readable_reply(cell))

    sample = document.head.strip().splitlines()[:SAMPLE_SIZE]
    for delimiter in DELIMITERS:
        split = [line.split(delimiter) for line in sample[: max(1, len(sample) - 1)] if line.strip(f" {delimiter}")]
        if split and all(len(cells) > 1 and is_id(cells[0].strip()) for cells in split):
            rows = {number: cells for number, cells in document.read_delimited(0, delimiter) if "".join(cells).strip()}
            if not any("".join(cells[2:]).strip() for cells in rows.values()):
                return Table.from_rows(document.path, convert_to_rows([*row, ""][:2] for row in rows.values()), [*rows])
    is_structured = any("\t" in line.strip() or line.lstrip().startswith(("{", "[")) for line in sample)
    if is_structured or sum(map(is_readable_reply, sample)) < _MIN_READABLE_SHARE * len(sample):
        raise NotATableError(
            f"{document.path}: neither JSON, nor MME's lines, nor a table whose header names a column such as question "
            f"or prediction; it starts with {sample[0][:80]!r}"
        )
    return Table.from_rows(document.path, convert_to_rows(document.text.strip().splitlines()))
