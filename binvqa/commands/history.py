"""The commands about an output location's runs."""

from typing import Annotated

from typer import Option

from binvqa.commands import options as o


def runs(output: o.Output = o.RESULTS, as_json: o.Json = False) -> None:
    """List the runs, newest first."""
    from binvqa.runs.claims import read_claims
    from binvqa.runs.store import finished_runs, latest_path
    from binvqa.storage import locate

    where = locate(output)
    latest, finished = latest_path(where), finished_runs(where)
    listed = [
        {
            "run": folder.name,
            "state": "latest" if f"runs/{folder.name}" == latest else "complete" if run.accepted else "rejected",
            "command": run.command,
            "preset": run.preset,
            "data": "generated" if run.inputs.generated else run.inputs.location,
            "seconds": round(sum(run.timings.values())),
            "changes": len(run.changes),
            "drops": len(run.drops),
        }
        for folder, run in finished
    ]
    ids = {folder.name: run.id for folder, run in finished}  # a user may have renamed a folder
    listed += [{"run": claim.id, "state": "unfinished"} for claim in read_claims(where) if claim.id not in ids.values()]
    columns = list(listed[0]) if listed else []
    listed.sort(key=lambda row: ids.get(str(row["run"]), str(row["run"])), reverse=True)
    if as_json:
        o.print_json(listed)
    elif listed:
        from binvqa.report.tables import Table
        from binvqa.report.writers import markdown_table

        rows = [[str(row.get(column, "")) for column in columns] for row in listed]
        print(
            markdown_table(
                Table(f"Runs in {where}", "unfinished means running, failed or only prepared", columns, rows)
            )
        )
    else:
        print(f"No runs in {where}.")


def clean(
    output: o.Output = o.RESULTS,
    keep: Annotated[
        int | None, Option(min=1, help="Also remove all but this many good runs of each command and data set.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would go.")] = False,
) -> None:
    """Remove what binvqa wrote and no kept run needs. Safe beside a running job."""
    from binvqa.runs import clean as cleaning
    from binvqa.storage import locate

    gone = cleaning.clean(locate(output), keep, dry_run)
    verb = "Would remove" if dry_run else "Removed"
    claims = f", with the claims of {gone.claims} dead jobs" if gone.claims else ""
    print(f"{verb} {gone.runs} runs and {gone.units} cache units{claims} ({gone.bytes / 1e6:,.1f} MB).")
