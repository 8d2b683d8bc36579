"""The things that a question names, as queries for an object detector."""

import re
from collections.abc import Iterable

from binvqa.language import wordlists
from binvqa.language.cleaning import plain_words, sentence
from binvqa.language.labels import NOUN, Word, classes, parse_distinct
from binvqa.language.repairs import repair

_THING = re.compile("J*N+")  # an owner and what it owns are two things
_NOT_DESCRIPTIVE = wordlists.QUESTION_WORDS | wordlists.VAGUE_MODIFIERS
_UNSEEN = (
    _NOT_DESCRIPTIVE | wordlists.ABSTRACT_NOUNS | wordlists.SIDES | wordlists.PORTIONS | wordlists.COLOURS - {"orange"}
)


def noun_phrases(questions: Iterable[str]) -> list[list[str]]:
    """Each question's distinct noun phrases, in order: "What color is the man's shirt?" gives "man", "shirt"."""
    texts = [sentence(" ".join(plain_words(question))) for question in questions]
    things = {text: _things(repair(words)) for text, words in parse_distinct(texts)}
    return [list(things[text]) for text in texts]


def _things(words: list[Word]) -> list[str]:
    phrases = []
    for match in _THING.finditer(classes(words)):
        phrase = words[match.start() : match.end()]
        while phrase and phrase[-1].text in _UNSEEN:  # "shirt color" is a shirt, but "picture frame" stays
            phrase.pop()
        if phrase and phrase[-1].kind == NOUN:
            phrases.append(" ".join(word.text for word in phrase if word.text not in _NOT_DESCRIPTIVE))
    return list(dict.fromkeys(phrases))
