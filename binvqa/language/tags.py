"""Wording that only asks for a yes or a no: "or not", "isn't it?", "Answer yes or no". It negates nothing."""

import re

from binvqa.language import wordlists
from binvqa.language.cleaning import OR_NOT, plain_words
from binvqa.language.text import MAX_QUESTION_CHARACTERS

_MAY_HAVE_ONE = re.compile(r"\bor\b|[,/]", re.IGNORECASE)
_INSTRUCTION = re.compile(
    r"\b(?:please )?(?:(?:answer|reply|say)(?: with| only)?\W+)?"
    r"(?:yes\W*(?:or|/)\W*no|true or false)\b(?: only| please)?"
)
_AUXILIARY = f"(?:{'|'.join(sorted(wordlists.AUXILIARIES))})"
_PRONOUN = f"(?:{'|'.join(sorted(wordlists.SUBJECT_PRONOUNS))}|there)"
_PREPOSITION = f"(?:{'|'.join(sorted(wordlists.PREPOSITIONS))})"
_TAGS = [  # over plain words; the first group is what stays
    re.compile(pattern)
    for pattern in (
        rf"^(({_AUXILIARY})((?: \w+)?)) or \2(?:\3 not| not\3)\b",  # "is there or is there not a dog"
        rf"()(?: ,| or| , or) {_AUXILIARY} (?:not {_PRONOUN}|{_PRONOUN} (?:not|none|no \w+))$",  # "..., isn't it"
        rf"^((?!{_AUXILIARY} ).* (?:not?|never) .*) , {_AUXILIARY} {_PRONOUN}$",  # "it is not red, is it"
        r"\b((\w+)(?: \w+){0,3}) or not? (?:an? )?\1\b",  # "asleep or not asleep"
        r"\b(whether) or not\b",
        rf"()(?: ,)? or not(?= ,| {_PREPOSITION} the (?:picture|image|scene|photo)| here)",
        r"() , no$",
    )
]


def without_tags(question: str) -> str:
    """The question itself if it has none, and otherwise its other words."""
    if not _MAY_HAVE_ONE.search(question):
        return question
    lower = question[:MAX_QUESTION_CHARACTERS].lower()
    shorter = OR_NOT.sub("", _INSTRUCTION.sub("", lower))
    text = plain = " ".join(plain_words(shorter))
    for tag in _TAGS:
        text = tag.sub(r"\1", text)
    return question if (shorter, text) == (lower, plain) else f"{text.strip(' ,')}?"
