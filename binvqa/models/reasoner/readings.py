"""The ways to read a row of phrases, each as a program. Training learns which of them a data set means.

A reading says of each phrase which earlier one it hangs on, and in what role. The priors are rules of thumb of English.
"""

from enum import StrEnum
from itertools import takewhile
from typing import NamedTuple

from binvqa.language import english
from binvqa.models.reasoner.phrases import Phrase, Sentence
from binvqa.models.reasoner.programs import Choice, Link
from binvqa.models.reasoner.vocabulary import Vocabulary

READINGS = 40  # kept for a sentence
UNLIKELY = 7.0  # log-odds below the best reading's at which one is dropped
ROOT = -1
DESCRIBING_LINKS = ((), ("of",), ("as",))


class Role(StrEnum):
    RELATES = "relates"  # its noun phrase is another object: "near a dog"
    DESCRIBES = "describes"  # it is a property of its host: "on the floor", "is a puppy"
    CONTAINS = "contains"  # "two cups in each crate" is about each crate
    VARIES = "varies"  # "cups of two colours"
    CONTENTS_VARY = "contents vary"  # "a crate of two colours"
    STACKED = "stacked"  # "between", from top to bottom
    COMPARES = "compares"  # "than dogs"


class Place(NamedTuple):
    host: int
    role: Role
    link: Link
    conjunction: str = ""
    negated: bool = False
    partner: int = ROOT  # the phrase that it is joined to by its conjunction


class Reading(NamedTuple):
    places: tuple[Place, ...]  # by phrase
    choice: Choice
    open: tuple[int, ...]  # the phrases that the next one can hang on, outermost first


def readings(sentence: Sentence, vocabulary: Vocabulary, present: frozenset[str]) -> list[Reading]:
    """The likeliest first. `present` are words for things that training never saw."""
    first = sentence.phrases[0]
    found = [Reading((Place(ROOT, Role.RELATES, (), negated=first.negated),), Choice(), (0,))]
    for number, phrase in enumerate(sentence.phrases[1:], 1):
        named = [any(w in vocabulary.things or w in present for w in either.split("|")) for either in phrase.words]
        is_setting = phrase.head in vocabulary.settings and phrase.link[-1:] in (["in"], ["at"])
        longer = []
        for reading in found:
            for place, attachment in _places(sentence, number, reading):
                host = sentence.phrases[place.host].head if place.host != ROOT else ""
                roles = _roles(phrase, place, named, sentence)
                for role, prior in [(Role.DESCRIBES, 0.0)] if is_setting and place.host != ROOT else roles:
                    link = " ".join(place.link)
                    kind = f"{any(named)} {(phrase.quantifier or english.SOME).said}"
                    keys = (f"{role} {link} {kind}", f"{role} ? {phrase.head}", f"{host} {role} {link} {phrase.head}")
                    choice = Choice(
                        (*reading.choice.keys, *attachment.keys, *keys, f"{host} {role} {link} {kind}"),
                        reading.choice.prior + attachment.prior + prior,
                    )
                    still_open = reading.open[: reading.open.index(place.host) + 1] if place.host != ROOT else ()
                    opens = (number,) if role in (Role.RELATES, Role.STACKED, Role.CONTAINS) or not still_open else ()
                    longer.append(Reading((*reading.places, place._replace(role=role)), choice, still_open + opens))
        longer.sort(key=lambda reading: -reading.choice.prior)
        found = [r for r in longer[:READINGS] if r.choice.prior > longer[0].choice.prior - UNLIKELY]
    return found


def _has_verb(following: list[Phrase]) -> bool:
    return bool(following) and following[0].finite and not (following[0].relative or following[0].conjunction)


