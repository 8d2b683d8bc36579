"""The binvqa command. Results go to stdout; progress and errors go to stderr."""

import atexit
import gc
import io
import os
import signal
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from binvqa.commands import answers, compare, data, editor, history, jobs, vlm
from binvqa.errors import BinvqaError
from binvqa.garbage import collect_rarely


def _hide_flag_types(parameters: list[Any]) -> list[Any]:
    """Typer would print "<bool>" after a flag, as if it took a value."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    return parameters


class _Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _hide_flag_types(super().get_params(ctx))


class _Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _hide_flag_types(super().get_params(ctx))


app = typer.Typer(
    cls=_Group,
    help="Answer yes/no questions about scenes, and see how much of a score is language bias.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for panel, commands in {
    "Any model's answers": (compare.compare,),
    "Jobs, on Ray": (jobs.ablations, jobs.prepare, jobs.train, jobs.photos, vlm.vlm),
    "Data": (data.download, data.generate, data.check, data.audit, data.tuples, data.regions),
    "Balancing": (editor.edit, editor.export),
    "Trained runs": (answers.ask, answers.predict, answers.score, history.runs, history.clean),
}.items():
    for command in commands:
        app.command(cls=_Command, rich_help_panel=panel)(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"binvqa {version('binvqa')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


TERMINATED = 128 + signal.SIGTERM  # exit code
_PHOTO_PACKAGES = ("transformers", "huggingface_hub")
_EDITOR_PACKAGES = ("fastapi", "uvicorn")


def main(arguments: list[str] | None = None) -> None:
    terminated = False

    def terminate(*_: object) -> None:
        """Ends the command as Ctrl-C does, so that what it started is cleaned up."""
        nonlocal terminated
        if not terminated:
            terminated = True
            raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, terminate)
    try:
        _run(arguments)
    finally:
        if terminated:  # whatever a library has made of the interrupt
            sys.exit(TERMINATED)


def _run(arguments: list[str] | None) -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the work is spread over processes; idle threads only spin
    collect_rarely()
    atexit.register(gc.freeze)  # else Python ends by taking torch and spaCy apart, object by object
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # results are UTF-8 whatever the locale
    try:
        app(arguments, prog_name="binvqa")
    except (BinvqaError, OSError) as error:
        sys.exit(f"error: {error}")
    except UnicodeEncodeError as error:
        shown = error.object[max(0, error.start - 40) : error.end + 20]
        sys.exit(f"error: {shown!a} has a byte that is not UTF-8 text; give the file, folder or value a UTF-8 name")
    except MemoryError:
        sys.exit("error: out of memory; check that no input file is far larger than it should be, or allow more memory")
    except ModuleNotFoundError as error:
        if error.name in _EDITOR_PACKAGES:
            sys.exit('error: the editor needs extra packages; run `make install-editor`, or `pip install ".[editor]"`')
        if error.name not in _PHOTO_PACKAGES:
            raise
        sys.exit(
            'error: photos need extra packages; run `make install-photos`, or `pip install ".[photos]"` in a clone'
        )
