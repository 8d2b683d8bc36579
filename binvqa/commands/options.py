"""Options that several commands share."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

if TYPE_CHECKING:
    from binvqa.config import Preset as PresetName
    from binvqa.config import Settings

Data = Annotated[
    str, Option(help="A folder or s3:// URI with VQA's archives, NLVR, or your tables and scenes.", show_default=False)
]
DataOrDemo = Annotated[str | None, Option(help="A folder or s3:// URI with the data. Without it: generated scenes.")]
Output = Annotated[str, Option(help="A folder or s3:// URI for the runs and their cache.")]
Preset = Annotated[str | None, Option(help="default, paper, quick or demo.")]
Seeds = Annotated[int | None, Option(help="How often each model is trained.")]
Models = Annotated[str | None, Option(help="Comma-separated rows, and file.py:Class for your own. Without it: all.")]
Workers = Annotated[int | None, Option(help="Data-parallel workers for each trial, under Ray Train.")]
Device = Annotated[str | None, Option(help="auto (GPUs if there are any), cpu or gpu.")]
Config = Annotated[str | None, Option("--config", "--settings", help="A YAML or JSON file of settings.")]
Set = Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help="Any setting; may be repeated.")]
SkipBadRows = Annotated[bool, Option("--skip-bad-rows", help="Leave bad rows out, and count them in the report.")]
FailOnDrop = Annotated[bool, Option("--fail-on-drop", help="Exit 3 if a cell falls below the last run's interval.")]
Dashboard = Annotated[bool, Option("--dashboard", help="Open the embedded Ray's dashboard, on loopback.")]
Callbacks = Annotated[str | None, Option(help="Ray Tune callbacks, such as W&B's, as file.py:name.")]
Map = Annotated[
    list[str] | None,
    Option(
        "--map",
        metavar="ROLE=COLUMN",
        help="A table's column for id, question, answer, image, split, group or category; may be repeated.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
RESULTS = "results"


def settings_from(
    config: str | None, assignments: list[str] | None, fallback: "PresetName" = "default", **flags: Any
) -> "Settings":
    from binvqa.config import load_settings, parse_assignments

    given = {name: value for name, value in flags.items() if value is not None and value is not False}
    return load_settings(parse_assignments(assignments or []) | given, config, fallback)


def print_json(value: Any, indent: int = 1) -> None:
    from binvqa.storage.formats import to_json

    print(to_json(value, indent).decode(), end="")
