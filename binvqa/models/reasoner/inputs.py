"""The reasoner's three tables of weights, and a table of rows in their terms."""

from torch import nn

from binvqa.models.reasoner import measures
from binvqa.models.reasoner.meanings import TRUST
from binvqa.models.reasoner.objects import Objects, is_look
from binvqa.models.reasoner.questions import Questions
from binvqa.models.reasoner.tables import Items, Table, matrix, numbered

_WEAK, _FAIR, _STRONG = 0.3, 1.2, 2.5  # evidence that a weight needs, in standard deviations


class Tables(nn.Module):
    """All that is learned about words. The last column of `tests` and `links` is the trust."""

    def __init__(self, keys: list[dict[str, int]], symbols: list[str], relations: list[str], dropout: float) -> None:
        super().__init__()
        self.symbols, self.relations = numbered(symbols), numbered(relations)
        stated = [f"{way} {name}" for way in ("said", "reversed") for name in relations]
        tests = dict.fromkeys([*measures.OBJECT, *symbols], _STRONG)
        tests |= dict.fromkeys(("always", *measures.POSTURES, *filter(is_look, symbols)), _WEAK)
        self.tests = Table(keys[0], tests | {TRUST: _FAIR}, dropout)
        first = dict.fromkeys((f"first {name}" for name in measures.OBJECT[1:]), _STRONG)
        self.links = Table(keys[1], dict.fromkeys([*measures.PAIR, *stated], _FAIR) | first | {TRUST: _FAIR}, dropout)
        self.choices = Table(keys[2], {"odds": _FAIR}, dropout)


class Inputs:
    """A table's rows in the terms of one model's tables."""

    def __init__(self, questions: Questions, objects: Objects, tables: Tables, relation_words: dict[str, str]) -> None:
        """`relation_words` gives each relation that the scenes state as the link that would say it."""
        self.questions, self.objects, self.relation_words = questions, objects, relation_words
        tests, links, choices = questions.test_meanings, questions.link_meanings, questions.choices
        self.tests = Items(tables.tests, [m.keys for m in tests], [m.weights for m in tests])
        self.links = Items(tables.links, [m.keys for m in links], [m.weights for m in links])
        self.choices = Items(tables.choices, [c.keys for c in choices], [{"odds": c.prior} for c in choices])
        words = numbered(sorted({name for meaning in tests for name in meaning.names}))
        self.test_words = matrix([dict.fromkeys(meaning.names, 1.0) for meaning in tests], words)
        self.sort_words = matrix(questions.names, words)
        self.sort_symbols = matrix([dict.fromkeys(sort.symbols, 1.0) for sort in objects.sorts], tables.symbols)
        self.link_numbers = {meaning.names[0]: number for number, meaning in enumerate(links) if meaning.names}
