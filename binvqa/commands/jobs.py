"""The commands that run on Ray."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from binvqa.commands import options as o

if TYPE_CHECKING:
    from binvqa.config import Settings
    from binvqa.pipeline.publish import Finished

DROPPED = 3  # exit code


def _run(command: str, data: str | None, output: str, settings: "Settings") -> None:
    from binvqa.pipeline.jobs import run_job
    from binvqa.storage import locate

    show(run_job(command, None if data is None else locate(data), locate(output), settings))


def show(finished: "Finished") -> None:
    from binvqa.progress import say
    from binvqa.report.files import markdown_report

    folder, run, results = finished
    print(markdown_report(run, results), flush=True)
    say(f"Computed {len(run.built)} steps and found {len(run.units) - len(run.built)} in the cache.")
    say(f"Report: {folder / 'report.html'}")
    if not run.accepted:
        say("\n".join(["error: cells fell below their last good interval, or are gone:", *run.drops]))
        raise Exit(DROPPED)


def _settings(
    preset: o.Preset = None,
    seeds: o.Seeds = None,
    models: o.Models = None,
    workers: o.Workers = None,
    device: o.Device = None,
    config: o.Config = None,
    assignments: o.Set = None,
    column_map: o.Map = None,
    skip_bad_rows: o.SkipBadRows = False,
    fail_on_drop: o.FailOnDrop = False,
    dashboard: o.Dashboard = False,
    callbacks: o.Callbacks = None,
) -> None:
    """The options that give settings."""


def with_settings(without: tuple[str, ...] = ()) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command those options after its own. It gets them as `**flags`."""

    def add(command: Callable[..., None]) -> Callable[..., None]:
        *own, _flags = inspect.signature(command).parameters.values()
        shared = [option for name, option in inspect.signature(_settings).parameters.items() if name not in without]
        command.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
        return command

    return add


@with_settings()
def ablations(data: o.DataOrDemo = None, output: o.Output = o.RESULTS, **flags: Any) -> None:
    """Run all of "Yin and Yang", from the archives to the tables."""
    _run("ablations", data, output, o.settings_from(fallback="default" if data else "demo", **flags))


@with_settings(without=("column_map",))
def photos(data: o.Data, output: o.Output = o.RESULTS, **flags: Any) -> None:
    """Run the grid of retrieved and salient regions on VQA v1 or v2 over COCO."""
    _run("photos", data, output, o.settings_from(**flags))


@with_settings(without=("models", "fail_on_drop"))
def train(
    model: Annotated[str, Option(help="A row, such as q+tuple+a-img, or file.py:Class.", show_default=False)],
    data: o.DataOrDemo = None,
    output: o.Output = o.RESULTS,
    train_set: Annotated[str | None, Option(help="Without it: balanced, or the data's only one.")] = None,
    **flags: Any,
) -> None:
    """Train and score one model through Ray Train, with one seed unless told otherwise."""
    from binvqa.config import MAIN_SET

    flags |= {"models": model, "train_sets": train_set or MAIN_SET}
    settings = o.settings_from(fallback="default" if data else "demo", **flags)
    if "seeds" not in settings.model_fields_set:
        settings = settings.model_copy(update={"seeds": 1})
    _run("train", data, output, settings)


@with_settings(without=("seeds", "models", "workers", "device", "fail_on_drop", "callbacks"))
def prepare(data: o.DataOrDemo = None, output: o.Output = o.RESULTS, **flags: Any) -> None:
    """Do everything up to the feature shards, and print where they are, as JSON."""
    settings = o.settings_from(fallback="default" if data else "demo", **flags)
    from binvqa.pipeline import jobs
    from binvqa.storage import locate

    experiment = jobs.prepare(None if data is None else locate(data), locate(output), settings)
    summary = experiment.summary
    part_of = summary.description.part_of
    listed = [
        {"variant": variant, "fitted_on": train_set, "rows": name}
        | {kind: [str(shard[kind].location) for shard in shards] for kind in shards[0]}
        for (variant, train_set), inputs in experiment.inputs.items()
        for name, shards in {"train": inputs.train, **{part_of(n): s for n, s in inputs.tests.items()}}.items()
    ]
    facts = {name: getattr(summary, name) for name in ("generated", "rows", "dropped", "left_out", "notes")}
    o.print_json(facts | {"shards": listed})
