"""Scores each answer by what the question leads one to expect, and by how like the photo its text is.

The encoder already knows what a giraffe looks like, so a few thousand questions need teach only when to trust it.
An answer's logit is the sum of four parts, and the question sets the weight of the last three:

- what training has shown about such questions, and about such photos
- how near the answer's words are to the question's key words, as "tennis" is to "sport"
- how like the photo the answer's text is
- for yes and no, how like the photo the question's own text is
"""

from collections import Counter
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import pyarrow as pa
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from binvqa.columns import flatten, numbers, offsets_of, spans
from binvqa.language.text import words
from binvqa.models.answers import votes
from binvqa.models.model import Context
from binvqa.models.network import Network, Reader
from binvqa.models.tokens import Tokens, distinct
from binvqa.models.training import Batch
from binvqa.photos.crops import PHOTO

if TYPE_CHECKING:
    from binvqa.models.likeness import LikenessSettings

MAX_WORDS, OPENING = 16, 4  # the opening words are read in order, and the others as a bag
HIDDEN, KEY_WORDS = 256, 2
WORD_SCALE, NEARNESS_SCALE, PLACE_SCALE = 8.0, 10.0, 5.0  # vectors have unit length, and these make them count
MARK_PER_VOTE = 0.3  # about what the VQA metric gives, up to full marks
SAMPLE = 20_000  # of the training rows, for the usual likenesses


