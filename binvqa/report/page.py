"""What a report says, whoever gave the answers, and the files that are made of it."""

import base64
from typing import Any, NamedTuple

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined

from binvqa.report.latex import latex_file
from binvqa.report.tables import Table
from binvqa.report.writers import to_csv
from binvqa.runs.record import Row

PLOTS = ("intervals", "categories", "paired", "training_size", "curves")
GENERATED = "Generated scenes: these figures test the pipeline and say nothing about real data."


class Page(NamedTuple):
    title: str
    subtitle: str
    generated: bool
    lead: list[str]  # what it opens with
    notes: list[str]
    tables: list[Table]
    paired: list[Table]
    details: dict[str, list[Table]]  # by heading; only the HTML has these
    figures: dict[str, Any]  # any of PLOTS, and a run's gallery and top words
    made_with: str
    changes: tuple[str, list[str]] | None = None


def _html(page: Page) -> str:
    environment = Environment(loader=PackageLoader("binvqa.report"), autoescape=True, undefined=StrictUndefined)
    return environment.get_template("report.html.jinja").render(page._asdict(), warning=GENERATED)


def _csv(rows: list[Row], generated: bool) -> bytes:
    def cell(value: Any) -> Any:
        return " ".join(map(str, value)) if isinstance(value, list) else value

    lines = [[*map(cell, msgspec.structs.astuple(row)), generated] for row in rows]
    return to_csv([*Row.__struct_fields__, "generated"], lines)


def page_files(page: Page, markdown: str, rows: list[Row]) -> dict[str, bytes]:
    plots = {name: page.figures[name] for name in PLOTS if page.figures.get(name)}
    return {
        "report.md": markdown.encode(),
        "report.html": _html(page).encode(),
        "tables.csv": _csv(rows, page.generated),
        "tables.tex": latex_file([*page.tables, *page.paired], page.notes).encode(),
        **{f"figures/{name}.pdf": base64.b64decode(plot["pdf"]) for name, plot in plots.items()},
    }
