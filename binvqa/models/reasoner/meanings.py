"""What a test or a link means before training, and the keys under which training adjusts that."""

from itertools import pairwise
from typing import NamedTuple

from binvqa.language import english, wordnet
from binvqa.models.reasoner.names import MODIFIER, is_value_of
from binvqa.models.reasoner.priors import FACING, KNOWN_WORDS, POSTURES, PROPERTIES, RELATIONS, SWING, Weights
from binvqa.models.reasoner.programs import Link, Test
from binvqa.models.reasoner.vocabulary import FAMILIAR, Vocabulary

TRUST = "trust"  # the log-odds that the scene can settle a question with these words in it
_NAMED = 6.0  # a name or an attribute, as the scenes write it
_PLACED = 3.5  # a synonym, a kind, a place or a posture
_ABSENT = 0.8  # a thing that no training scene has
_OPEN = -2.0  # a word that training may or may not find a meaning for
_STRANGE = -3.0  # a word that training hardly saw


class Meaning(NamedTuple):
    keys: tuple[str, ...]
    weights: Weights
    names: tuple[str, ...] = ()  # words that fit an object by its name, or a relation by its


def meaning_of_test(test: Test, vocabulary: Vocabulary, symbols: list[str]) -> Meaning:
    meaning = _test(test, vocabulary, symbols)
    said_of = [f"{test.subject}: {' '.join(test.words)}"] if test.subject else []
    return meaning._replace(keys=(*meaning.keys, *said_of))


def _test(test: Test, vocabulary: Vocabulary, symbols: list[str]) -> Meaning:
    if test.aspect:
        return _aspect(test.words[0], symbols if test.words[0] != "color" or vocabulary.has_colours else [])
    if len(test.words) > 1:
        return _phrase(test.words, vocabulary)
    (word,) = test.words
    neighbours = {f"{test.before} <{word}>": test.before, f"<{word}> {test.after}": test.after}
    keys = (word, *(key for key, neighbour in neighbours.items() if neighbour))
    names = (word, MODIFIER + word) if test.after else (word,)
    if word in PROPERTIES and word not in vocabulary.written:
        return Meaning(keys, PROPERTIES[word] | {TRUST: _NAMED if word == english.THING else _PLACED})
    if word in POSTURES and word not in vocabulary.written:
        placed = {"always": 4.0, "body": -SWING / 2 - 4} if test.after else {}  # "sitting on" mostly says where
        return Meaning(keys, POSTURES[word] | placed | {TRUST: _PLACED})
    if word in vocabulary.things or test.novel or word in vocabulary.settings:
        trust = _NAMED if word in vocabulary.written or test.novel else _PLACED
        is_colour = word in vocabulary.names.attributes and is_value_of(word, "color")
        if word in vocabulary.vague or (is_colour and not vocabulary.has_colours):
            trust = _OPEN
        elif test.before in vocabulary.names.heads and word in vocabulary.names.heads:  # "baby deer"
            keys, trust = (*keys, "a compound"), _OPEN
        return Meaning(keys, {"always": -SWING / 2, TRUST: trust}, names)
    if word in ("side", "half") or (word in english.ASPECTS and (word != "color" or vocabulary.has_colours)):
        return Meaning(keys, {"always": SWING / 2, TRUST: _PLACED})
    if vocabulary.uses[word] >= FAMILIAR:
        if test.after:  # "the little girl" mostly just describes her
            return Meaning((*keys, "a familiar modifier"), {"always": 2.0, TRUST: _OPEN + 1})
        return Meaning((*keys, *vocabulary.synonym_keys(word)), {"always": -1.5, TRUST: _OPEN})
    senses = wordnet.senses(word, wordnet.NOUN)
    if senses and senses[0].field and wordnet.shares(word)[wordnet.NOUN] > 0.5 and not test.after:
        # A thing that no scene has had is not in this one either. But any person may be a mother or a doctor.
        trust = _OPEN if senses[0].field == "person" else _ABSENT
        return Meaning(("a strange noun", f"a strange {senses[0].field}"), {"always": -SWING / 2, TRUST: trust})
    return Meaning(("a strange word",), {"always": 2.0, TRUST: _STRANGE})


def _keys(words: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*words, *map(" ".join, pairwise(words)), f"[{' '.join(words)}]"]))


def _phrase(words: tuple[str, ...], vocabulary: Vocabulary) -> Meaning:
    keys, content = _keys(words), [word for word in words if word not in english.PREPOSITIONS]
    if content and content[-1] in vocabulary.settings and words[0] in ("in", "at", "inside"):
        return Meaning(keys, {"always": -SWING / 2, TRUST: _PLACED}, (content[-1],))
    if words[0] in POSTURES and words[1:] in (("down",), ("up",)):
        return _test(Test(words[:1]), vocabulary, [])
    is_facing = RELATIONS.get(words[0]) == RELATIONS["face"]
    if content and set(content) <= KNOWN_WORDS and (is_facing or words[0] in english.PREPOSITIONS):
        places = FACING if is_facing else PROPERTIES
        if place := next((word for word in content if word in places and word != english.THING), None):
            return Meaning(keys, places[place] | {TRUST: _PLACED})
    if all(map(vocabulary.is_known, words)):
        return Meaning(keys, {TRUST: _OPEN})
    return Meaning((*keys, "a strange phrase"), {TRUST: _STRANGE})


def _aspect(aspect: str, symbols: list[str]) -> Meaning:
    weights = {"always": -4.0, TRUST: _OPEN}
    for symbol in symbols:
        role, _, word = symbol.partition(" ")
        if role == "name" if aspect == "kind" else role in ("name", "is") and is_value_of(word, aspect):
            weights |= {symbol: 8.0, TRUST: _PLACED}
    return Meaning((f"which {aspect}",), weights)


def meaning_of_link(link: Link, vocabulary: Vocabulary) -> Meaning:
    keys, names = _keys(link), (" ".join(link),)
    content = [word for word in link if word not in english.PREPOSITIONS]
    known = [word for word in (*content, *reversed(link)) if word in RELATIONS]
    relation = RELATIONS[known[0]] if known else None
    is_stated = names[0] in vocabulary.stated
    if relation and (relation.placing or set(content) <= RELATIONS.keys()):
        trust = relation.trust if set(content) <= KNOWN_WORDS | english.GRAMMATICAL_WORDS else _OPEN
        if is_stated or (vocabulary.counts.has_containers and relation.weights.keys() & {"holds", "inside"}):
            trust = max(trust, _PLACED)
        return Meaning(keys, relation.weights | {TRUST: trust}, names)
    if is_stated:
        return Meaning(keys, {"always": -SWING / 2, TRUST: _PLACED}, names)
    # Whatever one thing does to another, it is more likely near it.
    weights = {name: weight / 4 for name, weight in (relation or RELATIONS["near"]).weights.items()}
    if all(map(vocabulary.is_known, link)):
        return Meaning(keys, weights | {TRUST: _OPEN}, names)
    return Meaning((*keys, "a strange link"), weights | {TRUST: _STRANGE}, names)
