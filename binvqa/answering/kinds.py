"""What a run was trained to look at, and what a user's file shows, so that the two can be matched."""

from pathlib import Path

from PIL import Image, UnidentifiedImageError

from binvqa.photos.images import FORMATS
from binvqa.runs.record import Run
from binvqa.storage import locate

PHOTO, CLIPART, NLVR, GRAPH = "photo", "clipart", "nlvr", "graph"
SCENE, NO_SCENE = "scene", "questions"  # a scene of any kind; data that has only questions
KINDS = (PHOTO, SCENE, CLIPART, NLVR, GRAPH, NO_SCENE)
_TELLING_KEYS = {CLIPART: b"availableObject", NLVR: b"y_loc", GRAPH: b"objects"}
_START_BYTES = 2**20


def kind_of_run(run: Run) -> str:
    return PHOTO if run.command == "photos" else run.inputs.description.scenes


def kind_of_file(file: str | Path) -> str:
    """By its start alone. Whether it is a sound file of that kind is for its reader to say."""
    with locate(file).open() as opened:
        start = opened.read(_START_BYTES).replace(b"\0", b"")  # so that keys show in UTF-16 too
        try:
            Image.open(opened, formats=FORMATS)
        except UnidentifiedImageError:
            return next((kind for kind, key in _TELLING_KEYS.items() if key in start), SCENE)
        except (OSError, ValueError, Image.DecompressionBombError):
            pass
    return PHOTO
