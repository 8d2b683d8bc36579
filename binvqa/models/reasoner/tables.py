"""Learned weights by key. An item's weights are its prior plus a row for each of its keys that training saw."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional as F

from binvqa.columns import offsets_of, spans
from binvqa.models.reasoner.priors import Weights
from binvqa.models.reasoner.vocabulary import FAMILIAR

_ADAM_MEMORY = 1000  # steps
HALF_RATE = 10  # the number of uses at which a key learns at half the full rate


def familiar_keys(uses: Counter[str]) -> dict[str, int]:
    return {key: count for key, count in sorted(uses.items()) if count >= FAMILIAR}


def matrix(rows: Sequence[Weights], columns: dict[str, int]) -> sparse.csr_array:
    """Names that `columns` lacks are left out."""
    kept = [[(columns[name], value) for name, value in row.items() if name in columns] for row in rows]
    column, value = np.array([pair for row in kept for pair in row], np.float32).reshape(-1, 2).T
    return sparse.csr_array((value, column.astype(int), offsets_of(list(map(len, kept)))), (len(rows), len(columns)))


def numbered(names: Sequence[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(names)}


class Items:
    """The keys and priors of some tests, links or choices, in a table's terms."""

    def __init__(self, table: "Table", keys: Sequence[Sequence[str]], priors: Sequence[Weights]) -> None:
        known = [[table.rows[key] for key in of_meaning if key in table.rows] for of_meaning in keys]
        self.keys = np.array([row for rows in known for row in rows], np.int64)
        self.offsets, self.priors = offsets_of(list(map(len, known))), matrix(priors, table.columns)


class Table(nn.Module):
    rates: Tensor
    evidence: Tensor

    def __init__(self, uses: dict[str, int], columns: dict[str, float], dropout: float) -> None:
        """`columns` gives each one's need of evidence, in standard deviations."""
        super().__init__()
        self.rows, self.columns = numbered(list(uses)), numbered(list(columns))
        self.register_buffer("evidence", torch.tensor(list(columns.values())), persistent=False)
        self.dropout = nn.Dropout(dropout)  # of whole keys
        self.weight = nn.Parameter(torch.zeros(len(uses) + 1, len(columns)))
        # Adam would move a rare word as far in one step as a common one, and so learn its few scenes by heart.
        counts = torch.tensor([*uses.values(), 0], dtype=torch.float32)
        self.register_buffer("rates", counts / (counts + HALF_RATE), persistent=False)

    @torch.no_grad()
    def shrink(self, learning_rate: float, steps_per_epoch: int) -> None:
        """Pulls every weight towards its prior, just so hard that it moves away only on significant evidence.

        Adam divides a gradient by its spread, so an epoch moves a weight by its z-score × rate × √steps. Most words
        occur in a few dozen rows, which hundreds of measures could otherwise learn by heart.
        """
        pull = self.evidence * learning_rate / min(steps_per_epoch, _ADAM_MEMORY) ** 0.5
        self.weight.sub_(self.weight.clamp(-pull, pull))

    def forward(self, items: Items, chosen: np.ndarray) -> Tensor:
        """[chosen, columns]"""
        positions, item = spans(items.offsets, chosen)
        keys, item_of_key, priors = (
            torch.from_numpy(array).to(self.weight.device)
            for array in (items.keys[positions], item, items.priors[chosen].toarray())
        )
        return priors.index_add(0, item_of_key, F.embedding(keys, self.weight) * self.dropout(self.rates[keys, None]))
