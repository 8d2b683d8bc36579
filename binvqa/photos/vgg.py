"""Describe crops of a photo by VGG-16's fc7, as the paper's baseline describes whole photos (section 3.3).

It is plain torch on timm's weights, and the layers take their widths from the weights.
"""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from safetensors import SafetensorError, safe_open
from torch import Tensor
from torch.nn import functional as F

from binvqa.errors import BinvqaError
from binvqa.photos.boxes import to_pixels
from binvqa.photos.layers import FrozenLinear
from binvqa.photos.pixels import IMAGENET, batches
from binvqa.photos.weights import WEIGHTS_FILE, model_folder
from binvqa.precision import torch_device, torch_dtype

SIDE = 224
BLOCKS = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))  # timm's numbers for the convolutions


class Vgg16:
    def __init__(self, model: str, device: str, precision: str) -> None:
        self.device, self.dtype = torch_device(device), torch_dtype(precision)
        try:
            with safe_open(model_folder(model) / WEIGHTS_FILE, "pt") as file:

                def read(layer: str) -> tuple[Tensor, Tensor]:
                    weight, bias = (file.get_tensor(f"{layer}.{part}") for part in ("weight", "bias"))
                    return weight.to(self.device, self.dtype), bias.to(self.device, self.dtype)

                blocks = [[read(f"features.{number}") for number in block] for block in BLOCKS]
                dense = [read("pre_logits.fc1"), read("pre_logits.fc2")]  # fc6 and fc7, stored as convolutions
        except (SafetensorError, OSError) as error:
            raise BinvqaError(f"The model {model} cannot be loaded as timm's VGG-16: {error}") from error
        self.blocks = [[(w.contiguous(memory_format=torch.channels_last), b) for w, b in block] for block in blocks]
        self.fc6, self.fc7 = (FrozenLinear(weight.flatten(1), bias) for weight, bias in dense)

    @torch.inference_mode()
    def encode(self, photos: Sequence[np.ndarray], boxes: Sequence[np.ndarray]) -> np.ndarray:
        """uint8 [boxes of all photos, width]. Each is scaled to a maximum of 255; only its direction counts."""
        crops = []
        for photo, some in zip(map(Image.fromarray, photos), boxes, strict=True):
            windows = to_pixels(some, photo.size).tolist()
            crops += [np.asarray(photo.crop(box).resize((SIDE, SIDE), Image.Resampling.BILINEAR)) for box in windows]
        # All crops go through fc6 at once: it reads 100 million weights however few it is given.
        pooled = torch.cat([self._convolve(batch) for batch in batches(crops, IMAGENET, self.device)])
        fc7 = self.fc7(self.fc6(pooled).relu_()).relu_().float()
        peak = fc7.amax(dim=1, keepdim=True).clamp_min(1e-30)
        return (fc7 / peak * 255).round().to(torch.uint8).cpu().numpy()

    def _convolve(self, x: Tensor) -> Tensor:
        """[N, 3, 224, 224] to [N, channels * 7 * 7]."""
        x = x.to(self.dtype)
        for block in self.blocks:
            for weight, bias in block:
                x = F.conv2d(x, weight, bias, padding=1).relu_()
            x = F.max_pool2d(x, 2)
        return x.flatten(1)
