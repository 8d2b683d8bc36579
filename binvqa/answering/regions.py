"""`binvqa regions`: the retrieved and salient boxes of any photos."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from PIL.Image import Image

from binvqa.config import Settings
from binvqa.errors import DataError
from binvqa.language.text import checked_question
from binvqa.photos.crops import NO_QUERIES, RETRIEVED, SALIENT
from binvqa.photos.images import MAX_BYTES, open_photo
from binvqa.photos.looking import Found, find
from binvqa.photos.networks import photo_networks
from binvqa.photos.queries import queries
from binvqa.photos.views import views
from binvqa.progress import progress
from binvqa.storage import Location, locate
from binvqa.storage.formats import from_json

PHOTOS_AT_ONCE = 32


class _Request(msgspec.Struct):
    photo: str
    query: str | None = None  # without one, only the salient box is found


def described(found: Found, row: int | None) -> dict[str, Any]:
    """The regions that were looked for. Without a question's row, none is retrieved."""

    def rounded(box: np.ndarray) -> list[float]:
        return box.astype(float).round(4).tolist()

    boxes, regions = found.boxes[row or 0], dict[str, Any]()
    best = zip(boxes[RETRIEVED], found.scores[row or 0], strict=True) if row is not None else ()
    regions["retrieved"] = [
        {"box": rounded(box), "score": float(f"{score:.4g}")} for box, score in best if not np.isnan(box).any()
    ]
    regions["salient"] = None if np.isnan(boxes[SALIENT]).any() else rounded(boxes[SALIENT])
    return regions


def read_photo(file: str | Path | Location) -> Image:
    with locate(file).open() as opened:
        return open_photo(opened.read(MAX_BYTES + 1), str(file))


def _photo_path(photo: str, listing: str, place: str) -> str:
    """A relative path starts at the list's folder, else at the current one."""
    if "://" in photo or Path(photo).expanduser().is_absolute():
        candidates = [photo]
    else:
        candidates = [str(locate(listing).parent / photo), photo]
    if found := next((candidate for candidate in candidates if locate(candidate).files()), None):
        return found
    raise DataError(f"{place}: no such photo: {photo}")


def find_regions(lines: list[tuple[str, str]], listing: str, settings: Settings) -> list[dict[str, Any]]:
    """One result for each line, in order. A photo is looked at once, however many lines name it."""
    import torch

    requests = [from_json(line.encode(), _Request, place) for place, line in lines]
    by_photo = defaultdict(list)
    for number, ((place, _), request) in enumerate(zip(lines, requests, strict=True)):
        request.query = checked_question(request.query or "", place)
        by_photo[_photo_path(request.photo, listing, place)].append(number)
    device = "cuda" if settings.device == "gpu" or (settings.device == "auto" and torch.cuda.is_available()) else "cpu"
    networks = photo_networks(settings, ("retriever", "saliency"), device, settings.precision)
    results: list[dict[str, Any]] = [msgspec.structs.asdict(request) for request in requests]
    photos = list(by_photo)
    with progress("Finding regions", len(photos)) as advance:
        for start in range(0, len(photos), PHOTOS_AT_ONCE):
            some = photos[start : start + PHOTOS_AT_ONCE]
            asking = [[number for number in by_photo[photo] if requests[number].query] for photo in some]
            asked = [queries([requests[n].query for n in numbers], settings.query) or NO_QUERIES for numbers in asking]
            seen = find([views(read_photo(photo), networks) for photo in some], asked, networks)
            for photo, numbers, found in zip(some, asking, seen, strict=True):
                for number in by_photo[photo]:
                    results[number] |= described(found, numbers.index(number) if number in numbers else None)
            advance(len(some))
    return results
