"""The reasoner as a network: the programs' verdict where the scene can settle a question, else the words' guess."""

from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from binvqa.columns import numbers
from binvqa.models.model import Context
from binvqa.models.network import Network, Reader, contained
from binvqa.models.reasoner.executor import Execution, Outcome
from binvqa.models.reasoner.explanation import Explanation
from binvqa.models.reasoner.guess import Guess, fit_guess
from binvqa.models.reasoner.inputs import Inputs, Tables
from binvqa.models.reasoner.objects import Objects
from binvqa.models.reasoner.questions import Questions
from binvqa.models.reasoner.tables import familiar_keys
from binvqa.models.reasoner.vocabulary import Counts, Vocabulary
from binvqa.models.soft_pairs import soft_pair_loss, soft_pair_targets
from binvqa.models.training import Batch

if TYPE_CHECKING:
    from binvqa.models.reasoner import ReasonerSettings

PAIRS_AT_ONCE = 150_000  # rows × objects²; larger batches are cut, so that one large scene does not pad all others
TRUST_COST = 0.1  # added to the loss, so that the scene is trusted only where that clearly pays
_SLIPS = 0.03  # the share of labels that the verdict is not asked to fit
_DOUBT = 1e-4  # that any answer keeps


class Knowledge(msgspec.Struct):
    """What is stored beside the weights."""

    counts: Counts
    symbols: list[str]
    relations: list[str]
    keys: list[dict[str, int]]
    grams: list[str]
    format: int = 1  # the weights' columns are those of measures.py: a change there needs a migration


class _Rows(NamedTuple):
    inputs: Inputs
    numbers: np.ndarray


def _mixed(weight: Tensor, truth: Tensor, trust: Tensor, guess: Tensor, doubt: float) -> Tensor:
    """The log-odds of yes: each reading's truth as far as it is trusted, and the guess for the rest."""
    yes = (weight * torch.lerp(guess.sigmoid()[:, None], truth, trust)).sum(1)
    return torch.logit(doubt + (1 - 2 * doubt) * yes.clamp(0, 1))


