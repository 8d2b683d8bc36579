"""The files of a run's report."""

from typing import TYPE_CHECKING, Any

from binvqa.report import notes, tables
from binvqa.report.page import GENERATED, Page, page_files
from binvqa.report.paper_tables import analysis_table, balance_table, language_table, wins_table
from binvqa.report.tuning_tables import axis_tables, search_tables
from binvqa.report.writers import markdown_bullets, markdown_table
from binvqa.runs.record import DataSummary, Results, Run

if TYPE_CHECKING:
    from binvqa.report.plots import Plot


def main_tables(results: Results, data: DataSummary) -> list[tables.Table]:
    description, found = data.description, []
    for title, rows in tables.by_title(description.tests, [row for row in results.rows if not row.variant]).items():
        found += tables.grid_table(results, data, title, rows, others=True)
    found += axis_tables(results) + search_tables(results)
    for table in (wins_table, balance_table, analysis_table, language_table):
        found += table(results, data)
    for title, rows in tables.by_title(description.test_sets, results.unseen_sentences).items():
        subject = title.rpartition(": ")[2]
        heading = f"Sentences that training never had: {subject[:1].lower()}{subject[1:]}"
        found += tables.grid_table(results, data, heading, rows)
    return found + tables.calibration_tables(results, description)


def markdown_report(run: Run, results: Results) -> str:
    description, (heading, changed) = run.inputs.description, notes.changes(run)
    shown = main_tables(results, run.inputs)
    if not description.trains:  # a model against itself without the picture
        shown += tables.paired_tests(results.comparisons, results.generated)
    elif description.photos:  # the second paper's models are close, so its tables mean little without their tests
        shown += tables.paired_tests(results.comparisons, results.generated, description.test_sets[0].name)
    sections = [
        f"# {description.title}",
        *([f"**{GENERATED}**"] if results.generated else []),
        markdown_bullets(notes.notes(run, results)),
        *map(markdown_table, shown),
        *(["## Language bias", markdown_bullets(lines)] if (lines := notes.headline(results, description)) else []),
        f"## {heading}",
        markdown_bullets(changed),
    ]
    return "\n\n".join(sections) + "\n"


def _training_size(run: Run, results: Results) -> "Plot | None":
    """For the main training set, if the run has the axis train_fraction."""
    if not (trains := [row.train for row in results.rows if row.variant.startswith(tables.FRACTION)]):
        return None
    from binvqa.report.plots import training_size_plot  # a run without that axis need not import matplotlib

    questions = run.inputs.rows[str(run.inputs.description.trains[trains[-1]])]
    return training_size_plot(results, trains[-1], run.settings["train_fraction"], questions)


def report_files(run: Run, results: Results, figures: dict[str, Any]) -> dict[str, bytes]:
    description = run.inputs.description
    page = Page(
        title=description.title,
        subtitle=f"binvqa run {run.id}",
        generated=results.generated,
        lead=notes.headline(results, description),
        notes=notes.notes(run, results),
        tables=main_tables(results, run.inputs),
        paired=tables.paired_tests(results.comparisons, results.generated),
        details={"Accuracy by question type": tables.type_tables(results, description)},
        figures=figures | {"photos": description.photos, "training_size": _training_size(run, results)},
        made_with=f"{run.devices}. {', '.join(f'{name} {version}' for name, version in run.versions.items())}.",
        changes=notes.changes(run),
    )
    return page_files(page, markdown_report(run, results), results.rows)
