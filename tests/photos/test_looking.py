import numpy as np
import pytest

from binvqa.photos import pixels
from binvqa.photos.crops import ALL
from binvqa.photos.looking import describe, find
from binvqa.photos.networks import Pretrained
from binvqa.photos.views import views


def networks_of(tiny, **roles):
    return {role: Pretrained.named(tiny[name], "cpu", "fp32") for role, name in roles.items()}


@pytest.mark.parametrize("encoder", ["encoder", "vgg"])
def test_a_batch_gives_what_each_photo_gives_alone(tiny, photo, monkeypatch, encoder):
    networks = networks_of(tiny, retriever="retriever", saliency="saliency", encoder=encoder)
    shown = [views(photo.rotate(50 * turn), networks) for turn in range(4)]
    asked = [[["a dog"], ["hat", "cat"]], [["zebra"]], [["hat"], ["a dog"], ["hat"]], [["sky"]]]

    def look(shown, asked):
        found = find(shown, asked, networks)
        features, crops = describe(shown, found, networks["encoder"], ALL)
        return [
            *map(np.concatenate, zip(*found, strict=True)),
            features[crops].astype(float) / abs(features).max(1)[crops, None],
        ]

    alone = [look([one], [about]) for one, about in zip(shown, asked, strict=True)]
    monkeypatch.setitem(pixels.BATCH, "cpu", 3)  # as on a GPU
    for together, apart in zip(look(shown, asked), zip(*alone, strict=True), strict=True):
        np.testing.assert_allclose(together, np.concatenate(apart), atol=0.005)


def test_only_the_wanted_regions_are_described_and_each_once(tiny, photo):
    networks = networks_of(tiny, retriever="retriever", encoder="encoder")
    shown = [views(photo, networks)]
    found = find(shown, [[["hat"], ["hat"]]], networks)
    features, crops = describe(shown, found, networks["encoder"], [0, 2])
    assert np.isnan(found[0].boxes).all(2).tolist() == [[False, True, False, False, False]] * 2
    assert (len(features), crops.tolist()) == (2, [[0, 0, 1, 0, 0]] * 2)


def test_a_network_is_shown_whole_patches_and_never_more_than_it_was_trained_on(tiny):
    sides = [Pretrained.named(tiny["retriever"], "cpu", "fp32", largest).side for largest in (70, 96, 640)]
    assert sides == [64, 96, 96]


def test_a_stored_network_keeps_its_side(tiny):
    record = Pretrained.named(tiny["retriever"], "cuda", "auto", 64)._asdict()
    assert Pretrained.stored(record).side == 64
    del record["side"]
    assert Pretrained.stored(record).side == 96
