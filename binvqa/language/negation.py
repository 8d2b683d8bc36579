"""Whether a sentence is the negation of a plain one. The tuples, `audit` and the relational model all ask here."""

import re
from enum import IntEnum
from typing import NamedTuple

from binvqa.language import wordlists
from binvqa.language.cleaning import main_clause, plain_words
from binvqa.language.tags import without_tags
from binvqa.language.text import words

_POSITIVE = {"not": "", "never": "", "no": "", "none": "any", "nothing": "anything", "nowhere": "anywhere"}
_POSITIVE |= {"nobody": "anyone", "noone": "anyone", "neither": "either", "nor": "or"}
_NO_ONE = re.compile(r"\bno[ -]one\b", re.IGNORECASE)
_SUBORDINATORS = wordlists.CLAUSE_MARKERS | {"so"}
_LEAD_INS = {"tell", "me", "us", "say", "check", "know", "see", "as", "guess"}  # "tell me if" opens the main clause
_CONJUNCTIONS, _RELATIVES = ("and", "or", "but"), ("who", "which", "that")


class Polarity(IntEnum):
    """Stored models index their weights by these numbers."""

    PLAIN = 0
    NEGATED = 1  # "Is the cat not here?" turns the answer round
    INVERTED = 2  # "Isn't the cat here?" does not


class Negation(NamedTuple):
    polarity: Polarity
    words: list[str]  # of the plain sentence


def one_word_pronouns(question: str) -> str:
    return _NO_ONE.sub("nobody", question)


def positive_phrase(phrase: str) -> str:
    """For "nobody" it gives "anyone"."""
    return " ".join(_POSITIVE.get(word) or word for word in phrase.split())


def read_negation(question: str) -> Negation:
    """A negation that covers only a part of the sentence stays in it, as one more word."""
    question = one_word_pronouns(without_tags(question))
    said = [word.removesuffix("'s") if word[:-2] in _POSITIVE else word for word in plain_words(question)]
    polarity, plain, is_subordinate = Polarity.PLAIN, list(said), False
    start = len(said) - len(main_clause(said))
    for at, word in enumerate(said[start:], start):
        before = said[start:at]
        if word in _SUBORDINATORS and _LEAD_INS.isdisjoint(before[-1:]):
            is_subordinate = True
        elif word == ",":
            is_subordinate = False
        if word not in _POSITIVE or is_subordinate or _is_idiom(before, word, said[at + 1 : at + 2]):
            continue
        if word == "nor" or (before and before[-1] in _CONJUNCTIONS):  # "no dog and no cat", but not "a dog and no cat"
            if polarity == Polarity.NEGATED:
                plain[at] = _POSITIVE[word]
        elif not _only_describes(before, polarity):
            plain[at] = _POSITIVE[word]
            if word == "not" and len(before) == 1 and before[0] in wordlists.AUXILIARIES:
                polarity = Polarity.INVERTED
            else:
                polarity = Polarity.PLAIN if polarity == Polarity.NEGATED else Polarity.NEGATED
    return Negation(polarity, words(question if plain == said else " ".join(plain)))


def _is_idiom(before: list[str], word: str, after: list[str]) -> bool:
    """As in "a no smoking sign", "the middle of nowhere", "not only"."""
    return (
        not wordlists.ARTICLES.isdisjoint(before[-1:])
        or (before[-1:], word) == (["of"], "nowhere")
        or (word == "not" and after in (["only"], ["just"]))
    )


def _only_describes(before: list[str], polarity: Polarity) -> bool:
    """As in "the man with no hat" or "the dog that is not asleep". After "there is", that is the sentence's claim."""
    if len(before) < 3 or ("there" in before and polarity != Polarity.NEGATED):
        return False
    return before[-1] == "with" or (before[-2] in _RELATIVES and before[-1] in wordlists.AUXILIARIES)
