"""Dropout that draws a byte for each unit. On a CPU, torch's own spends a fifth of a small step on random numbers."""

import torch
from torch import Tensor, nn


class Dropout(nn.Module):
    def __init__(self, share: float) -> None:
        super().__init__()
        self.dropped = min(255, round(256 * share))  # of a byte's values

    def forward(self, units: Tensor) -> Tensor:
        if not self.training or not self.dropped:
            return units
        words = torch.empty((units.numel() + 7) // 8, dtype=torch.int64, device=units.device).random_(-(2**63), None)
        kept = words.view(torch.uint8)[: units.numel()].view(units.shape) >= self.dropped
        return units * (kept.view(torch.uint8).to(units.dtype) * (256 / (256 - self.dropped)))
