"""All that changes while a network trains, and its stored form as a checkpoint."""

import math
import time
from collections import defaultdict
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, distributed, nn

from binvqa.models.model import Losses
from binvqa.models.settings import NetworkSettings
from binvqa.storage.formats import from_tensors, to_tensors

CHECKPOINT_SECONDS = 2  # at least, between two; saving can take longer than a small epoch


@dataclass
class Progress:
    network: nn.Module
    averaged: nn.Module
    optimizer: torch.optim.Optimizer
    order: np.random.Generator  # of the batches
    device: str
    steps: int = 0
    history: list[Losses] = field(default_factory=list)
    last_gain: int = 0  # the epoch in which the validation loss last fell by enough
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    saved_at: float = -math.inf

    def add(self, losses: Losses, min_gain: float) -> None:
        best = min((earlier["validation_loss"] for earlier in self.history), default=math.inf)
        self.history.append(losses)
        if losses["validation_loss"] < best:
            self.best_weights = deepcopy(self.averaged.state_dict())
        if losses["validation_loss"] < best - min_gain:
            self.last_gain = len(self.history)

    def is_over(self, settings: NetworkSettings) -> bool:
        has_levelled = len(self.history) - self.last_gain >= settings.patience and self.steps >= settings.min_steps
        return has_levelled or len(self.history) >= settings.max_epochs

    def checkpoint(self) -> bytes | None:
        """Every worker calls this, and the first gets a checkpoint if one is due. They differ only in dropout."""
        dropout = [self._dropout().get_state()]
        if distributed.is_initialized():
            mine = dropout[0].to(self.device)
            dropout = [torch.empty_like(mine) for _ in range(distributed.get_world_size())]
            distributed.all_gather(dropout, mine)
            if distributed.get_rank():
                return None
        if time.monotonic() < self.saved_at + CHECKPOINT_SECONDS:
            return None
        self.saved_at = time.monotonic()
        parts = {
            "network": self.network.state_dict(),
            "averaged": self.averaged.state_dict(),
            "best": self.best_weights,
            "dropout": dict(enumerate(dropout)),
            **self.optimizer.state_dict()["state"],  # by the number of the weight
        }
        arrays = {f"{part}/{name}": parts[part][name].cpu().numpy() for part in parts for name in parts[part]}
        counts = {"steps": self.steps, "history": self.history, "last_gain": self.last_gain}
        return to_tensors(arrays, [counts, self.order.bit_generator.state, self.optimizer.param_groups[0]["lr"]])

    def restore(self, checkpoint: bytes | None) -> None:
        """All workers take the first's checkpoint: an overlapping run may replace the file while they read it."""
        rank, shared = 0, [checkpoint]
        if distributed.is_initialized():
            rank = distributed.get_rank()
            distributed.broadcast_object_list(shared)
        if not shared[0]:
            return
        arrays, (counts, self.order.bit_generator.state, learning_rate) = from_tensors(shared[0])
        parts: dict[str, dict[str, Any]] = defaultdict(dict)
        for path, array in arrays.items():
            part, _, name = path.partition("/")
            parts[part][name] = torch.tensor(array)
        self.network.load_state_dict(parts["network"])
        self.averaged.load_state_dict(parts["averaged"])
        self.best_weights = parts["best"]
        self._dropout().set_state(parts["dropout"][str(rank)])
        moments = {int(part): state for part, state in parts.items() if part.isdigit()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
        self.optimizer.param_groups[0]["lr"] = learning_rate
        vars(self).update(counts)

    def _dropout(self) -> torch.Generator:
        if self.device == "cpu":
            return torch.default_generator
        return torch.cuda.default_generators[torch.cuda.current_device()]