class Reasoner(Network):
    epsilon = 1e-4  # a word that is nearly certain has tiny gradients, which Adam must not blow up

    def __init__(self, settings: "ReasonerSettings", context: Context) -> None:
        super().__init__(settings, context)
        self.label_noise, self.lexicon = settings.label_noise, context.vectors

    def _know(self, knowledge: Knowledge, guess_weights: np.ndarray) -> None:
        self.knowledge, self.guess = knowledge, Guess(knowledge.grams, guess_weights)
        self.tables = Tables(knowledge.keys, knowledge.symbols, knowledge.relations, self.settings.dropout)

    def prepare(self, rows: pa.Table) -> pa.Table:
        """Each row gets a `guess` that was fitted without it, which keeps the validation rows honest."""
        rows = rows.filter(np.isin(numbers(rows, "answer"), self.answers)).sort_by("question_id")
        yes = numbers(rows, "answer") == "yes"
        guess, odds = fit_guess(rows["question"].to_pylist(), yes, numbers(rows, "family_id"), self.lexicon)
        own = rows.filter(~numbers(rows, "validation"))
        objects, first = Objects(own), np.unique(numbers(own, "group_id"), return_index=True)[1]  # a group is one use
        counts = Counts.of(own["question"].take(first).to_pylist(), objects)
        self.vocabulary, symbols = Vocabulary(counts, self.lexicon), objects.common_symbols()
        questions = Questions(own, objects, self.vocabulary, symbols)
        uses = questions.key_uses(np.bincount(questions.sentence_of_row[first]))
        keys = list(map(familiar_keys, uses))
        self._know(Knowledge(counts, symbols, objects.common_relations(), keys, guess.grams), guess.weights)
        return rows.append_column("guess", [odds])

    def learned(self) -> dict[str, np.ndarray]:
        knowledge = np.frombuffer(msgspec.json.encode(self.knowledge), np.uint8)
        return super().learned() | {"knowledge": knowledge, "guess": self.guess.weights}

    def restore(self, learned: dict[str, np.ndarray]) -> None:
        self._know(msgspec.json.decode(learned.pop("knowledge").tobytes(), type=Knowledge), learned.pop("guess"))
        self.vocabulary = Vocabulary(self.knowledge.counts, self.lexicon)
        super().restore(learned)

    def inputs(self, rows: pa.Table) -> Inputs:
        objects = Objects(rows)
        said = {name: self.vocabulary.as_link(name) for name in set(objects.scenes.relations.name)}
        return Inputs(Questions(rows, objects, self.vocabulary, self.knowledge.symbols), objects, self.tables, said)

    def _guessed(self, rows: pa.Table) -> np.ndarray:
        return self.guess(rows["question"].to_pylist(), self.lexicon)

    def reader(self, rows: pa.Table) -> Reader:
        inputs = self.inputs(rows)
        odds = numbers(rows, "guess") if "guess" in rows.column_names else self._guessed(rows)
        return lambda batch: {"rows": _Rows(inputs, batch), "guess": odds[batch]}

    def targets(self, rows: pa.Table) -> Reader:
        """The majority's answer: the probabilities are of being right, not of a voter's agreeing."""
        majority = rows.drop_columns("answers").append_column("answers", [[[a] for a in rows["answer"].to_pylist()]])
        return soft_pair_targets(majority, self.label_noise)

    def loss(self, logits: Tensor, batch: Batch, smoothing: float) -> Tensor:
        batch = batch | {"target": batch["target"] * (1 - smoothing) + smoothing / 2}
        loss = soft_pair_loss(logits[:, 0], batch, pair_weight=0)
        if logits.shape[1] == len(self.answers):
            return loss
        # Without the hopeful answer, a word that starts out untrusted would never be learned.
        extra = soft_pair_loss(logits[:, -2], batch, pair_weight=0) + TRUST_COST * logits[:, -1].sum()
        return loss + extra - extra.detach()  # the reported loss stays that of the answers

    def after_step(self, learning_rate: float, steps_per_epoch: int) -> None:
        for table in (self.tables.tests, self.tables.links, self.tables.choices):
            table.shrink(learning_rate, steps_per_epoch)

    def _execute(self, inputs: Inputs, rows: np.ndarray) -> list[Tensor]:
        """An outcome's weight, truth, trust and hope, for any number of rows."""
        sizes = inputs.objects.counts[inputs.objects.scene_of_row[rows]]
        order, parts, start = np.argsort(-sizes, kind="stable"), list[Outcome](), 0
        while start < len(rows):
            end = start + max(1, PAIRS_AT_ONCE // max(1, sizes[order[start]]) ** 2)
            parts.append(Execution(self.tables, inputs, rows[order[start:end]]).run())
            start = end
        return [torch.cat(values)[np.argsort(order)] for values in list(zip(*parts, strict=True))[1:]]

    def forward(self, batch: Batch) -> Tensor:
        """The logits of yes and no. In training, the hopeful logit and the trust follow."""
        with torch.autocast(batch["guess"].device.type, enabled=False):  # counting needs every digit
            weight, truth, trust, hope = self._execute(*batch["rows"])
            logit = _mixed(weight, truth, trust, batch["guess"], _DOUBT)
            columns = [logit, torch.zeros_like(logit)]
            if self.training:
                columns += [_mixed(weight, truth, hope, batch["guess"], _SLIPS), (weight * trust).sum(1)]
            return torch.stack(columns, 1)

    @contained()
    @torch.inference_mode()
    def explain(self, row: pa.Table) -> dict[str, Any]:
        self.eval()
        execution = Execution(self.tables, self.inputs(row), np.arange(1))
        guess = torch.from_numpy(self._guessed(row)).sigmoid()
        why = Explanation(execution, execution.run()).described(self.vocabulary)
        return why | {"words_alone_say_yes": round(float(guess), 3)}
