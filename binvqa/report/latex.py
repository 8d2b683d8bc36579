"""Tables as LaTeX for a two-column page. Users' text stays text, and pdfLaTeX can set all of it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

from binvqa.report.tables import Table

PACKAGES = r"Needs \usepackage{booktabs,graphicx}."
# In points, at \small: a column and the page of a CVPR paper, an average character, and the gap between two cells.
_COLUMN, _PAGE, _CHARACTER, _GAP = 237, 496, 4.6, 8
_LEAST_SCALE = 0.7  # a table that would shrink further is split
_MOST_ROWS = 45  # that fit on a page
_SPECIAL = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "–": "--", "—": "---"}
_SPECIAL |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"} | {c: f"\\{c}" for c in "&%$#_{}"}
_SPECIAL |= {"[": "{[}", "*": "{*}", "−": "$-$", "×": r"$\times$", "’": "'", "‘": "`", "“": "``", "”": "''", '"': "''"}
_ACCENTS = set("\u0300\u0301\u0302\u0303\u0308\u030a\u0327")  # that the default font encoding has


def _character(character: str) -> str:
    if character in _SPECIAL:
        return _SPECIAL[character]
    parts = unicodedata.normalize("NFD", character)
    is_latin = parts[0].isascii() and ord(character) < 0x100 and _ACCENTS.issuperset(parts[1:])
    return character if (is_latin and character.isprintable()) or character == "ß" else f"(U+{ord(character):04X})"


def latex_text(text: str) -> str:
    text = "".join(map(_character, " ".join(text.split())))
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", text)


def _widths(table: Table) -> list[float]:
    return [_GAP + _CHARACTER * max(map(len, column)) for column in zip(table.header, *table.rows, strict=True)]


def _pieces(table: Table) -> Iterator[tuple[list[int], range]]:
    """The columns and rows of each float. Every piece repeats the columns that name a row."""
    widths, keys = _widths(table), list(range(table.keys))
    sets = [list(keys)]
    for column in range(table.keys, len(widths)):
        if sets[-1] != keys and sum(widths[at] for at in (*sets[-1], column)) > _PAGE / _LEAST_SCALE:
            sets.append(list(keys))
        sets[-1].append(column)
    for columns in sets:
        for start in range(0, len(table.rows), _MOST_ROWS):
            yield columns, range(start, min(start + _MOST_ROWS, len(table.rows)))


def _label(table: Table) -> str:
    return "-".join(re.findall("[a-z0-9]+", _subject(table).lower()))


def _subject(table: Table) -> str:
    """Without the number that the table has in its paper, for LaTeX gives it another."""
    return re.sub(r"^(?:Table|Section|Figures?) [\d.–]+: ", "", table.title)


def latex_table(table: Table, label: str = "") -> str:
    """In one column if it fits there, else across both. It is scaled down only if it is still too wide."""
    widths, floats, label = _widths(table), [], label or _label(table)
    for number, (columns, rows) in enumerate(_pieces(table), 1):
        kind = "table" if sum(widths[at] for at in columns) <= _COLUMN else "table*"
        note = f"{table.note}{'. The best is in bold' if table.best else ''}"
        caption = latex_text(f"{_subject(table)}{', continued' if number > 1 else ''}: {note}.")
        lines = [" & ".join(_cell(table, row, at) for at in columns) + r" \\" for row in rows]
        floats += [
            rf"\begin{{{kind}}}[tp]\centering\small\setlength{{\tabcolsep}}{{{_GAP // 2}pt}}",
            rf"\caption{{{caption[:1].upper() + caption[1:]}}}",
            rf"\label{{tab:{label if number == 1 else f'{label}-{number}'}}}\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{''.join('l' if at < table.keys else 'r' for at in columns)}}}\toprule",
            " & ".join(latex_text(table.header[at]) for at in columns) + r" \\ \midrule",
            *lines,
            rf"\bottomrule\end{{tabular}}}}\end{{{kind}}}",
        ]
    return "\n".join(floats)


def _cell(table: Table, row: int, column: int) -> str:
    text = latex_text(table.rows[row][column])
    return rf"\textbf{{{text}}}" if (row, column) in table.best else text


def latex_file(tables: list[Table], notes: list[str]) -> str:
    """For \\input. The notes are comments, and every label is distinct."""
    uses, floats = Counter[str](), []
    for table in tables:
        uses[label := _label(table)] += 1
        floats.append(latex_table(table, label if uses[label] == 1 else f"{label}:{uses[label]}"))
    return "\n\n".join(["\n".join(f"% {' '.join(line.split())}" for line in (PACKAGES, *notes)), *floats]) + "\n"
