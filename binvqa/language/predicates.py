"""Splits what follows the subject into R and S (appendix G.3)."""

import re
from itertools import pairwise

from binvqa.language import wordlists
from binvqa.language.grammar import NOUN_PHRASE, PHRASE, end_of, name, summary
from binvqa.language.labels import (
    ADJECTIVE,
    AUXILIARY,
    CLAUSE_MARKER,
    PLAUSIBLE,
    PREPOSITION,
    RELATIVE,
    VERB,
    Word,
    classes,
)

# Runs of words that belong to R although they hold a noun or a determiner.
_RELATION_IDIOMS = re.compile(
    r"\b(?:(?:in|on|at|to) (?:the )?(?:front|top|left|right)(?: side)? of|in back of|(?<=having )fun with"
    r"|(?:left|right) of|side by side|the same(?= as |$)|a (?:little|bit)(?= too)"
    r"|(?:all )?the way(?= (?:on|in|up|down|to|open|closed)\b)|(?:this|that)(?= close| far))"
)
_OBJECT = re.compile(rf"{PHRASE}(?:I{PHRASE})*")  # "the cat off the stool"


def split_predicate(words: list[Word]) -> tuple[str, str]:
    """R is everything before the first noun phrase, and S is that phrase."""
    words = _without_padding(words)
    _widen_relation(words)
    kinds = classes(words).split(CLAUSE_MARKER)[0]
    for start in range(len(kinds)):
        if end_of(NOUN_PHRASE, kinds, start) > start:
            return _relation(words[:start]), name(words[start : end_of(_OBJECT, kinds, start)])
        if kinds[start] == RELATIVE and start:  # "interested in what she is doing"
            return _relation(words[:start]), words[start].text if words[start].text != "that" else ""
    return _relation(words[: len(kinds)]), ""


def _relation(words: list[Word]) -> str:
    return summary([word for word in words if word.kind != RELATIVE])


def _without_padding(words: list[Word]) -> list[Word]:
    """Drops "going to be", and the subject of an inner clause ("look like he is running")."""
    texts, kinds = [word.text for word in words], classes(words)
    if texts[:3] == ["going", "to", "be"]:
        return words[3:]
    inner = re.match("(?:W?|V[IM]+)(P)R*[XVE]", kinds)
    if inner and (kinds[0] != VERB or texts[1] in ("like", "as")):
        return [word for word in words[: inner.start(1)] if word.kind != CLAUSE_MARKER] + words[inner.end(1) :]
    return words


def _widen_relation(words: list[Word]) -> None:
    """Reclasses the words that belong to R although they look like a noun phrase or an auxiliary."""
    for before, word in pairwise(words):
        if word.text == "be" and before.text == "to":
            word.kind = VERB
        if (word.text, word.kind) == ("that", CLAUSE_MARKER):  # "worried that the baby will fall" is about the baby
            word.kind = AUXILIARY
    kinds = classes(words)
    if kinds.startswith("NG"):  # "Are they arm wrestling?"
        words[0].kind = ADJECTIVE
    if re.fullmatch("R*N", kinds) and words[-1].adjective_score > PLAUSIBLE:  # "Is the dog alert?"
        words[-1].kind = ADJECTIVE
    text = " ".join(word.text for word in words)
    for match in _RELATION_IDIOMS.finditer(text):
        start = text.count(" ", 0, match.start())
        if not NOUN_PHRASE.search(classes(words[:start])):
            for word in words[start : start + match[0].count(" ") + 1]:
                word.kind = AUXILIARY if word.text in wordlists.ARTICLES else PREPOSITION
