"""The words that can refer to a thing: its name and attributes, their synonyms, and the kinds that it belongs to."""

import math
import re
from collections.abc import Iterable
from functools import cache

import numpy as np

from binvqa.language import wordnet
from binvqa.language.lexicon import Lexicon
from binvqa.language.text import words
from binvqa.language.wordnet import ADJECTIVE, NOUN, Synset

EXACT, RELATED, LIKELY, POSSIBLE = 1.0, 0.8, 0.68, 0.42  # how sure a match is
MODIFIER = "~"  # marks a word that fits only before another: "coat" in "coat rack"
COMMON_SENSES = 3  # a word refers to a thing only in one of its commonest senses
CLOSE = 0.5  # the cosine from which a narrower word, such as "poodle", may be meant for the wider one
SENSE_MARGIN, USE_BONUS, RANK_PENALTY = 0.02, 0.03, 0.02  # in cosines
_NICKNAME = re.compile(r"informal|\b(?:name|terms?) for\b")
_YOUNG = re.compile(r"(?:a )?young (?:\w+ )?(\w+)")


def _is_common(word: str, sense: Synset) -> bool:
    senses = wordnet.senses(word, sense.word_class)
    return sense in [other for other in senses if other.field or not sense.field][:COMMON_SENSES]


def _is_abstract(sense: Synset) -> bool:
    """Such as "entity" or "whole". Of WordNet's topmost kinds, only those of living things and food are kept."""
    return sense.field == "thing" and sense.words[0] not in ("animal", "person", "plant", "food")


def _ends_in(gloss: str, sense: Synset) -> bool:
    """Whether the gloss only says "an informal term for" this sense, perhaps among others, and adds no condition."""
    name = sense.words[0]
    return bool(re.search(rf"\b(?:a|any|or|for|young) {name}s?(?:$| or )", gloss))