def _places(sentence: Sentence, number: int, reading: Reading) -> list[tuple[Place, Choice]]:
    phrase, link = sentence.phrases[number], tuple(sentence.phrases[number].link)
    if phrase.clause or phrase.asks:
        return [(Place(ROOT, Role.RELATES, (), phrase.conjunction, phrase.negated), Choice())]
    found = []
    if phrase.conjunction and not (link or phrase.finite or phrase.relative):  # it is a second "a dog" in "near a dog"
        partners = dict.fromkeys([number - 1, *reversed(reading.open)])
        for distance, partner in enumerate(partners):
            twin = reading.places[partner]
            negated = twin.negated != phrase.negated
            place = Place(twin.host, Role.RELATES, twin.link, phrase.conjunction, negated, partner)
            is_alike = bool(sentence.phrases[partner].quantifier) == bool(phrase.quantifier)
            prior = -1.0 * distance + is_alike + 2 * (sentence.phrases[partner].head == phrase.head)
            if twin.host == ROOT and _has_verb(sentence.phrases[number + 1 :]):  # "... and the dog is asleep"
                prior += 1.5 if sentence.phrases[0].clause else 4.0
            found.append((place, Choice((f"joined {twin.role} {' '.join(twin.link)}", f"joined {distance}"), prior)))
        return found
    is_last = all(later.conjunction for later in takewhile(lambda p: not p.asks, sentence.phrases[number + 1 :]))
    has_predicate = any(p.finite and not p.relative for p in sentence.phrases[reading.open[0] + 1 : number])
    is_predicate = (phrase.finite and not phrase.relative) or (sentence.inverted and is_last and not has_predicate)
    for distance, host in enumerate(reversed(reading.open)):
        is_subject = host == reading.open[0]
        if phrase.conjunction:
            prior = 0.0 if host == reading.places[-1].host else -2.0
        elif is_predicate and not sentence.phrases[reading.open[0]].clause:
            prior = 0.0 if is_subject else -2.5
        else:
            prior = -1.0 * distance
        way = f"{phrase.conjunction} {phrase.finite} {phrase.relative} {distance} {is_subject}"
        keys = (f"hangs {way}", f"hangs {' '.join(link)} {distance} {is_subject}")
        found.append((Place(host, Role.RELATES, link, phrase.conjunction, phrase.negated), Choice(keys, prior)))
    return found


def _roles(phrase: Phrase, place: Place, named: list[bool], sentence: Sentence) -> list[tuple[Role, float]]:
    """`named` tells of each word of the phrase whether it is known to fit some object."""
    quantifier, is_named = phrase.quantifier or english.SOME, any(named)
    is_counted = quantifier[:3] != english.SOME[:3]
    if place.host == ROOT:
        return [(Role.RELATES, 0.0)]
    if place.link[:1] == ("than",) and phrase.has_noun and any(other.compares for other in sentence.phrases):
        return [(Role.COMPARES, 0.0)]
    if not phrase.has_noun:
        return [(Role.DESCRIBES, 0.0)]
    if phrase.head in english.ASPECTS and not is_named and (is_counted or {"same", "different"} & set(phrase.words)):
        has_plural_host = sentence.phrases[place.host].plural
        return [(Role.VARIES, 0.0 if has_plural_host else -2.0), (Role.CONTENTS_VARY, -1.0)]
    if place.link[-1:] == ("between",) and place.partner == ROOT:
        return [(Role.RELATES, 0.0), (Role.STACKED, -2.5)]
    if not place.link:
        if is_counted and not phrase.finite and quantifier.high:
            return [(Role.RELATES, 0.0)]
        if phrase.finite or not phrase.quantifier or place.partner != ROOT:
            return [(Role.DESCRIBES, 0.0)]
        return [(Role.RELATES, 0.0), (Role.DESCRIBES, 2.0 if sentence.inverted and not phrase.relative else -2.0)]
    refers = is_named or is_counted or phrase.head in english.ANAPHORS or phrase.head == english.THING
    roles = [(Role.RELATES, 0.0)]
    if phrase.head in english.ASPECTS and place.link in (*DESCRIBING_LINKS, ("in",)):  # "of blue colour"
        return [(Role.DESCRIBES, 0.0)]
    if not refers or place.link in DESCRIBING_LINKS:
        is_definite = quantifier.said in ("the", "", "its", "any")
        roles.append((Role.DESCRIBES, 1.0 if is_definite and not refers else -1.0))
    elif not is_counted and is_named and not named[-1]:  # "at a table corner"
        roles.append((Role.DESCRIBES, -4.0))
    if place.link in (("in",), ("inside",)) and place.host == 0 and sentence.phrases[0].clause:
        roles.append((Role.CONTAINS, 2.0 if quantifier.kind == "every" or quantifier.low == quantifier.high else -1.0))
    return roles
