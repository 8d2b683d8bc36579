"""The question and each region are embedded alike, and then fused.

The paper's products treat every region as equally relevant to every question; "attention" weighs the five regions by
the question and by where they lie.
"""

from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from binvqa.columns import flatten
from binvqa.language.text import words
from binvqa.models.dropout import Dropout
from binvqa.models.lstm import PrefixLSTM, PrefixTree
from binvqa.models.model import Context
from binvqa.models.network import Network, Reader
from binvqa.models.tokens import Tokens, distinct
from binvqa.models.training import Batch
from binvqa.photos.crops import REGIONS

if TYPE_CHECKING:
    from binvqa.models.regions import RegionSettings

MAX_WORDS = 26


class _Size(NamedTuple):
    embedding: int  # 0 for pretrained vectors
    lstm: int
    layers: int
    fused: int
    feature_length: float


_SIZES = {"paper": _Size(200, 512, 2, 1024, 1.0), "small": _Size(0, 256, 1, 512, 16.0)}


class Regions(Network):
    def __init__(self, settings: "RegionSettings", context: Context) -> None:
        super().__init__(settings, context)
        fitted, self.size = msgspec.json.decode(context.fitted), _SIZES[settings.photo_network]
        self.answers, self.known = tuple(fitted["answers"]), {word: i for i, word in enumerate(fitted["words"], 1)}
        self.crops, self.fusion = context.crops, settings.fusion
        self.groups = [REGIONS[name] for name in settings.regions]
        self.used = [region for group in self.groups for region in group]
        self.lexicon = None if self.size.embedding else context.vectors
        size, self.dropout = self.size, Dropout(settings.dropout)

        self.embedding = nn.Embedding(len(self.known) + 1, size.embedding, padding_idx=0) if size.embedding else None
        self.lstm = PrefixLSTM(size.embedding or context.vectors.width, size.lstm, size.layers, settings.dropout)
        self.question = nn.Linear(2 * size.layers * size.lstm, size.fused)
        width, count = 0 if self.crops is None else self.crops.shape[1], len(self.used)
        self.images = nn.ModuleList(
            nn.Linear(width, size.fused) for _ in range(1 if self.fusion == "attention" else count)
        )
        if self.fusion == "attention":
            self.place, self.weigh = nn.Linear(4 + count, size.fused), nn.Linear(size.fused, 1)
            self.seek = nn.Linear(size.fused, size.fused)
        parts = {"concatenation": 1 + len(self.groups), "product, concatenation": len(self.groups)}.get(self.fusion, 1)
        self.answer = nn.Linear(parts * size.fused, len(self.answers))
        if size.embedding:
            for weights in self.parameters():
                nn.init.uniform_(weights, -0.08, 0.08)
        else:
            for linear in self.images:  # a product of several factors near zero would barely learn
                nn.init.ones_(linear.bias)  # type: ignore[arg-type]

    def reader(self, rows: pa.Table) -> Reader:
        questions, question = distinct(rows["question"])
        tokens = Tokens([words(text)[:MAX_WORDS] for text in questions])
        tree, ids = PrefixTree(tokens), np.array([self.known.get(word, 0) for word in tokens.vocabulary])
        vectors = ids if self.lexicon is None else 8 * self.lexicon.lookup(tokens.vocabulary)
        if self.used:
            crops = flatten(rows, "crops")[0].reshape(len(rows), -1)[:, self.used]
            boxes = flatten(rows, "boxes")[0].reshape(len(rows), -1, 4)[:, self.used]
            scores = flatten(rows, "scores")[0].reshape(len(rows), -1)

        def read(batch: np.ndarray) -> dict[str, Any]:
            nodes = tree.batch(question[batch])
            nodes["vectors"] = vectors[nodes["words"]]
            if self.used and self.crops is not None:
                nodes |= {"seen": np.asarray(self.crops[crops[batch]]), "boxes": boxes[batch], "scores": scores[batch]}
            return nodes

        return read

    def forward(self, batch: Batch) -> Tensor:
        vectors = self.dropout(self.embedding(batch["vectors"])).tanh() if self.embedding else batch["vectors"]
        question = self.question(self.dropout(torch.cat(self.lstm(vectors, batch), 1))).tanh()  # [rows, fused]
        return self.answer(self.dropout(self._fuse(question, batch) if self.used else question))

    def _fuse(self, question: Tensor, batch: Batch) -> Tensor:
        seen = self.size.feature_length * F.normalize(batch["seen"].float(), dim=2)  # [rows, regions, width]
        if self.embedding:
            seen = self.dropout(seen)
        if self.fusion == "attention":
            regions = self.images[0](seen).tanh()  # [rows, 5, fused]
            kinds = torch.eye(len(self.used), device=seen.device).expand(len(seen), -1, -1)
            keys = regions + self.place(torch.cat([2 * batch["boxes"] - 1, kinds], 2))
            weights = self.weigh((keys * self.seek(question)[:, None]).tanh()).softmax(1)
            return question * (weights * regions).sum(1)

        embedded = {region: self.images[i](seen[:, i]).tanh() for i, region in enumerate(self.used)}
        shares = F.normalize(batch["scores"], p=1, dim=1, eps=1e-30)[..., None]  # section 4.3
        images = [
            embedded[group[0]] if len(group) == 1 else (shares * torch.stack([embedded[r] for r in group], 1)).sum(1)
            for group in self.groups
        ]
        if self.fusion == "product":
            return torch.stack([question, *images]).prod(0)
        return torch.cat([question, *images] if self.fusion == "concatenation" else [question * i for i in images], 1)
