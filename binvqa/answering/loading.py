"""Finds the run and the model that suit a question."""

from pathlib import Path
from typing import TYPE_CHECKING

from binvqa.answering.kinds import KINDS, NO_SCENE, PHOTO, SCENE, kind_of_run
from binvqa.answering.scenes import SceneModel
from binvqa.answering.trained import TrainedModel, Wanted
from binvqa.errors import BinvqaError
from binvqa.language import parser
from binvqa.progress import say
from binvqa.runs.record import Run, read_stored
from binvqa.runs.store import RECORD, StoredRun, finished_runs, latest_first
from binvqa.storage import Location, locate

if TYPE_CHECKING:
    from binvqa.answering.photos import PhotoModel


def _find(where: Location, wanted: Wanted, kind: str | None) -> TrainedModel:
    """Of the runs that have the wanted model: the newest that sees the input, at best trained on its kind."""
    if (where / RECORD).files():
        runs = [StoredRun(where, read_stored(where / RECORD, Run))]
    elif not (runs := [stored for stored in latest_first(where, finished_runs(where)) if stored.run.models]):
        raise BinvqaError(
            f"{where}: no finished run has a model; give the --output of `binvqa ablations`, or one of its runs"
        )
    kind = kind or (PHOTO if kind_of_run(runs[0].run) == PHOTO else SCENE)
    able = [stored for stored in runs if (kind_of_run(stored.run) == PHOTO) == (kind == PHOTO)]
    if not able and kind == PHOTO:
        raise BinvqaError(f"{where}: has no run of `binvqa photos`, which a picture needs; give a scene's JSON file")
    if not able and kind != SCENE:
        raise BinvqaError(f"{where}: has only runs of `binvqa photos`; scenes need a run of `ablations` or `train`")
    offers, refusals = [], []
    for stored in able or runs:  # a photo run can best say why a file is no photo
        try:
            offers.append(TrainedModel(stored, wanted))
        except BinvqaError as error:
            refusals.append(error)
    if not offers:
        raise refusals[0]
    # Of equals, max takes the first.
    best = max(offers, key=lambda offer: (offer.sees == (kind != NO_SCENE), kind_of_run(offer.run) == kind))
    if best.folder != runs[0].folder:
        say(f"Using {best.folder}, the newest run that suits the input and the options.")
    return best


def load(
    run: str | Path,
    model: str | None = None,
    train_set: str | None = None,
    seed: int = 0,
    variant: str = "",
    kind: str | None = None,
) -> "SceneModel | PhotoModel":
    """A model of one run's folder, or of the newest run that suits in an output location. Its `ask` answers a question.

    `model` is a row's name, or file.py:Class for a model of your own.
    `kind` is what it will be shown: "photo", "scene", a kind of scene ("clipart", "nlvr", "graph"), or "questions"
    alone. Without it, the latest run decides between photos and scenes.
    """
    if kind and kind not in KINDS:
        raise BinvqaError(f"unknown kind {kind!r}; choose from {', '.join(KINDS)}")
    trained = _find(locate(run), Wanted(model, train_set, seed, variant), kind)
    if (trained_with := trained.run.versions[parser.MODEL]) != parser.model_version():
        say(f"warning: trained with {parser.MODEL} {trained_with}, not {parser.model_version()}: tuples may differ")
    if kind_of_run(trained.run) != PHOTO:
        return SceneModel(trained)
    from binvqa.answering.photos import PhotoModel

    return PhotoModel(trained)
