from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file
from torch.nn import functional as F

from binvqa.errors import BinvqaError
from binvqa.photos import layers
from binvqa.photos.pixels import IMAGENET
from binvqa.photos.vgg import Vgg16
from tests.photos.tiny_models import ENCODER_WIDTH

BOXES = np.array([[0.25, 0.5, 0.75, 1], [0, 0, 1, 1]])


def plain_fc7(folder, crop):
    weights = load_file(Path(folder, "model.safetensors"))
    pixels = (np.asarray(crop.resize((224, 224), Image.Resampling.BILINEAR)) / 255 - IMAGENET[0]) / IMAGENET[1]
    x = torch.tensor(pixels).float().permute(2, 0, 1)
    for n in range(31):
        if f"features.{n}.weight" in weights:
            x = F.conv2d(x, weights[f"features.{n}.weight"], weights[f"features.{n}.bias"], padding=1).relu()
        elif n in (4, 9, 16, 23, 30):
            x = F.max_pool2d(x, 2)
    for layer in "pre_logits.fc1", "pre_logits.fc2":
        x = F.conv2d(x, weights[f"{layer}.weight"], weights[f"{layer}.bias"]).relu()
    return (255 * x / x.max()).flatten().numpy()


@pytest.mark.parametrize("packed", [True, False])  # unpacked is the path that a GPU takes
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 0.51), ("bf16", 12)])
def test_it_agrees_with_a_plain_vgg(tiny, photo, monkeypatch, precision, tolerance, packed):
    if not packed:
        monkeypatch.setattr(layers, "_can_pack", lambda weight: False)
    vectors = Vgg16(tiny["vgg"], "cpu", precision).encode([np.asarray(photo)], [BOXES])
    expected = [plain_fc7(tiny["vgg"], crop) for crop in (photo.crop((30, 40, 90, 80)), photo)]
    assert vectors.dtype == np.uint8 and vectors.max(axis=1).tolist() == [255, 255]
    assert abs(expected[0] - expected[1]).max() > 2 * tolerance
    np.testing.assert_allclose(vectors, expected, atol=tolerance)


def test_a_photo_of_one_pixel(tiny):
    encoder = Vgg16(tiny["vgg"], "cpu", "fp32")
    assert encoder.encode([np.zeros((1, 1, 3), np.uint8)], [BOXES]).shape == (2, ENCODER_WIDTH)


def test_other_weights_are_refused(tiny):
    with pytest.raises(BinvqaError, match="VGG-16"):
        Vgg16(tiny["saliency"], "cpu", "fp32")
