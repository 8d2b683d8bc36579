"""The auxiliary that opens a question says which verbs may follow. These rules make the word classes agree with it."""

import re

from binvqa.language import wordlists
from binvqa.language.labels import (
    ADJECTIVE,
    DETERMINER,
    EDGE,
    LIKELY,
    NOUN,
    PARTICIPLE,
    PRONOUN,
    VERB,
    Word,
    classes,
)

_SURE_VERBS = frozenset({"look", "seem", "appear", "have"})


def agree_with_opening(words: list[Word]) -> None:
    if words and words[0].text in wordlists.DO_AND_MODALS:
        _supply_verb(words)
    elif words and words[0].text in wordlists.BE:
        _remove_finite_verbs(words)


def _supply_verb(words: list[Word]) -> None:
    """An opening "does" or modal needs a plain verb. Without one, the likeliest word after a noun becomes it."""
    if early := re.match("XD+V(?=[JN])", classes(words)):
        words[early.end() - 1].kind = NOUN
    kinds = re.split("M|(?<=..)T|(?<=[IOV])W", classes(words))[0]
    if re.search("[VX]", kinds[2:]):
        return
    candidates = [
        word
        for i, word in enumerate(words[2 : len(kinds)], start=2)
        if (word.kind in "NJEGR" or word.text == "like")
        and (kinds[i - 1] in "NPRC" or (kinds[i - 1] == ADJECTIVE and (NOUN in kinds[:i] or i == len(kinds) - 1)))
    ]
    if candidates:
        max(candidates, key=lambda word: (word.text in _SURE_VERBS, word.verb_score)).kind = VERB


def _remove_finite_verbs(words: list[Word]) -> None:
    """An opening "is" takes no second finite verb, so "leaves" in "Are there leaves ...?" is a noun."""
    for i, (before, word, after) in enumerate(zip(words, words[1:], [*words[2:], EDGE], strict=False), start=1):
        if word.kind in "MWTX":
            return
        if word.kind != VERB or before.kind == PRONOUN or word.text in _SURE_VERBS:
            continue
        # A plain verb may still be real: "watching the kids play", or a slip such as "Is the bird avoid the sun?"
        has_subject = before.text in wordlists.ANIMATE and after.kind != ADJECTIVE
        has_subject = has_subject and not re.match("[^G]*I[^G]*$", classes(words[:i]))
        if word.text.endswith("s") or not (has_subject or after.kind == DETERMINER):
            word.kind = PARTICIPLE if before.kind == NOUN and word.adjective_score > LIKELY else NOUN
