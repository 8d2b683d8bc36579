"""The commands that balance a data set."""

from typing import Annotated

from typer import Argument, Option

Scenes = Annotated[str, Option(help="A folder or s3:// URI with clipart scenes, in VQA's layout.", show_default=False)]
Store = Annotated[str, Option(help="The SQLite file that holds the edits and the votes.", show_default=False)]
SkipBadRows = Annotated[bool, Option("--skip-bad-rows", help="Leave bad rows out, and count them.")]
PAPER_VOTES = 10  # section 3.2


def edit(
    data: Scenes,
    store: Store,
    run: Annotated[str | None, Option(help="A trained run, or its output folder, to suggest edits.")] = None,
    art: Annotated[str | None, Option(help="The official clipart's site_pngs folder.")] = None,
    votes: Annotated[int, Option(min=1, max=1000, help="How many votes each new scene should get.")] = PAPER_VOTES,
    hold_minutes: Annotated[float, Option(min=0.01, help="After so long idle, a task may go to someone else.")] = 30,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    host: Annotated[str, Option(help="Any but a loopback address needs a token.")] = "127.0.0.1",
    token: Annotated[str | None, Option(envvar="BINVQA_TOKEN", help="The secret that visitors need.")] = None,
    skip_bad_rows: SkipBadRows = False,
) -> None:
    """Serve the web app in which people make complementary scenes and vote on them. It prints its address."""
    from binvqa.editor.server import Address, serve

    address = Address(host, port, token)
    serve(data, store, address, run=run, art=art, votes=votes, hold_minutes=hold_minutes, skip_bad_rows=skip_bad_rows)


def export(
    dest: Annotated[str, Argument(help="A new or empty folder, or an s3:// URI.", show_default=False)],
    data: Scenes,
    store: Store,
    skip_bad_rows: SkipBadRows = False,
) -> None:
    """Write what the editor has collected, with its originals, as the official archives of a balanced set."""
    from binvqa.editor import export as exporting
    from binvqa.editor.database import Database
    from binvqa.editor.source import Source
    from binvqa.storage import locate

    database, destination = Database(store, create=False), locate(dest)
    print("\n".join(exporting.export(Source(locate(data), skip_bad_rows), database, destination)))