class Names:
    def __init__(self, labels: Iterable[str], attributes: Iterable[str], lexicon: Lexicon) -> None:
        """`labels` and `attributes` are those of the training scenes."""
        self.lexicon, self.attributes = lexicon, frozenset(attributes)
        self.heads = frozenset(label.rpartition(" ")[2] for label in labels)
        self.of_label, self.of_attribute = cache(self._of_label), cache(self._of_attribute)

    def of(self, label: str, attributes: tuple[str, ...]) -> dict[str, float]:
        """Each word or compound that fits such a thing, with the strength of the match."""
        found = dict(self.of_label(label, frozenset(a for a in attributes if is_kind(a))))
        for attribute in attributes:
            found |= {word: max(fit, found.get(word, 0)) for word, fit in self.of_attribute(attribute).items()}
        return found

    def _senses(self, noun: str, label: str, kinds: frozenset[str]) -> list[Synset]:
        """The visible senses of a label's noun that its vector points to. Where the scenes say which things are
        animals, a bat that is not marked as one is the other kind of bat."""
        said, lemma = words(label), wordnet.base_form(noun, NOUN)
        vector = self.lexicon.lookup(said).mean(0)

        def fits(sense: Synset) -> bool:
            implied = {parent.words[0] for parent in sense.ancestors() if parent.field == "thing"}
            return bool(sense.field) and implied & self.attributes <= kinds

        def score(sense: Synset) -> float:
            near = [word for other in (sense, *sense.related(wordnet.HYPERNYM)) for word in other.words[:3]]
            telling = {word for word in words(" ".join([*near, sense.gloss])) if len(word) > 3 and word != lemma}
            return float(np.sort(self.lexicon.lookup(sorted(telling)) @ vector)[-3:].sum()) / 3

        uses = dict(zip(wordnet.senses(lemma, NOUN), wordnet.frequencies(lemma, NOUN), strict=True))
        senses = list(filter(fits, uses))
        senses = [sense for sense in senses if sense.field in kinds] or senses
        scores = [
            score(sense) + USE_BONUS * math.log(uses[sense]) - RANK_PENALTY * rank for rank, sense in enumerate(senses)
        ]
        return [sense for sense, value in zip(senses, scores, strict=True) if value >= max(scores) - SENSE_MARGIN]

    def _of_label(self, label: str, kinds: frozenset[str]) -> dict[str, float]:
        *modifiers, head = label.split() or [""]
        senses = self._senses(label, label, kinds) if head else []
        if not modifiers and not wordnet.is_word(head):  # "bluejay" is WordNet's "blue jay"
            parted = (f"{head[:cut]} {head[cut:]}" for cut in range(1, len(head)))
            senses = [sense for noun in parted for sense in self._senses(noun, label, kinds)]
        if modifiers:  # a compound that WordNet has, and its last word in that sense; else that word in its own
            senses = senses or self._senses(label.replace(" ", ""), label, kinds)
            wider = [parent for sense in senses for parent in sense.ancestors()]
            if not any(head in sense.words for sense in wider) and (kinds or not senses):
                senses = self._senses(head, label, kinds)[:1]
            elif all(wordnet.shares(word)[ADJECTIVE] > 0.5 for word in modifiers):
                senses += self._senses(head, head, kinds)
        found: dict[str, float] = {}

        def add(sense: Synset, fit: float, of_other_things: float) -> None:
            for word in sense.words:
                if word not in self.attributes and (" " not in word or sense in senses) and _is_common(word, sense):
                    found[word] = max(found.get(word, 0), of_other_things if word in self.heads else fit)

        for sense in senses:
            add(sense, RELATED, RELATED)
            for parent in sense.ancestors():
                if parent.field and not _is_abstract(parent):
                    add(parent, RELATED, LIKELY)
            narrower = sense.related(wordnet.HYPONYM)
            for other in narrower:  # a dog may be a poodle
                if self.lexicon.lookup(words(other.words[0])).mean(0) @ self.lexicon.lookup([head])[0] >= CLOSE:
                    add(other, POSSIBLE, 0)
            for parent in (sense, *narrower, *sense.ancestors()):  # but "bug" is any insect
                for other in parent.related(wordnet.HYPONYM):
                    if _NICKNAME.search(other.gloss) and _ends_in(other.gloss, parent):
                        add(other, RELATED, 0)
            if young := _YOUNG.fullmatch(sense.gloss):  # WordNet does not file a kitten under cats
                found[young[1]] = RELATED
        for word in modifiers:
            found[word if wordnet.shares(word)[NOUN] < 0.5 else MODIFIER + word] = EXACT
        found |= dict.fromkeys((head, wordnet.base_form(head, NOUN) or head, label), EXACT)
        return {word: fit for word, fit in found.items() if fit}

    def _of_attribute(self, attribute: str) -> dict[str, float]:
        senses = wordnet.senses(attribute, ADJECTIVE)[:1]
        if wordnet.shares(attribute)[NOUN] > 0.5:
            senses += wordnet.senses(attribute, NOUN)[:1]
        synonyms = {word for sense in senses for word in sense.words if _is_common(word, sense)}
        return dict.fromkeys(synonyms - self.attributes - self.heads, RELATED) | {attribute: EXACT}


@cache
def is_kind(attribute: str) -> bool:
    """Whether it is one of WordNet's top kinds, such as "animal" or "person"."""
    return any(sense.field == "thing" for sense in wordnet.senses(attribute, NOUN)[:1])


@cache
def is_value_of(word: str, aspect: str) -> bool:
    """Whether the word names a colour, a shape, a size and so on."""
    wider = [parent for sense in wordnet.senses(word, NOUN)[:COMMON_SENSES] for parent in sense.ancestors()]
    wider += [noun for sense in wordnet.senses(word, ADJECTIVE)[:1] for noun in sense.related(wordnet.ATTRIBUTE)]
    return any(aspect in sense.words for sense in wider)
