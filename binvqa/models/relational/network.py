"""Our model: words point at objects softly, and the question then tests those objects and their geometry.

Two pointers start at the tuple's P and S and may move to any word, or to none. Each object matches a pointer by
its own sigmoid, not by a softmax, so there can be no match ("nothing here"), one, or several to count. A match
starts from mutual information and from the likeness of word and object name, which also serves unseen words.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from binvqa.language.negation import Polarity
from binvqa.models.dropout import Dropout
from binvqa.models.model import Context
from binvqa.models.network import Network, Reader
from binvqa.models.relational import inputs
from binvqa.models.soft_pairs import soft_pair_loss, soft_pair_targets
from binvqa.models.training import Batch

if TYPE_CHECKING:
    from binvqa.models.relational import RelationalSettings

WIDTH = 64
EXAMINED = 4  # of each pointer's best matches; counts see every object
COUNTS = 6
_RANGES = (25.0, 80.0, 250.0)  # pixels
_GEOMETRY, _COUNTS = 8 * len(_RANGES) + 2, 2 * COUNTS + 1


def geometry(first: Tensor, second: Tensor) -> Tensor:
    """[rows, k, place] twice to [rows, k, k, 26]: offsets, who faces whom, and how near head, hands and feet come."""
    first, second = first[:, :, None], second[:, None]
    reach = second[..., None, :2] - first[..., :-2].unflatten(-1, (-1, 2))  # from each of the first's landmarks
    dx, dy = reach[..., 0, :].unbind(-1)
    distance = reach.square().sum(-1).sqrt()
    hands, feet = distance[..., 2:4].amin(-1), distance[..., 4:6].amin(-1)
    offsets = torch.stack([dx, dy, dx * first[..., -1], dx * second[..., -1]], -1)
    distances = torch.stack([distance[..., 0], distance[..., 1], hands, feet], -1)
    ranged = [(offsets / r).tanh() for r in _RANGES] + [2 * (-distances / r).clamp(min=-20).exp() - 1 for r in _RANGES]
    depth, alike = (second[..., -2] - first[..., -2]).tanh(), first[..., -1] * second[..., -1]
    return torch.cat([*ranged, depth[..., None], alike[..., None]], -1)


def _asked(features: Tensor, gate: Tensor, shift: Tensor) -> Tensor:
    """[rows, ..., w] as the question sees them, by its gate and shift, [rows, w]."""
    shape = (len(gate), *[1] * (features.dim() - 2), -1)
    return torch.addcmul(shift.view(shape), features, 1 + gate.view(shape)).relu()


def _average(weighted: Tensor, weights: Tensor, dim: int | tuple[int, ...]) -> Tensor:
    """Fades to zero when nothing matches."""
    return weighted.sum(dim) / (weights.sum(dim) + 0.1)


class Relational(Network):
    settings: "RelationalSettings"

    def __init__(self, settings: "RelationalSettings", context: Context) -> None:
        super().__init__(settings, context)
        self.lexicon, self.fitted = context.vectors, context.scenes
        properties = inputs.property_width(self.fitted.vocabulary)
        # The question sets a gate and a shift for each of three tests, the weights of the short cut, and the sign.
        self.ask_widths = [WIDTH] * 4 + [2 * WIDTH] * 2 + [_GEOMETRY + properties + _COUNTS, 1]
        self.dropout = Dropout(settings.dropout)

        self.word = nn.Linear(self.lexicon.width, WIDTH)  # shared by question words and object names
        self.role = nn.Parameter(0.1 * torch.randn(len(inputs.ROLES), WIDTH))
        self.context = nn.Linear(3 * WIDTH, WIDTH)
        self.question = nn.Linear(3 * WIDTH, 2 * WIDTH)
        self.asks = nn.Linear(2 * WIDTH, sum(self.ask_widths))

        self.point = nn.Linear(WIDTH, 2)
        start = torch.zeros(len(inputs.ROLES), 2)
        start[[inputs.P_HEAD, inputs.P_REST, inputs.S_HEAD, inputs.S_REST], [0, 0, 1, 1]] = torch.tensor([6.0, 3] * 2)
        self.point_start = nn.Parameter(start)
        self.prior = nn.Parameter(torch.ones(3))  # weights of likeness and mutual information, and the threshold
        self.seek = nn.Linear(2 * WIDTH, WIDTH)
        nn.init.zeros_(self.seek.weight)

        self.properties = nn.Linear(properties, WIDTH)
        self.instance = nn.Parameter(torch.zeros(len(self.fitted.vocabulary.name_of), WIDTH))
        self.unary = nn.Linear(WIDTH, WIDTH)
        self.first, self.second = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)
        self.geometry, self.binary = nn.Linear(_GEOMETRY, WIDTH), nn.Linear(WIDTH, WIDTH)
        self.found = nn.Linear(6 * WIDTH + _COUNTS, 2 * WIDTH)
        self.answer = nn.Linear(2 * WIDTH, 1)
        self.sign = nn.Parameter(torch.tensor([0.0, -1.5, 1.0]))

    def reader(self, rows: pa.Table) -> Reader:
        questions = inputs.QuestionInputs(rows, self.lexicon, self.fitted)
        scenes = inputs.SceneInputs(rows, self.lexicon, self.fitted.vocabulary, self.settings.drop_features, EXAMINED)

        def read(batch: np.ndarray) -> dict[str, Any]:
            shown = scenes(batch)
            return shown | questions(batch, shown["stand_in"])

        return read

    def targets(self, rows: pa.Table) -> Reader:
        return soft_pair_targets(rows, self.settings.label_noise)

    def loss(self, logits: Tensor, batch: Batch, smoothing: float) -> Tensor:
        batch = batch | {"target": batch["target"] * (1 - smoothing) + smoothing / 2}
        return soft_pair_loss(logits[:, 0] - logits[:, 1], batch, self.settings.pair_loss)

    def _read_question(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """The question [q, 2w], what each pointer seeks [q, 2, w], and its prior for each name [q, 2, names]."""
        word = self.dropout(self.word(8 * batch["vectors"]).index_select(0, batch["word"]))  # [tokens, w]
        token = word + F.embedding(batch["role"], self.role)
        before, after = token.roll(1, 0) * batch["joined"][:-1], token.roll(-1, 0) * batch["joined"][1:]
        context = self.context(torch.cat([before, token, after], 1)).relu()

        is_token = batch["is_token"][..., None]  # [q, longest, 1]
        score = F.embedding(batch["token"], self.point(context) + F.embedding(batch["role"], self.point_start))
        score = F.pad(score.masked_fill(~is_token, -1e4), (0, 0, 0, 1), value=3.0)  # the last choice is no word
        attention = score.softmax(1)[:, :-1].mT  # [q, 2, longest]
        cues = 10 * self.prior[0] * batch["vectors"] @ batch["name_vectors"].T + 6 * self.prior[1] * batch["affinity"]
        cues = F.embedding(batch["word"][batch["token"]], cues)  # [q, longest, names]
        phrase = attention @ F.embedding(batch["token"], torch.cat([word, context], 1))  # [q, 2, 2w]

        context = F.embedding(batch["token"], context) * is_token
        relation = (batch["role"] == inputs.RELATION)[batch["token"]][..., None] & is_token
        relation = (F.embedding(batch["token"], word) * relation).sum(1) / relation.sum(1).clamp(min=1).sqrt()
        question = self.question(torch.cat([context.amax(1), relation, phrase[:, 0, :WIDTH]], 1)).relu()
        return question, self.seek(phrase), attention @ cues - 9 * self.prior[2]

    def attend(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """What the question asks [rows, asks], objects [rows, n, w], and their matches to P and S [rows, 2, n]."""
        question, seeks, prior = self._read_question(batch)
        asks, seeks, prior = (t.index_select(0, batch["question"]) for t in (self.asks(question), seeks, prior))
        learnt = F.pad(self.instance, (0, 0, 0, 1))[batch["instance_of"]]  # zero for a kind without a stand-in
        kinds = self.word(4 * batch["name_vectors"])[batch["name_of"]] + self._unless_dropped("instance", learnt)
        objects = self.properties(batch["properties"]) + F.embedding(batch["kind"], kinds)
        match = prior.gather(2, batch["name"][:, None].expand(-1, 2, -1)) + seeks @ objects.mT / 2
        return asks, objects, match.masked_fill(~batch["is_object"][:, None], -30).clamp(min=-30)

    def _unless_dropped(self, block: str, features: Tensor) -> Tensor:
        """Zeros that still have a gradient: data-parallel training wants one for every weight."""
        return 0 * features if block in self.settings.drop_features else features

    def forward(self, batch: Batch) -> Tensor:
        asks, objects, match = self.attend(batch)
        unary_gate, unary_shift, pair_gate, pair_shift, gate, shift, direct, sign = asks.split(self.ask_widths, 1)
        count = match.sigmoid().sum(2)  # [rows, 2]
        at_least = (3 * (count[..., None] - 0.5 - torch.arange(COUNTS, device=count.device))).tanh().flatten(1)
        counts = torch.cat([at_least, (2 * (count[:, :1] - count[:, 1:]) - 1).tanh()], 1)

        weight, best = match.topk(EXAMINED, 2)  # [rows, 2, k]
        weight, rows = weight.sigmoid()[..., None], torch.arange(len(best), device=best.device)[:, None, None]
        chosen = F.embedding(best + rows * objects.shape[1], objects.flatten(0, 1))  # [rows, 2, k, w]
        unary = _asked(self.unary(chosen.relu()), unary_gate, unary_shift) * weight
        some, each = unary.max(2).values, _average(unary, weight, 2)

        place = batch["place"][rows, best]
        between = self._unless_dropped("relative", geometry(place[:, 0], place[:, 1]))  # [rows, k, k, 26]
        both = weight[:, 0, :, None] * weight[:, 1, None] * (best[:, 0, :, None] != best[:, 1, None])[..., None]
        pair = self.geometry(between) + (self.first(chosen[:, 0])[:, :, None] + self.second(chosen[:, 1])[:, None])
        pair = (_asked(self.binary(pair.relu()), pair_gate, pair_shift) * both).flatten(1, 2).max(1).values

        is_object = batch["is_object"][:, None].to(objects.dtype)
        scene = self._unless_dropped("scene", (is_object @ objects)[:, 0] / is_object.sum(2).clamp(min=1))
        found = self.found(self.dropout(torch.cat([some.flatten(1), each.flatten(1), pair, counts, scene], 1)))
        # The question also weighs the plain measurements directly. Without that short cut, "above" and "below" cancel
        # out in the layers above and neither is learnt for a long time.
        properties = _average(batch["properties"][rows[:, 0], best[:, 0]] * weight[:, 0], weight[:, 0], 1)
        measured = torch.cat([_average(between * both, both, (1, 2)), properties, counts], 1)
        logit = self.answer(self.dropout(_asked(found, gate, shift))) + 0.5 * (measured * direct).sum(1, keepdim=True)
        polarity = batch["polarity"][batch["question"], None]
        logit = logit * torch.where(polarity == Polarity.PLAIN, 1.0, (self.sign[polarity] + 0.3 * sign).tanh())
        return F.pad(logit, (0, 1))

    @torch.inference_mode()
    def matches(self, row: pa.Table) -> np.ndarray:
        """[2, objects]: how well each object of one row's scene matches P and S."""
        self.eval()
        batch = {name: torch.from_numpy(array) for name, array in self.reader(row)(np.arange(1)).items()}
        return self.attend(batch)[2][0].sigmoid()[:, batch["is_object"][0]].numpy()
