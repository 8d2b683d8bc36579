"""The job that asks a vision-language model."""

from typing import Annotated, Any

from typer import Option

from binvqa.commands import options as o
from binvqa.commands.jobs import show, with_settings


@with_settings(without=("preset", "seeds", "models", "workers", "callbacks"))
def vlm(
    data: o.Data,
    model: Annotated[str, Option(help="A Hugging Face name, perhaps with @revision, or a folder.", show_default=False)],
    output: o.Output = o.RESULTS,
    **flags: Any,
) -> None:
    """Ask a vision-language model the yes/no questions, with their pictures and without."""
    settings = o.settings_from(vlm_model=model, **flags)
    from binvqa.pipeline.vlm import run_vlm
    from binvqa.storage import locate

    show(run_vlm(locate(data), locate(output), settings))
