"""Appendix A's baseline: the commonest answer to a question's first words. With no words, it is the prior."""

from typing import TYPE_CHECKING, ClassVar

from binvqa.models.member import Member, Row
from binvqa.models.settings import ModelSettings

if TYPE_CHECKING:
    from binvqa.models.model import Model


class NgramSettings(ModelSettings):
    reads_tuples: ClassVar[bool] = False

    words: int

    def negation(self, turns_round: bool) -> str:
        return "read as one more word" if self.words else "ignored"

    def model_class(self) -> "type[Model]":
        from binvqa.models.ngram.model import Ngram

        return Ngram


ROWS = {"prior": Row(Member.of(NgramSettings(words=0))), "ngram": Row(Member.of(NgramSettings(words=4)))}
