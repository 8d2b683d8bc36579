"""The grid's `prior` and `ngram`, which are the baselines that `compare` and `audit` use under those names."""

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from binvqa.datasets.dataset import NO_OPTION, YES_NO_OPTIONS, encode_answers
from binvqa.datasets.links import SENTENCE, add_sentences
from binvqa.language.openings import compute_answer_shares, extend_opening, find_openings
from binvqa.models.answers import yes_no
from binvqa.models.model import Context, Losses, Model, Session, pack_lines, unpack_lines

if TYPE_CHECKING:
    from binvqa.models.ngram import NgramSettings


class Ngram(Model):
    def __init__(self, settings: "NgramSettings", context: Context) -> None:
        super().__init__(settings, context)
        self.word_count = settings.words
        self.p_yes: dict[str, float] = {}  # by opening
        self.validation_p_yes: dict[str, float] = {}

    def learn(self, rows: pa.Table, session: Session) -> list[Losses]:
        """Nothing is chosen on the validation rows, so they are counted too, except to answer those rows."""
        sentences, labels = add_sentences(rows)[SENTENCE], encode_answers(rows["answer"])
        self.word_count = extend_opening(self.word_count, sentences)
        codes, openings = find_openings(sentences, self.word_count)

        def count_answers(counted: np.ndarray) -> dict[str, float]:
            shares = compute_answer_shares(codes, counted, (len(openings), len(YES_NO_OPTIONS)))
            return dict(sorted(zip(openings, shares[:, 0].tolist(), strict=True)))

        self.p_yes = count_answers(labels)
        self.validation_p_yes = count_answers(np.where(rows["validation"].to_numpy(), NO_OPTION, labels))
        return []

    def predict(self, rows: pa.Table) -> pa.Table:
        """An unseen opening is a tie, and so yes, as in the paper."""
        p_yes = self.validation_p_yes if self.validation_p_yes and "validation" in rows.column_names else self.p_yes
        codes, openings = find_openings(add_sentences(rows)[SENTENCE], self.word_count)
        return yes_no(np.array([p_yes.get(opening, 0.5) for opening in openings])[codes])

    def learned(self) -> dict[str, np.ndarray]:
        return {"openings": pack_lines(self.p_yes), "p_yes": np.array(list(self.p_yes.values()))}

    def restore(self, learned: dict[str, np.ndarray]) -> None:
        self.p_yes = dict(zip(unpack_lines(learned["openings"]), learned["p_yes"], strict=True))
        self.word_count = max(self.word_count, *(len(opening.split()) for opening in self.p_yes))
