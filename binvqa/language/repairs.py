"""Corrects word classes. The model learnt from statements, and reads "Is the dog drinking water?" as one long noun."""

from binvqa.language import wordlists
from binvqa.language.labels import (
    ADJECTIVE,
    ADVERB,
    AUXILIARY,
    CLAUSE_MARKER,
    DETERMINER,
    EDGE,
    INFINITIVE_TO,
    ING_FORM,
    LIKELY,
    NOUN,
    NUMBER,
    OF,
    PARTICIPLE,
    PLAUSIBLE,
    POSSESSIVE,
    PREPOSITION,
    PRONOUN,
    RELATIVE,
    VERB,
    Word,
)
from binvqa.language.verbs import agree_with_opening

_ADVERBS = wordlists.PLACE_ADVERBS | wordlists.FILLERS
_MODIFIER_LABELS = ("amod", "compound")
_BEFORE_INFINITIVE = frozenset(
    {"about", "able", "trying", "want", "wants", "wanting", "likely", "start", "ready", "supposed"}
)
_NUMBER_BOUNDS = {("more", "than"), ("less", "than"), ("fewer", "than"), ("at", "least"), ("at", "most")}


def repair(words: list[Word]) -> list[Word]:
    """Changes the classes in place, left to right, so each rule sees the corrected word before it."""
    padded = [EDGE, *words, EDGE]
    for rule in (_closed_class, _inside_noun_phrase, _after_noun, _compound):
        for before, word, after in zip(padded, words, padded[2:], strict=False):
            word.kind = rule(before, word, after) or word.kind
    for first, second, number in zip(words, words[1:], words[2:], strict=False):
        if number.kind == NUMBER and (first.text, second.text) in _NUMBER_BOUNDS:
            first.kind = second.kind = NUMBER
    agree_with_opening(words)
    return words


def _closed_class(before: Word, word: Word, after: Word) -> str | None:
    """Function words whose class their neighbours decide."""
    text = word.text
    if before is EDGE and text in wordlists.AUXILIARIES:
        return AUXILIARY
    if text == "to":
        needed = PLAUSIBLE if before.text == "going" else LIKELY
        if after.kind == NOUN and (after.verb_score > needed or before.text in _BEFORE_INFINITIVE):
            after.kind = VERB
        return INFINITIVE_TO if after.kind in (VERB, AUXILIARY) or word.kind == INFINITIVE_TO else PREPOSITION
    if (text, after.text) in (("side", "by"), ("friends", "with")) and before.kind != DETERMINER:
        return ADVERB
    if (text, after.text) == ("each", "other"):
        after.kind = NOUN
        return ADJECTIVE
    if text in ("so", "as", "before", "after") and after.text in wordlists.SUBJECT_PRONOUNS - {"it"}:
        return CLAUSE_MARKER
    if text == "her":
        owns = after.kind in (NOUN, ADJECTIVE, NUMBER) or after.text in wordlists.SIDES
        return DETERMINER if owns else None
    if text == "that" and word.kind != DETERMINER:
        if before.kind == AUXILIARY or before.kind in (PREPOSITION, OF):
            return DETERMINER
        return RELATIVE if before.kind in (NOUN, PRONOUN) else CLAUSE_MARKER
    if before.text in wordlists.ARTICLES:
        return None
    if text in _ADVERBS and word.kind != PREPOSITION:
        return ADVERB
    if text in wordlists.PREPOSITIONS and text != "of":
        return PREPOSITION
    if text in ("next", "close", "right", "left") and after.text in ("to", "by", "of", "next"):
        return ADVERB if before.text not in ("far", "on", "to") else None
    if text in ("this", "that", "her", "his") and after.text in ("age", "size") and before.kind == NOUN:
        return OF  # "a baby this age"
    return None


def _inside_noun_phrase(before: Word, word: Word, after: Word) -> str | None:
    """What follows an article is a noun or leads to one."""
    opened = (
        before.text in wordlists.ARTICLES
        or before.kind == POSSESSIVE
        or (before.text, before.kind) == ("her", DETERMINER)
    )
    modified = before.kind == ADJECTIVE and before.label in _MODIFIER_LABELS
    if word.text in wordlists.SIDES and (opened or before.text in ("far", "in", "on")):
        return ADJECTIVE if after.kind == NOUN and not _is_ing_verb(after) and opened else NOUN
    worn = (before.text == "in" and _is_ing_verb(after)) or (before.text.startswith("wear") and after.kind in "I$")
    if word.text in wordlists.COLOURS and worn:
        return NOUN
    if before.kind == AUXILIARY and word.kind in (VERB, ING_FORM) and after.kind == VERB:
        return NOUN  # "Does stretching hurt?"
    if word.kind in (ING_FORM, PARTICIPLE):
        leads_on = after.kind in (NOUN, ADJECTIVE)
        if word.text in wordlists.ING_NOUNS and (opened or modified):
            return NOUN
        if opened or before.text == "there":
            return ADJECTIVE if leads_on else NOUN if opened else None
        if leads_on and word.label in _MODIFIER_LABELS and before.kind not in (NOUN, PRONOUN):
            return ADJECTIVE
    if word.kind in (VERB, AUXILIARY) and word.text not in wordlists.BE and (opened or modified):
        return NOUN
    if opened and word.kind in (ADVERB, PREPOSITION) and after.kind not in (ADJECTIVE, PARTICIPLE, ADVERB):
        return ADJECTIVE if after.kind == NOUN else NOUN
    if word.kind in (ADJECTIVE, VERB) and word.text in wordlists.ANIMATE and before.kind != INFINITIVE_TO:
        return NOUN
    return None


def _after_noun(before: Word, word: Word, after: Word) -> str | None:
    """A predicate is often tagged as the end of its subject."""
    if word.kind != NOUN or before.kind not in (NOUN, PRONOUN, ADVERB, NUMBER, VERB):
        return None
    if before.kind == VERB and after.kind == NOUN:  # "have training wheels"
        return None
    if _is_ing_verb(word) or (word.text.endswith("ing") and after.kind == DETERMINER):
        return ING_FORM
    if word.text in wordlists.STATES or (word.text in wordlists.COLOURS and after.kind != NOUN and before.kind != VERB):
        return ADJECTIVE
    if before.kind == NOUN and word.adjective_score > LIKELY and after.kind in "IO$":
        return ADJECTIVE
    return None


def _compound(before: Word, word: Word, after: Word) -> str | None:
    return NOUN if {(before.text, word.text), (word.text, after.text)} & wordlists.COMPOUNDS else None


def _is_ing_verb(word: Word) -> bool:
    return word.text.endswith("ing") and word.text not in wordlists.ING_NOUNS