class Likeness(Network):
    answer_words: Tensor  # [answers, word width]
    answer_texts: Tensor  # [answers, width], scaled so that each answer's likeness varies alike across photos
    usual_photo: Tensor  # [width]
    usual_fit: Tensor  # the mean and the deviation of a yes/no question's likeness to its photo
    sides: Tensor  # [answers]: 1 for yes and -1 for no

    def __init__(self, settings: "LikenessSettings", context: Context) -> None:
        super().__init__(settings, context)
        assert context.crops is not None
        self.answers = tuple(msgspec.json.decode(context.fitted)["voted"])
        self.lexicon, self.crops, self.texts = context.vectors, context.crops, context.texts
        count, width, word_width = len(self.answers), self.crops.shape[1], self.lexicon.width

        self.register_buffer("answer_words", F.normalize(torch.from_numpy(self.lexicon.average(self.answers))))
        self.register_buffer("answer_texts", torch.zeros(count, width))
        self.register_buffer("usual_photo", torch.zeros(width))
        self.register_buffer("usual_fit", torch.tensor([0.0, 1.0]))
        self.register_buffer("sides", torch.tensor([{"yes": 1.0, "no": -1.0}.get(a, 0.0) for a in self.answers]))

        self.question, self.photo = nn.Linear((OPENING + 1) * word_width, HIDDEN), nn.Linear(width, HIDDEN)
        self.answer, self.meaning = nn.Linear(HIDDEN, count), nn.Linear(HIDDEN, word_width, bias=False)
        self.key, self.key_place = nn.Linear(word_width, KEY_WORDS), nn.Parameter(torch.zeros(MAX_WORDS, KEY_WORDS))
        self.trust = nn.Linear(HIDDEN, KEY_WORDS + 2)
        for weights in (*self.photo.parameters(), self.answer.weight, self.trust.weight):
            nn.init.zeros_(weights)
        self.trust.bias.data = torch.tensor([*[1.0] * KEY_WORDS, 1.0, 0.25])

    def prepare(self, rows: pa.Table) -> pa.Table:
        """Notes what is usual among the training photos: some texts are like every photo, which tells nothing."""
        assert self.texts is not None
        train = rows.filter(~numbers(rows, "validation"))
        train = train.take(np.arange(0, len(train), -(-len(train) // SAMPLE)))
        photos, fit = torch.from_numpy(self.crops[_photo_crops(train)]).float(), self._fit(train)
        texts = torch.tensor(self.texts).float()
        texts -= texts.mean(0)
        self.usual_photo = photos.mean(0)
        self.answer_texts = texts / (photos @ texts.T).std(0, correction=0).clamp_min(1e-4)[:, None]
        if len(fit := fit[~np.isnan(fit)]):
            self.usual_fit = torch.tensor([fit.mean(), max(fit.std(), 1e-4)]).float()
        shares = self.targets(train)(np.arange(len(train)))["shares"]
        self.answer.bias.data = torch.from_numpy(shares.sum(0) + 0.5).log()
        return rows

    def _fit(self, rows: pa.Table) -> np.ndarray:
        """Each question's likeness to its photo; NaN unless it is a yes/no question."""
        values, offsets = flatten(rows, "question_vector")
        fit, asked = np.full(len(rows), np.nan, np.float32), np.flatnonzero(np.diff(offsets))
        photos = self.crops[_photo_crops(rows)[asked]]
        fit[asked] = np.einsum("rd,rd->r", values.reshape(photos.shape), photos, dtype=np.float32)
        return fit

    def reader(self, rows: pa.Table) -> Reader:
        questions, question = distinct(rows["question"])
        tokens = Tokens([words(text)[:MAX_WORDS] for text in questions])
        vectors, photo, fit = self.lexicon.lookup(["", *tokens.vocabulary]), _photo_crops(rows), self._fit(rows)
        padded = np.zeros((len(questions), MAX_WORDS), np.int32)
        padded[np.arange(MAX_WORDS) < np.diff(tokens.offsets)[:, None]] = tokens.ids + 1

        def read(batch: np.ndarray) -> dict[str, Any]:
            return {"words": vectors[padded[question[batch]]], "photo": self.crops[photo[batch]], "fit": fit[batch]}

        return read

    def targets(self, rows: pa.Table) -> Reader:
        """Every answer that a voter gave, by the marks that it would get."""
        index = {answer: position for position, answer in enumerate(self.answers)}
        counted = [Counter(index[vote] for vote in given if vote in index) for given in votes(rows)]
        columns = np.array([column for counts in counted for column in counts], np.int64)
        marks = np.minimum(1, MARK_PER_VOTE * np.array([count for counts in counted for count in counts.values()]))
        offsets = offsets_of([len(counts) for counts in counted])

        def read(batch: np.ndarray) -> dict[str, Any]:
            shares, (items, owners) = np.zeros((len(batch), len(index)), np.float32), spans(offsets, batch)
            shares[owners, columns[items]] = marks[items]
            return {"shares": shares / shares.sum(1, keepdims=True).clip(min=MARK_PER_VOTE)}

        return read

    def loss(self, logits: Tensor, batch: Batch, smoothing: float) -> Tensor:
        return F.cross_entropy(logits, batch["shares"], reduction="sum", label_smoothing=smoothing)

    def forward(self, batch: Batch) -> Tensor:
        said, photo, dropout = batch["words"], batch["photo"].float() - self.usual_photo, self.settings.dropout
        known = said.any(2, keepdim=True)  # [rows, words, 1]
        bag = 2 * said.sum(1) / known.sum(1).clamp_min(1)
        text = WORD_SCALE * torch.cat([said[:, :OPENING].flatten(1), bag], 1)
        question = F.dropout(self.question(F.dropout(text, dropout / 2, self.training)).relu(), dropout, self.training)
        keys_trust, answer_trust, fit_trust = self.trust(question).split([KEY_WORDS, 1, 1], 1)

        both = question * (1 + self.photo(F.dropout(F.normalize(photo), dropout, self.training)))
        expected = self.answer(both) + self.meaning(both) @ self.answer_words.T  # [rows, answers]

        keys = (self.key(WORD_SCALE * said) + PLACE_SCALE * self.key_place).masked_fill(~known, -1e4).softmax(1)
        key_words = torch.einsum("rwk,rwd,rk->rd", keys, said, keys_trust)
        nearness = NEARNESS_SCALE * key_words @ F.normalize(self.answer_words - self.answer_words.mean(0)).T

        fit = ((batch["fit"] - self.usual_fit[0]) / self.usual_fit[1]).nan_to_num()[:, None]
        return expected + nearness + answer_trust * (photo @ self.answer_texts.T) + fit_trust * fit * self.sides


def _photo_crops(rows: pa.Table) -> np.ndarray:
    crops, offsets = flatten(rows, "crops")
    return crops[offsets[:-1] + PHOTO]
