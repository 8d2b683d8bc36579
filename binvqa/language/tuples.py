"""A question's <P, R, S> tuple (section 4.1 and appendix G). docs/tuples.md lists the departures from the paper."""

from collections.abc import Iterable
from typing import NamedTuple

from binvqa.language.cleaning import clean
from binvqa.language.forms import is_negated
from binvqa.language.grammar import name
from binvqa.language.labels import Word, parse_distinct
from binvqa.language.negation import one_word_pronouns, positive_phrase
from binvqa.language.predicates import split_predicate
from binvqa.language.repairs import repair
from binvqa.language.subjects import split_subject
from binvqa.language.tags import without_tags

_COMPARATIVES = ("more", "fewer", "less")


class QuestionTuple(NamedTuple):
    """Lower-case phrases, empty if absent. A negated question has the phrases of its positive form."""

    primary: str
    relation: str
    secondary: str
    negated: bool


def extract_tuples(questions: Iterable[str]) -> list[QuestionTuple]:
    """One tuple a question, in order. Each distinct question is parsed once."""
    questions = list(questions)
    cleaned = {question: clean(one_word_pronouns(without_tags(question))) for question in dict.fromkeys(questions)}
    slots = {text: _slots(repair(words)) for text, words in parse_distinct(cleaned.values())}
    tuples = {question: _tuple(slots[text], is_negated(question)) for question, text in cleaned.items()}
    return [tuples[question] for question in questions]


def _tuple(slots: tuple[str, str, str], negated: bool) -> QuestionTuple:
    primary, relation, secondary = map(positive_phrase, slots) if negated else slots
    return QuestionTuple(primary, relation, secondary, negated)


def _slots(words: list[Word]) -> tuple[str, str, str]:
    subject, predicate = split_subject(words)
    if subject[1:] and subject[0].text in _COMPARATIVES and predicate and predicate[0].text == "than":
        subject, predicate = subject[1:], [subject[0], *predicate]  # <cats, more than, dogs>
    return name(subject), *split_predicate(predicate)
