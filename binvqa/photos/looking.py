"""From photos' views to their questions' regions and those regions' features, for jobs, `ask` and `regions` alike."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from binvqa.photos.crops import ALL, RETRIEVED, SALIENT, whole_photo
from binvqa.photos.dino import DinoSaliency
from binvqa.photos.networks import Networks, Pretrained, running
from binvqa.photos.retrieval import Retriever
from binvqa.photos.saliency import learned_box
from binvqa.photos.siglip import SiglipRegions
from binvqa.photos.vgg import Vgg16
from binvqa.photos.views import Views
from binvqa.photos.weights import is_aligned


class Found(NamedTuple):
    """One photo's regions, with a row for each of its questions."""

    boxes: np.ndarray  # [rows, 5, 4]; NaN for a region that was not looked for
    scores: np.ndarray  # [rows, 3], of the retrieved boxes


def find(photos: Sequence[Views], asked: Sequence[list[list[str]]], networks: Networks) -> list[Found]:
    """`asked` has the queries by photo and question."""
    found = [Found(whole_photo(rows), np.zeros((rows, 3), np.float32)) for rows in map(len, asked)]
    if wanted := [number for number, about in enumerate(asked) if any(about) and "retriever" in networks]:
        retrieved = running(Retriever, networks["retriever"]).retrieve(
            [photos[number]["retriever"] for number in wanted],
            [asked[number] for number in wanted],
            networks["retriever"].size_power,
        )
        for number, (boxes, scores) in zip(wanted, retrieved, strict=True):
            found[number].boxes[:, RETRIEVED], found[number].scores[:] = boxes, scores
    if "saliency" in networks:
        for one, box in zip(found, _salient(photos, networks["saliency"]), strict=True):
            one.boxes[:, SALIENT] = box
    return found


def _salient(photos: Sequence[Views], network: Pretrained) -> list[np.ndarray]:
    if not network.model:
        return [photo["salient"] for photo in photos]
    maps = running(DinoSaliency, network).maps([photo["saliency"] for photo in photos])
    return [learned_box(one, photo["colours"]) for one, photo in zip(maps, photos, strict=True)]


def describe(
    photos: Sequence[Views], found: Sequence[Found], network: Pretrained, regions: Sequence[int]
) -> tuple[np.ndarray, np.ndarray]:
    """The features [crops, width] of each distinct box, and for all photos' rows which five are theirs, [rows, 5].

    A region that is not among `regions` gets the first one that is.
    """
    distinct, crops, count = [], [], 0
    columns = [regions.index(region) if region in regions else 0 for region in ALL]
    for one in found:
        boxes, copies = np.unique(one.boxes[:, list(regions)].reshape(-1, 4), axis=0, return_inverse=True)
        distinct.append(boxes)
        crops.append(count + copies.reshape(len(one.boxes), -1)[:, columns])
        count += len(boxes)
    encoder = running(SiglipRegions if is_aligned(network.pinned) else Vgg16, network)
    return encoder.encode([photo["encoder"] for photo in photos], distinct), np.concatenate(crops).astype(np.int32)
