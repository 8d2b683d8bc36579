"""The linear layer that embeds the image features. Over nine in ten of them are zero, and it reads only the others.

It can learn on standardised features, which takes fewer steps. They stay sparse: the mean goes through the layer as one
more row, and is subtracted afterwards. Its stored form is a plain linear layer's, for the features as they come.
"""

from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional as F

from binvqa.models.network import Reader
from binvqa.models.training import Batch

FIRST_WEIGHTS = 0.03  # their spread; with so few non-zero features, the usual one would start the product near zero
VARIANCE = 0.02  # of a standardised feature
SMALLER_WEIGHTS = 0.3  # the share of those first weights that standardised features start with
FIRST_BIAS = 0.35  # centred features add up to zero, so the bias lets the words through where the scene says nothing
LEAST_VARIANCE = 0.01  # added to each feature's own, so that a rare one is not blown up

_PARTS = ("indices", "indptr", "data")  # of a sparse matrix


def _times(batch: Batch, way: str, dense: Tensor) -> Tensor:
    indices, offsets, values = (batch[f"{way} {part}"] for part in _PARTS)
    return F.embedding_bag(indices, dense, offsets, mode="sum", per_sample_weights=values, include_last_offset=True)


class _Product(torch.autograd.Function):
    """The gradient is the transposed product, several times as fast as embedding_bag's own."""

    @staticmethod
    def forward(ctx: Any, weight: Tensor, batch: Batch) -> Tensor:
        ctx.batch = batch
        return _times(batch, "rows", weight)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _times(ctx.batch, "columns", gradient.contiguous()), None


class ImageLayer(nn.Module):
    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        linear = nn.Linear(features, width)
        self.weight = nn.Parameter(nn.init.normal_(linear.weight, std=FIRST_WEIGHTS).detach().T.contiguous())
        self.bias = linear.bias
        self.mean, self.scale = np.zeros(features, np.float32), np.ones(features, np.float32)

    def standardise(self, features: sparse.csr_array) -> None:
        values, (rows, columns) = features.data.astype(np.float64), features.shape
        mean, square = (np.bincount(features.indices, power, columns) / max(1, rows) for power in (values, values**2))
        self.mean = mean.astype(np.float32)
        self.scale = np.sqrt(VARIANCE / (square - mean**2 + LEAST_VARIANCE)).astype(np.float32)
        self.weight.data *= SMALLER_WEIGHTS
        nn.init.constant_(self.bias, FIRST_BIAS)

    def reader(self, features: sparse.csr_array) -> Reader:
        scaled = sparse.vstack([features, sparse.csr_array(self.mean[None])], "csr")
        scaled.data *= self.scale[scaled.indices]

        def read(batch: np.ndarray) -> dict[str, Any]:
            rows = scaled[np.append(batch, features.shape[0])]
            ways = {"rows": rows, "columns": rows.tocsc()} if torch.is_grad_enabled() else {"rows": rows}
            return {f"{way} {part}": getattr(matrix, part) for way, matrix in ways.items() for part in _PARTS}

        return read

    def forward(self, batch: Batch) -> Tensor:
        embedded, mean = _Product.apply(self.weight, batch).split([len(batch["rows indptr"]) - 2, 1])
        return embedded + (self.bias - mean)  # [rows, width]

    def as_linear(self) -> tuple[np.ndarray, np.ndarray]:
        """The weight [width, features] and the bias."""
        weight = self.weight.detach().cpu().numpy().T * self.scale
        return weight, self.bias.detach().cpu().numpy() - (weight * self.mean).sum(1)
