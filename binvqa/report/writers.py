"""Tables as Markdown and CSV. Users' text stays text in each."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from binvqa.report.tables import Table


def markdown_text(text: str) -> str:
    return re.sub(r"([\\|\[*]|<(?! ))", r"\\\1", " ".join(text.split()))


def markdown_bullets(lines: list[str]) -> str:
    return "\n".join(f"- {markdown_text(line)}" for line in lines)


def markdown_table(table: Table) -> str:
    """Padded, so that it also reads well in a terminal."""
    lines = [[markdown_text(cell) for cell in line] for line in (table.header, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    body = ["| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines]
    return "\n".join(
        [f"## {markdown_text(table.title)}", "", markdown_text(table.note[:1].upper() + table.note[1:]), "", *body]
    )


def to_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    file = io.StringIO()
    safe = ([f"'{c}" if isinstance(c, str) and re.match(r"\s*[=+\-@]|[\t\r]", c) else c for c in row] for row in rows)
    csv.writer(file).writerows([header, *safe])
    return file.getvalue().encode()
