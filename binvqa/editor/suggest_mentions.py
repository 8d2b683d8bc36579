"""The objects that a question names. Only those are worth editing, and some must stay for it to make sense."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from binvqa.datasets.library import LIBRARY
from binvqa.datasets.scene import UNKNOWN, SceneObject
from binvqa.drawing.instances import Instance
from binvqa.language import wordnet
from binvqa.language.lexicon import Lexicon
from binvqa.language.text import words
from binvqa.models.reasoner.names import LIKELY, Names

_DEFINITE = {"the", "this", "that", "these", "those", "his", "her", "its", "their", "both", "either"}
_NOT_DESCRIBING = {"a", "an", "any", "some", "no", "more", "fewer", "on", "in", "near", "under", "above", "behind"}
_PRONOUNS = dict.fromkeys(("he", "him", "his"), "male") | dict.fromkeys(("she", "her"), "female")
_PEOPLE = {"people", "anyone", "anybody", "someone", "somebody", "everyone", "everybody", "nobody"}
_PRESENT = re.compile(r"visible|present|shown|there|here|out|in (?:the|this) (?:scene|picture|image|room|park)")
_LONGEST_NAME = 3  # in words


class Mention(NamedTuple):
    fits: dict[str, float]  # how well it fits each name of the library or the scene
    definite: bool  # as "the dog" is: the question takes for granted that it is there, and which one it is

    def among(self, objects: Sequence[Instance | None]) -> list[int]:
        return [index for index, item in enumerate(objects) if item and item["name"] in self.fits]


class Mentions:
    def __init__(self, lexicon: Lexicon) -> None:
        attributes = {attribute for clipart in LIBRARY for attribute in clipart.attributes}
        self._words_for = cache(Names([clipart.label for clipart in LIBRARY], attributes, lexicon).of)
        self._library = {clipart.name: self._words_for(clipart.label, clipart.attributes) for clipart in LIBRARY}

    def find(self, question: str, objects: list[Instance], read: list[SceneObject]) -> list[Mention]:
        known = self._library | {
            instance["name"]: self._words_for(item.label, item.attributes)
            for instance, item in zip(objects, read, strict=True)
            if item.instance == UNKNOWN
        }
        said, found, start, last_end = words(question), list[Mention](), 0, 0
        while start < len(said):
            for end in range(min(start + _LONGEST_NAME, len(said)), start, -1):
                if fits := _fits(said[start:end], known):
                    definite = said[start] in _PRONOUNS or _is_definite(said[last_end:start])
                    asks_if_there = not found and _PRESENT.fullmatch(" ".join(said[end:]))
                    found.append(Mention(fits, definite and not asks_if_there))
                    start, last_end = end - 1, end - (said[start] in _DEFINITE)  # "his" also belongs to the next noun
                    break
            start += 1
        # In "Is there a picture in the picture?", the second is no object.
        indefinite = [mention.fits for mention in found if not mention.definite]
        return [mention for mention in found if not (mention.definite and mention.fits in indefinite)]


def _fits(phrase: list[str], known: dict[str, dict[str, float]]) -> dict[str, float]:
    *first, last = phrase
    last = "person" if last in _PEOPLE else _PRONOUNS.get(last, last)
    forms = {" ".join([*first, form]) for form in (last, wordnet.base_form(last, wordnet.NOUN), last.removesuffix("s"))}
    if not first and phrase[0] not in _PRONOUNS and wordnet.shares(last)[wordnet.ADJECTIVE] > 0.5:
        return {}  # "old" describes a man, and names nobody
    fits = {name: max(its_words.get(form, 0) for form in forms) for name, its_words in known.items()}
    return {name: fit for name, fit in fits.items() if fit >= LIKELY}


def _is_definite(before: list[str]) -> bool:
    """Whether these words end in "the", or in "the big brown"."""
    for word in reversed(before):
        if word in _DEFINITE:
            return True
        if word in _NOT_DESCRIBING or not wordnet.shares(word)[wordnet.ADJECTIVE]:
            break
    return False


def still_make_sense(mentions: list[Mention], before: list[Instance], after: Sequence[Instance | None]) -> bool:
    """What is called "the dog" may be neither taken away nor joined by another."""
    counts = ((len(mention.among(before)), len(mention.among(after))) for mention in mentions if mention.definite)
    return all(was in (0, now) for was, now in counts)
