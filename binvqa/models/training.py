"""The one training loop, for every network. It knows nothing of Ray.

Inside a torch.distributed group it is data-parallel: each worker takes its share of the same global batches.
It stops on validation loss and keeps the best epoch's weights. Between epochs it saves all its state, and a
training that goes on from there ends with the same weights.
"""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from torch import distributed, nn

from binvqa.columns import numbers, offsets_of, spans
from binvqa.errors import BinvqaError, Diverged
from binvqa.models.model import Losses, Session
from binvqa.models.progress import Progress
from binvqa.models.settings import NetworkSettings
from binvqa.precision import best_precision

Batch = dict[str, Any]
SMALL_BATCH, VALIDATION_BATCH = 16, 512


def to_device(batch: Batch, device: torch.device | str) -> Batch:
    return {k: torch.from_numpy(v).to(device) if isinstance(v, np.ndarray) else v for k, v in batch.items()}


def rank_and_workers() -> tuple[int, int]:
    return (distributed.get_rank(), distributed.get_world_size()) if distributed.is_initialized() else (0, 1)


class Batcher:
    """Cuts rows into batches of whole groups, in an order that depends on the ids and the seed alone."""

    def __init__(self, rows: np.ndarray, ids: np.ndarray, groups: np.ndarray, batch_size: int) -> None:
        self.rows = rows[np.lexsort((ids[rows], groups[rows]))]
        self.offsets = offsets_of(np.unique(groups[rows], return_counts=True)[1])
        self.batch_size = batch_size

    def batches(self, rng: np.random.Generator | None, rank: int, workers: int) -> list[tuple[np.ndarray, int]]:
        """This worker's rows of each batch, and the batch's full size."""
        sizes = np.diff(self.offsets)
        order = rng.permutation(len(sizes)) if rng else np.arange(len(sizes))
        batch = offsets_of(sizes[order])[:-1] // self.batch_size
        return [
            (self.rows[spans(self.offsets, groups[rank::workers])[0]], int(sizes[groups].sum()))
            for groups in np.split(order, np.flatnonzero(np.diff(batch)) + 1)
        ]


def _optimizer(network: Any, training: NetworkSettings) -> torch.optim.Optimizer:
    settings: dict[str, Any] = {"lr": training.learning_rate, "weight_decay": training.weight_decay}
    if training.optimizer == "sgd":
        return torch.optim.SGD(network.parameters(), momentum=0.9, fused=True, **settings)
    if training.optimizer == "rmsprop":
        return torch.optim.RMSprop(network.parameters(), **settings)
    return torch.optim.AdamW(network.parameters(), fused=True, betas=network.betas, eps=network.epsilon, **settings)


