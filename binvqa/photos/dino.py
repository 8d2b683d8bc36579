"""A saliency map from DINOv2's patch features, the neural saliency that the paper proposes in section 7.

Nothing is trained. A patch is salient if it is more like what the class token attends to than like the photo's border.
"""

from collections.abc import Sequence

import numpy as np
import torch
from transformers import Dinov2Model

from binvqa.photos.layers import freeze
from binvqa.photos.maps import rescale
from binvqa.photos.pixels import IMAGENET, batches
from binvqa.photos.pretrained import load_pretrained
from binvqa.precision import torch_device, torch_dtype

FIRST_CUT = 0.6  # divides the first estimate into object and background


class DinoSaliency:
    def __init__(self, model: str, device: str, precision: str) -> None:
        self.device = torch_device(device)
        self.network = load_pretrained(Dinov2Model, model, self.device, attention="eager")  # SDPA hides the attention
        freeze(self.network, torch_dtype(precision))

    @torch.inference_mode()
    def maps(self, photos: Sequence[np.ndarray]) -> list[np.ndarray]:
        """For each photo [G, G] in 0-1, a value for each patch."""
        maps: list[np.ndarray] = []
        for batch in batches(photos, IMAGENET, self.device):
            output, grid = (
                self.network(batch, output_attentions=True),
                [batch.shape[2] // self.network.config.patch_size] * 2,
            )
            features = torch.nn.functional.normalize(output.last_hidden_state[:, 1:].float(), dim=2)  # [N, G * G, D]
            attention = output.attentions[-1][:, :, 0, 1:].float().mean(dim=1)  # [N, G * G], the mean of the heads
            maps += map(object_map, *(values.unflatten(1, grid).cpu().numpy() for values in (features, attention)))
        return maps


def object_map(features: np.ndarray, attention: np.ndarray) -> np.ndarray:
    """[G, G] in 0-1, from unit-length features [G, G, D] and the class token's attention [G, G]."""

    def likeness(foreground: np.ndarray, background: np.ndarray) -> np.ndarray:  # each gives the patches weights
        inside, outside = (np.tensordot(w / (w.sum() + 1e-12), features) for w in (foreground, background))
        return rescale(features @ (inside - outside))

    border = np.ones_like(attention)
    border[1:-1, 1:-1] = 0
    found = likeness(attention, border) > FIRST_CUT
    return likeness(attention * found, ~found)
