"""The words and the image features are each embedded, multiplied, and classified."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional as F

from binvqa.columns import numbers
from binvqa.language.tags import without_tags
from binvqa.language.text import words
from binvqa.models.dropout import Dropout
from binvqa.models.lstm import PrefixLSTM, PrefixTree
from binvqa.models.model import Context, pack_lines, unpack_lines
from binvqa.models.network import Network, Reader
from binvqa.models.tokens import Tokens, distinct
from binvqa.models.training import Batch
from binvqa.models.verification.image import ImageLayer
from binvqa.scenes.features import LAYOUTS, feature_matrix

if TYPE_CHECKING:
    from binvqa.models.verification import VerificationSettings

WIDTH = 256
VECTOR_LENGTH = 16.0  # stored vectors have unit length; at this one their elements are of the order of 1
SHORT_MEMORY = 0.8, 0.95  # Adam's betas, for the few large steps that standardised features allow
OFFSET_SCALE = 3.0  # lets a word's own offset move faster than the weights that all words share


class Verification(Network):
    settings: "VerificationSettings"

    def __init__(self, settings: "VerificationSettings", context: Context) -> None:
        super().__init__(settings, context)
        self.lexicon, self.kind, self.dropped = context.vectors, settings.image, settings.drop_features
        self.lstm = PrefixLSTM(self.lexicon.width, WIDTH) if settings.language == "q" else None
        self.tuple = None if self.lstm else nn.Linear(3 * self.lexicon.width, WIDTH)
        self.image = None
        if self.kind:
            self.vocabulary = context.scenes.vocabulary
            self.layout = LAYOUTS[self.kind](self.vocabulary)
            self.image = ImageLayer(self.layout.width, WIDTH)
        if settings.standardise:
            self.betas = SHORT_MEMORY
        dropout = settings.dropout
        self.dropout = Dropout(dropout)
        self._give_offsets([])
        self.head = nn.Sequential(
            Dropout(dropout), nn.Linear(WIDTH, WIDTH), nn.ReLU(), Dropout(dropout), nn.Linear(WIDTH, 2)
        )

    def _give_offsets(self, vocabulary: list[str]) -> None:
        """The LSTM learns an offset to each training word's vector: "left" and "right" start out nearly alike."""
        self.own = {word: row for row, word in enumerate(vocabulary, 1)}
        self.offsets = nn.Parameter(torch.zeros(len(vocabulary) + 1, self.lexicon.width)) if self.lstm else None

    def prepare(self, rows: pa.Table) -> pa.Table:
        if self.lstm:
            questions = set(numbers(rows, "question")[~numbers(rows, "validation")])
            counts = Counter(word for question in questions for word in words(without_tags(question)))
            self._give_offsets(sorted(word for word, count in counts.items() if count > 1))
        if self.image and self.settings.standardise:
            order = np.argsort(numbers(rows, "question_id"))  # sums must not depend on the order of the rows
            self.image.standardise(self._features(rows)[order[~numbers(rows, "validation")[order]]])
        return rows

    def learned(self) -> dict[str, np.ndarray]:
        learned = super().learned() | {"own words": pack_lines(self.own)}
        if self.image:
            learned["image.weight"], learned["image.bias"] = self.image.as_linear()
        return learned

    def restore(self, learned: dict[str, np.ndarray]) -> None:
        self._give_offsets(unpack_lines(learned.pop("own words")))
        if self.image:
            learned["image.weight"] = learned["image.weight"].T
        super().restore(learned)

    def reader(self, rows: pa.Table) -> Reader:
        language = self._question_reader(rows) if self.lstm else self._tuple_reader(rows)
        if not self.image:
            return language
        image = self.image.reader(self._features(rows))
        return lambda batch: language(batch) | image(batch)

    def _features(self, rows: pa.Table) -> sparse.csr_array:
        features = feature_matrix(rows, self.kind, self.vocabulary)
        if self.dropped:
            off = np.concatenate([self.layout.blocks[block] for block in self.dropped])
            features.data = np.where(np.isin(features.indices, off), np.float32(0), features.data)
        return features

    def _question_reader(self, rows: pa.Table) -> Reader:
        questions, question = distinct(rows["question"])
        tokens = Tokens([words(without_tags(text)) for text in questions])
        tree, vectors = PrefixTree(tokens), VECTOR_LENGTH * self.lexicon.lookup(tokens.vocabulary)
        own = np.array([self.own.get(word, 0) for word in tokens.vocabulary], np.int64)

        def read(batch: np.ndarray) -> dict[str, Any]:
            nodes = tree.batch(question[batch])
            return nodes | {"vectors": vectors[nodes["words"]], "own": own[nodes["words"]]}

        return read

    def _tuple_reader(self, rows: pa.Table) -> Reader:
        slots = [chunk for slot in ("primary", "relation", "secondary") for chunk in rows[slot].chunks]
        phrases, phrase = distinct(pa.chunked_array(slots, pa.string()))
        tuples, tuple_of = np.unique(phrase.reshape(3, -1).T, axis=0, return_inverse=True)
        vectors = VECTOR_LENGTH * self.lexicon.average(phrases)

        def read(batch: np.ndarray) -> dict[str, Any]:
            asked, row = np.unique(tuple_of[batch], return_inverse=True)
            return {"vectors": vectors[tuples[asked]].reshape(len(asked), -1), "tuple": row}

        return read

    def forward(self, batch: Batch) -> Tensor:
        if self.lstm and self.offsets is not None:
            vectors = batch["vectors"] + OFFSET_SCALE * F.embedding(batch["own"], self.offsets, padding_idx=0)
            fused = self.lstm(self.dropout(vectors), batch)[0]  # [rows, 256]
        else:
            assert self.tuple
            fused = self.tuple(self.dropout(batch["vectors"])).tanh().index_select(0, batch["tuple"])
        if self.image:
            fused = fused * self.image(batch).tanh()
        return self.head(fused)
