"""The command that judges anyone's answers."""

from typing import Annotated

from typer import Argument, Option

from binvqa.commands import options as o

OUTPUT = "comparison"


def compare(
    answers: Annotated[
        list[str], Argument(help="Each is one model's file, a folder of its files (such as MME's), or a run.")
    ],
    data: Annotated[
        str | None, Option(help="The truth: a file, folder or s3:// URI. Not needed if the answers hold it.")
    ] = None,
    output: Annotated[
        str | None, Option(help=f"A folder for the report. Without it: {OUTPUT}, or none with --json.")
    ] = None,
    as_json: o.Json = False,
    subset: Annotated[bool, Option("--subset", help="Score only the questions that every model answered.")] = False,
    split: Annotated[str | None, Option(help="Such as test. Without it: those that the answers are about.")] = None,
    column: Annotated[list[str] | None, Option(help="The column of a model's answers; may be repeated.")] = None,
    column_map: o.Map = None,
    by_order: Annotated[bool, Option("--by-order", help="Ignore ids: the answers follow the truth's rows.")] = False,
    skip_bad_rows: o.SkipBadRows = False,
) -> None:
    """Score any models' yes/no answers, and see how much of each score is language bias."""
    from binvqa.datasets.readers.column_aliases import parse_column_map
    from binvqa.evaluation.comparison import CompareOptions, compare_sources
    from binvqa.progress import say
    from binvqa.report.compared import Compared

    options = CompareOptions(column or [], parse_column_map(column_map or []), split, subset, by_order, skip_bad_rows)
    compared = Compared(*compare_sources(data, [(None, path) for path in answers], options))
    if as_json:
        o.print_json(compared.findings)
        say("\n".join([*compared.verdict, *compared.notes]))
    else:
        print(compared, end="")
    if output or not as_json:
        say(f"The report is {compared.write(output or OUTPUT)}")