@contextmanager
def _repeatable(device: str) -> Iterator[None]:
    """By default a GPU adds up the gradients of index_select and gather in an order that changes from run to run."""
    if device == "cpu":
        yield
        return
    if not torch.cuda.is_available():
        raise BinvqaError(
            f"torch {torch.__version__} cannot use this node's GPU; install a CUDA build or pass --device cpu"
        )
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # what cuBLAS needs to be repeatable
    before = torch.are_deterministic_algorithms_enabled()
    torch.use_deterministic_algorithms(True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(before)


class _Trainer:
    def __init__(self, network: Any, read: Callable[[np.ndarray], Batch], rows: pa.Table, device: str) -> None:
        self.network, self.read, self.device = network.to(device).train(), read, device
        self.settings: NetworkSettings = network.settings
        self.rank, self.workers = rank_and_workers()
        self._make_batchers(rows)
        self.parallel = network
        if self.workers > 1:
            self.parallel = nn.parallel.DistributedDataParallel(network, broadcast_buffers=False)
        self.optimizer = _optimizer(network, self.settings)
        self.decay = self.settings.decay_per_step * self.settings.decay_per_epoch ** (1 / self.steps_per_epoch)
        # A running average of the weights is steadier than the last step's. It shares all else, such as photo features.
        shared = {id(value): value for name, value in vars(network).items() if not name.startswith("_")}
        self.averaged = deepcopy(network, shared).eval()
        self.averages, self.weights = list(self.averaged.parameters()), list(network.parameters())
        torch.manual_seed(network.seed * 1009 + self.rank + 1)  # each worker has its own dropout
        self.progress = Progress(network, self.averaged, self.optimizer, np.random.default_rng(network.seed), device)
        precision = self.settings.precision
        self.in_bf16 = (best_precision(device) if precision == "auto" else precision) == "bf16"

    def _make_batchers(self, rows: pa.Table) -> None:
        ids, held_out = numbers(rows, "question_id"), numbers(rows, "validation")
        if held_out.all() or not held_out.any():
            raise BinvqaError("too few training questions: training and validation each need one with a usable answer")
        self.counts = int((~held_out).sum()), int(held_out.sum())
        groups = numbers(rows, "group_id") if self.settings.pairs_together else ids
        size = min(self.settings.batch_size, max(SMALL_BATCH, math.ceil(self.counts[0] / self.settings.min_batches)))
        self.batcher = Batcher(np.flatnonzero(~held_out), ids, groups, size)
        self.validation = Batcher(np.flatnonzero(held_out), ids, groups, VALIDATION_BATCH)
        self.steps_per_epoch = math.ceil(self.counts[0] / size)

    def _loss(self, model: nn.Module, mine: np.ndarray) -> torch.Tensor:
        """Summed over this worker's rows of a batch."""
        if not len(mine):  # it has no share of a small batch, but still has to join the exchange of gradients
            return 0 * self._loss(model, self.batcher.rows[:1])
        batch = to_device(self.read(mine), self.device)
        with torch.autocast(self.device, torch.bfloat16, enabled=self.in_bf16 and model.training):
            logits = model(batch)
        return self.network.loss(logits.float(), batch, self.settings.label_smoothing if model.training else 0.0)

    def _step(self, mine: np.ndarray, size: int) -> torch.Tensor:
        loss, (group,) = self._loss(self.parallel, mine), self.optimizer.param_groups
        self.optimizer.zero_grad()
        (loss * (self.workers / size)).backward()  # the workers' gradients are averaged
        if self.settings.clamp:
            nn.utils.clip_grad_value_(self.weights, self.settings.clamp)
        self.optimizer.step()
        self.network.after_step(group["lr"], self.steps_per_epoch)
        group["lr"] *= self.decay
        self.progress.steps += 1
        with torch.no_grad():
            share = max(1 - self.settings.averaging, 4 / (self.progress.steps + 3))
            torch._foreach_lerp_(self.averages, self.weights, share)
        return loss.detach()

    def epoch(self) -> Losses:
        totals, epoch = torch.zeros(2, device=self.device), len(self.progress.history) + 1  # training, validation
        for mine, size in self.batcher.batches(self.progress.order, self.rank, self.workers):
            totals[0] += self._step(mine, size)
        with torch.no_grad():
            for average, buffer in zip(self.averaged.buffers(), self.network.buffers(), strict=True):
                average.copy_(buffer)  # such as a batch norm's statistics
            held_out = self.validation.batches(None, self.rank, self.workers)
            totals[1] = sum(self._loss(self.averaged, mine) for mine, _ in held_out)
        if self.workers > 1:
            distributed.all_reduce(totals)
        train_loss, validation_loss = (totals.cpu().numpy() / self.counts).tolist()
        if not math.isfinite(train_loss + validation_loss):
            raise Diverged(epoch, self.settings.learning_rate)
        return {"epoch": epoch, "train_loss": train_loss, "validation_loss": validation_loss}


def fit(network: Any, read: Callable[[np.ndarray], Batch], rows: pa.Table, session: Session) -> list[Losses]:
    """Train a Network on the rows that are not `validation`."""
    with _repeatable(session.device):
        trainer = _Trainer(network, read, rows, session.device)
        progress, settings = trainer.progress, trainer.settings
        progress.restore(session.checkpoint)
        for losses in progress.history:
            session.report(losses)
        while not progress.is_over(settings):
            progress.add(trainer.epoch(), settings.min_gain)
            if session.save and not progress.is_over(settings) and (checkpoint := progress.checkpoint()):
                session.save(checkpoint)
            session.report(progress.history[-1])
    network.load_state_dict(progress.best_weights)
    network.cpu()
    return progress.history
