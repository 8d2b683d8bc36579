"""Finds P: where the subject starts, and where the predicate takes over."""

import re

from binvqa.language import wordlists
from binvqa.language.grammar import NOUN_PHRASE, PHRASE, PREPOSITIONAL_PHRASE, end_of
from binvqa.language.labels import ADJECTIVE, AUXILIARY, ING_FORM, NOUN, Word, classes

_EMPTY_SUBJECTS = wordlists.DEMONSTRATIVES | {"it"}
_MAIN_VERB = re.compile(r"R*(?<![TW&])[VX]")
_PREDICATE = re.compile(rf"R*(?:[JGEVX]|{PHRASE})|[RI]+$")
_RELATIVE_CLAUSE = re.compile(rf"(?:W(?:{PHRASE})?(?:XR*[GEJ]?|[VE])|(?:{PHRASE})XR*[GE]|P[VE])(?:I(?=DJ*N+$|J))?")
_LATE_PREDICATE = re.compile(r"[DR]?J(?:[IOT]|$)|DJ*N+$")
_MANNERS = frozenset({"all", "alone", "asleep", "barefoot", "naked", "this", "that"})  # "sitting on the sofa alone"
_CLAUSE_OBJECTS = re.compile(rf"(?:{PHRASE})?(?:R*I+O?{PHRASE})*")


def split_subject(words: list[Word]) -> tuple[list[Word], list[Word]]:
    """The subject, and the words after it."""
    opening = words[0].text if words and words[0].kind == AUXILIARY else ""
    words = words[1:] if opening else words
    if (introduced := _after_empty_subject(words, opening)) is not None:
        words, opening = introduced, "there"
    kinds = classes(words)
    first = NOUN_PHRASE.search(kinds)  # G.2: drop all before the first noun or pronoun
    if not first:
        return words[:1], words[1:]
    start, end = first.span()
    if words[start].text in _EMPTY_SUBJECTS and kinds[start:end] in ("DJ", "DRJ"):  # "Is that | safe?"
        end = start + 1
    # "Are they all asleep?": the quantifier is in neither slot.
    if end < len(words) - 1 and words[end].text in ("else", "both", "all", "each") and kinds[end + 1] != "O":
        words, kinds = words[:end] + words[end + 1 :], kinds[:end] + kinds[end + 1 :]
    verb = _MAIN_VERB.search(kinds, end_of(_RELATIVE_CLAUSE, kinds, end))
    if verb and (opening in wordlists.DO_AND_MODALS or not opening):
        end = verb.start() if "M" not in kinds[end : verb.start()] else end
    elif opening != "there":
        end = _end_before_predicate(words, start, end)
    return words[start:end], words[end:]


def _after_empty_subject(words: list[Word], opening: str) -> list[Word] | None:
    """In "Is there a cat ...?" and "Is it night time?", the words from the real subject on."""
    texts, kinds = [word.text for word in words], classes(words)
    if not texts or (texts[0] != "there" and texts[0] not in _EMPTY_SUBJECTS):
        return None
    copula = re.match(r".R*(?:[VGEJ]?T)?X+", kinds)  # "Does there seem to be", "It is"
    start = copula.end() if copula else 1
    if texts[0] == "there":
        return words[start:]
    if not copula and opening not in wordlists.BE:
        return None
    if re.match(r"R*D+R*[JC&,]*N", kinds[start:]) or (
        (copula or texts[0] == "it") and re.match(r"R*[JC]*N", kinds[start:])
    ):
        return [word for word in words[start:] if word.text not in ("outside", "out") or word is not words[-1]]
    return None


def _end_before_predicate(words: list[Word], start: int, end: int) -> int:
    """After "is", nothing marks the end of the subject: it takes every phrase that still leaves a predicate."""
    kinds = classes(words)
    if end == len(words):
        return _split_last_noun(words, start, end)
    if late := re.match("J+N+(?=R*[GJ])", kinds[end:]):  # "the baby gray cat | playing"
        end += late.end()
    reach = end
    while (further := end_of(PREPOSITIONAL_PHRASE, kinds, reach)) > reach:
        reach = further
        if _PREDICATE.match(kinds, reach) and not PREPOSITIONAL_PHRASE.match(kinds, reach):
            return reach if kinds[end] == "I" or kinds[reach] != ING_FORM else end
        if reach < len(words) and _only_identifies(words[end:reach]) and kinds[reach] in "IR":
            end = reach  # "the man on the left | near the dog"
    if (clause := end_of(_RELATIVE_CLAUSE, kinds, end)) > end:
        stops = (end_of(_CLAUSE_OBJECTS, kinds, clause), end_of(NOUN_PHRASE, kinds, clause), clause)
        return next((stop for stop in stops if stop < len(words)), end)
    return _end_of_participle_clause(words, end) if kinds[end] in "GE" else end


def _end_of_participle_clause(words: list[Word], start: int) -> int:
    """In "Is the man sitting on the sofa happy?", where "happy" is; `start` if the participle is the predicate."""
    kinds = classes(words)
    end = end_of(_CLAUSE_OBJECTS, kinds, start + 1)
    if end in (start + 1, len(words)) or words[end].text in _MANNERS:
        return start
    if kinds[start + 1] == "I":
        return end if _LATE_PREDICATE.match(kinds, end) else start
    return end if (words[start].label, words[end].label, kinds[end]) == ("acl", "root", ADJECTIVE) else start


def _only_identifies(phrase: list[Word]) -> bool:
    last = phrase[-1].text
    return last in wordlists.SIDES or last in wordlists.COLOURS or phrase[0].text == "with"


def _split_last_noun(words: list[Word], start: int, end: int) -> int:
    """A question needs a predicate, so one long noun phrase ("Is the season summer?") holds it at its end."""
    kinds = classes(words[start:end])
    if not re.search("NN$", kinds):
        if "O" in kinds and words[start].text not in wordlists.DEMONSTRATIVES:  # "Is the painting | of a lady?"
            return start + kinds.rindex("O") - (kinds[: kinds.rindex("O")].endswith("NN"))
        if not (kinds.endswith("JN") and words[start].text == "the"):
            return end
    nouns = range(start + len(kinds.rstrip(NOUN)), end - 1)
    subjects = [
        i
        for i in nouns
        if words[i].label.startswith("nsubj") or words[i].text in wordlists.ANIMATE or words[i].text.endswith("s")
    ]
    if not subjects and words[start].text in wordlists.DEMONSTRATIVES:
        return end  # "Is this ice cream?"
    last = words[-1]
    if last.text.endswith("ing") and last.text not in ("spring", "morning", "evening"):
        last.kind = ING_FORM
        return end - 1
    return subjects[-1] + 1 if subjects else end - 1
