"""The base of the torch models. A network is written for one device; the training loop does the rest."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from binvqa.columns import numbers
from binvqa.models.answers import YES_NO
from binvqa.models.model import Context, Losses, Model, Session
from binvqa.models.settings import ModelSettings, NetworkSettings
from binvqa.models.training import Batch, fit, to_device

Reader = Callable[[np.ndarray], dict[str, Any]]  # row numbers to a batch of arrays
PREDICTION_BATCH = 512


@contextmanager
def contained() -> Iterator[None]:
    """Runs torch on one thread, then gives the process its own thread count and random state back.

    On one thread, sums come out the same on any number of cores; it is the grid that runs in parallel.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        torch.set_num_threads(threads)


class Network(Model, nn.Module):
    Settings: ClassVar[type[ModelSettings]] = NetworkSettings
    answers: tuple[str, ...] = YES_NO  # the meaning of the logits; the first wins a tie
    betas, epsilon = (0.9, 0.999), 1e-8  # Adam's

    def __init__(self, settings: NetworkSettings, context: Context) -> None:
        super().__init__(settings, context)
        self.settings, self.seed = settings, context.seed
        torch.default_generator.manual_seed(self.seed)  # for the first weights, which are drawn on the CPU

    @abstractmethod
    def reader(self, rows: pa.Table) -> Reader:
        """Does once whatever every batch of these rows needs."""

    def targets(self, rows: pa.Table) -> Reader:
        """What `loss` needs: here, the majority answer."""
        index = {answer: position for position, answer in enumerate(self.answers)}
        labels = np.array([index[answer] for answer in rows["answer"].to_pylist()])
        return lambda batch: {"label": labels[batch]}

    def loss(self, logits: Tensor, batch: Batch, smoothing: float) -> Tensor:
        """Summed over the rows."""
        return F.cross_entropy(logits, batch["label"], reduction="sum", label_smoothing=smoothing)

    def after_step(self, learning_rate: float, steps_per_epoch: int) -> None:
        """A network may put its weights in order here."""

    def _answerable(self, rows: pa.Table) -> pa.Table:
        return rows.filter(pc.is_in(rows["answer"], pa.array(self.answers)))

    @contained()
    def learn(self, rows: pa.Table, session: Session) -> list[Losses]:
        rows = self._answerable(rows)
        inputs, targets = self.reader(rows), self.targets(rows)
        return fit(self, lambda batch: inputs(batch) | targets(batch), rows, session)

    def _logits(self, rows: pa.Table) -> Iterator[tuple[np.ndarray, Tensor]]:
        """Row numbers and their logits, a batch at a time."""
        self.eval()
        read = self.reader(rows)
        order = np.argsort(numbers(rows, "question"), kind="stable")  # like questions share their work
        for start in range(0, len(rows), PREDICTION_BATCH):
            batch = order[start : start + PREDICTION_BATCH]
            yield batch, self(to_device(read(batch), "cpu")).double()

    @contained()
    @torch.inference_mode()
    def predict(self, rows: pa.Table) -> pa.Table:
        probability, best = np.zeros(len(rows)), np.zeros(len(rows), np.int64)
        for batch, logits in self._logits(rows):
            top = logits.softmax(1).max(1)
            probability[batch], best[batch] = top.values.numpy(), top.indices.numpy()
        return pa.table({"answer": pa.array(self.answers).take(best), "probability": probability})

    @contained()
    @torch.inference_mode()
    def log_loss(self, rows: pa.Table) -> float:
        rows = self._answerable(rows)
        labels = torch.tensor(pc.index_in(rows["answer"], pa.array(self.answers)).to_numpy()).long()
        losses = [F.cross_entropy(logits, labels[batch], reduction="sum") for batch, logits in self._logits(rows)]
        return float(sum(losses)) / len(rows)

    def learned(self) -> dict[str, np.ndarray]:
        return {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}

    def restore(self, learned: dict[str, np.ndarray]) -> None:
        self.load_state_dict({name: torch.tensor(array) for name, array in learned.items()})
