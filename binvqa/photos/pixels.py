"""Turn photos into a network's input."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

Statistics = tuple[Sequence[float], Sequence[float]]  # the mean and the standard deviation of red, green and blue
IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
CLIP = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
SIGLIP = (0.5, 0.5, 0.5), (0.5, 0.5, 0.5)
BATCH = {"cpu": 1, "cuda": 32}  # one photo's activations fit in a processor's cache, and more are slower there


def batches(photos: Sequence[np.ndarray], statistics: Statistics, device: torch.device) -> Iterator[torch.Tensor]:
    """RGB bytes [H, W, 3] of one size, as fp32 [batch, 3, H, W], laid out channels last."""
    size = BATCH[device.type]
    for start in range(0, len(photos), size):
        pixels = torch.from_numpy(np.stack(photos[start : start + size])).to(device)  # [N, H, W, 3]
        mean, deviation = 255 * torch.tensor(statistics, device=device).repeat(1, pixels.shape[2])  # each [W * 3]
        rows = pixels.flatten(2).float().sub_(mean).div_(deviation)  # whole rows vectorise; triples do not
        yield rows.view(pixels.shape).permute(0, 3, 1, 2)
