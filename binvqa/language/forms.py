"""What can be told about a question or a phrase from its words alone, without a parser."""

import re
from itertools import takewhile

from binvqa.language import wordlists
from binvqa.language.cleaning import main_clause, plain_words
from binvqa.language.negation import Polarity, read_negation
from binvqa.language.tags import without_tags
from binvqa.language.text import words

# "or" offers a choice, except in "or not", "two or more" and "anything to eat or drink".
_CHOICE = re.compile(r"\bor\b(?! (?:not?|more|less|fewer|so|something|anything)\b)")
_OPEN_CHOICE = re.compile(r"\b(?:any\w*|either|something|someone)\b.*\bor\b")
_INDIRECT_QUESTION = re.compile(
    r"\w+ you (?:tell|say|guess|know|think)(?: me)? (?:what|which|who|where|when|why|how)\b"
)
_REQUEST = re.compile(
    r"(?:please (?:, )?)?(?:tell me|say|check) (?:if|whether) \w+ \w|(?:(?:you )?got |have |see )?any \w"
)
_SOME_OR_ALL = {"there", "see", "have", "has", "contain", "show", "all", "each", "every", "both", "some"}
_COMMANDS = ("count", "describe", "explain", "find", "give", "list", "name", "please", "show", "tell")


def is_yes_no(question: str) -> bool:
    """Whether yes or no would answer it. Wh-questions, choices ("Is it day or night?") and commands are refused."""
    clause = [word for word in main_clause(plain_words(without_tags(question))) if word != ","]
    text = " ".join(clause)
    if len(clause) < 2 or _INDIRECT_QUESTION.match(text) or (_CHOICE.search(text) and not _OPEN_CHOICE.search(text)):
        return False
    if clause[0] in wordlists.AUXILIARIES:
        return clause[-1] not in ("what", "which", "whom")
    # A statement or a fragment, asked: "The door is closed?", "Any books on the shelf?"
    has_clause = clause[0] in wordlists.SUBJECT_OPENERS or not wordlists.AUXILIARIES.isdisjoint(clause)
    return has_clause and wordlists.QUESTION_WORDS.isdisjoint(word.removesuffix("'s") for word in clause)


def takes_yes_or_no(text: str) -> bool:
    """Whether it is a statement, or can be read as a yes/no question. That is wider than `is_yes_no`."""
    first, *rest = plain_words(without_tags(text)) or [""]
    said = " ".join([first, *rest])
    if is_yes_no(text) or _REQUEST.match(said):
        return True
    if first in wordlists.AUXILIARIES:
        return _offers_no_choice(rest) and is_yes_no(said.replace(" or ", " and "))
    asks = text.endswith("?") or (first.removesuffix("'s") in wordlists.QUESTION_WORDS and not text.endswith("."))
    return bool(rest) and not asks and first not in _COMMANDS


def _offers_no_choice(rest: list[str]) -> bool:
    """Whether "or" may mean "at least one of": under "there" or a quantifier, or between a preposition's objects."""
    if "or" not in rest:
        return False
    before, after = rest[: rest.index("or")], rest[rest.index("or") + 1 :]
    joins_objects = not wordlists.PREPOSITIONS.isdisjoint(before) and not wordlists.ARTICLES.isdisjoint(after[:1])
    return joins_objects or not _SOME_OR_ALL.isdisjoint(before)


def is_negated(question: str) -> bool:
    return read_negation(question).polarity != Polarity.PLAIN


def head_noun(phrase: str) -> str:
    """The word that names the thing: "lady on couch" gives "lady", and "piece of red pie" gives "pie"."""
    rest = words(re.sub(r"['’]s\b", "", phrase))
    while len(rest) > 1:
        first = [rest[0], *takewhile(lambda word: word not in wordlists.PHRASE_BREAKS, rest[1:])]
        after = rest[len(first) :]
        if first[1:] and first[-1].endswith("ing") and first[-1] not in wordlists.ING_NOUNS:
            first.pop()  # "girl standing on log"
        if (after[1:] and after[0] == "of" and (first[-1] in wordlists.PORTIONS or first[-1].isdigit())) or (
            after[1:] and after[0] == "and" and first[-1] in wordlists.COLOURS
        ):
            rest = after[1:]
        else:
            return first[-1]
    return "".join(rest)
