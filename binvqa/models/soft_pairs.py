"""A loss for balanced data: the voters' answers as soft targets, and a ranking of each pair's two scenes.

Nobody checked the training complements, and about 15% of their edits failed to change the answer. Both terms model
that chance instead of trusting the label, so a wrong label costs a bounded amount.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor
from torch.nn import functional as F

from binvqa.columns import flatten, numbers
from binvqa.datasets.pairs import find_opposite_pairs
from binvqa.models.answers import YES_NO
from binvqa.models.network import Reader
from binvqa.models.training import Batch


def soft_pair_targets(rows: pa.Table, label_noise: float) -> Reader:
    answers, offsets = flatten(rows, "answers")
    voter_of = np.repeat(np.arange(len(rows)), np.diff(offsets))
    yes, no = (np.bincount(voter_of, answers == answer, len(rows)) for answer in YES_NO)
    majority = numbers(rows, "answer") == "yes"
    target = np.where(yes + no > 0, yes / np.maximum(yes + no, 1), majority).astype(np.float32)
    noise = np.where(numbers(rows, "complement"), label_noise, 0).astype(np.float32)
    original, complement = find_opposite_pairs(rows).T
    partner = np.full(len(rows), -1)
    partner[complement] = original

    def read(batch: np.ndarray) -> dict[str, Any]:
        complements, originals = np.nonzero(partner[batch, None] == batch)
        return {"target": target[batch], "noise": noise[batch], "complements": complements, "originals": originals}

    return read


def _log_chance(logit: Tensor, noise: Tensor, by_noise: Tensor) -> Tensor:
    """log((1 - noise) × sigmoid(logit) + by_noise)"""
    return torch.logaddexp(F.logsigmoid(logit) + torch.log1p(-noise), by_noise.clamp(min=1e-30).log())


def soft_pair_loss(logit: Tensor, batch: Batch, pair_weight: float) -> Tensor:
    """Summed over the rows. `logit` is that of yes."""
    target, noise = batch["target"], batch["noise"]
    # With chance `noise` the label is the opposite of what the scene shows.
    says_yes, says_no = (_log_chance(side, 2 * noise, noise) for side in (logit, -logit))
    loss = -(target * says_yes + (1 - target) * says_no).sum()

    first, second = batch["originals"], batch["complements"]
    margin = (logit[first] - logit[second]) * (target[first] - target[second]).sign()
    # A failed edit leaves two scenes with one answer, and then either may come first.
    return loss - pair_weight * _log_chance(margin, noise[second], noise[second] / 2).sum()
