"""Appendix G.1: a raw question becomes one plain clause for the parser."""

import re
import unicodedata

from binvqa.language import wordlists
from binvqa.language.text import MAX_QUESTION_CHARACTERS

_BARE_CONTRACTION = re.compile(r"\b(is|are|was|were|do|does|did|has|have|had|could|would|should|must|ca|wo|ai)nt\b")
_EXPANSIONS = {"can't": "can not", "cannot": "can not", "won't": "will not", "ain't": "is not", "n't": " not"}
_EXPANSIONS |= {"'re": " are", "'ll": " will", "'ve": " have"}
_CONTRACTION = re.compile("(?:" + "|".join(_EXPANSIONS) + r")\b")
_MISSPELT_ITS = re.compile(r"\b(in|on|of|with|for|to|from|at|by|have|has|\w+ing) it's\b")
_PRONOUN_IS = re.compile(r"\b(he|she|it|that|there|who|what)'s\b")
_WORD = re.compile(r"[a-z0-9]+(?:[-:][a-z0-9]+)*(?:'s\b|(?<=s)'(?= ))?|,")
OR_NOT = re.compile(r",? (?:yes )?or not?\W*$")

_PICTURE = r"(?:the|this) (?:picture|image|scene|photo|photograph|pic)"
_FRAME = re.compile(
    rf"(?: (?:shown|seen|featured|pictured|depicted))? (?:in|from) {_PICTURE}(?! frame| on | above | over |'s)\b"
    r"|(?<=\w) (?:not|never|right now)\b|(?: ,)? do you (?:think|guess)\b"
)
_LEAD_IN = re.compile(
    r"(?:(?:do|would|can|could) (?:you|we) (?:think|believe|say|suppose|guess|tell)"
    r"|(?:does|do|did) (?:it|this) (?:look|seem|appear)(?= like| as | that| the )"
    r"|is it (?:possible|likely|true|probable)(?= that| the | this | s?he | they ))"
    r"(?: like| as if| as though| if| whether| that(?= the | an? | this | s?he | they | it | there | some))? "
)
_LOOKS_LIKE_A = re.compile(r"^does (?:it|this) (?:look|seem) like (?=an? (?!.* (?:is|will|has|was) ))")
_YOU_SEE = re.compile(r"^(?:can|do|could) (?:you|we|i|one) see ")
_COMMON_OPENINGS = ("is", "are", "does", "do", "will", "did", "can", "could", "would", "should", "has", "were")
_ASIDES = wordlists.PREPOSITIONS | {"if", "when", "based", "judging", "given", "according", "considering", "assuming"}


def plain_words(question: str) -> list[str]:
    """Lower-case words and commas, with contractions spelt out. Hyphens and possessives stay in their words."""
    text = re.sub("[’‘`´]", "'", question[:MAX_QUESTION_CHARACTERS])
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).lower()
    text = _BARE_CONTRACTION.sub(r"\1n't", OR_NOT.sub("", text))
    text = _CONTRACTION.sub(lambda match: _EXPANSIONS[match[0]], text)
    text = _MISSPELT_ITS.sub(r"\1 its", text)
    return _WORD.findall(_PRONOUN_IS.sub(r"\1 is", text))


def main_clause(words: list[str]) -> list[str]:
    """Drops what comes before the question proper: "In this scene, ...", "If it rains will ..."."""
    openers = wordlists.AUXILIARIES | wordlists.QUESTION_WORDS
    words = _spell_opening(words)
    if not words or words[0] in openers - {"when"}:
        return words
    for i in range(1, len(words)):
        if words[i - 1] == "," and words[i] in openers:
            return words[i:]
    if words[0] in _ASIDES - {"when"} and wordlists.QUESTION_WORDS.isdisjoint(words):
        for i in range(2, len(words) - 2):
            if words[i] in wordlists.AUXILIARIES and words[i + 1] in wordlists.SUBJECT_OPENERS:
                return words[i:]
    return words


def _spell_opening(words: list[str]) -> list[str]:
    """Where a question has no auxiliary, a first word that is one slip from one ("Dose the", "In the") was it."""
    has_auxiliary = not (wordlists.AUXILIARIES - {"have"}).isdisjoint(words) or words[:1] == ["have"]
    if has_auxiliary or len(words) < 3 or words[1] not in wordlists.SUBJECT_OPENERS:
        return words
    if words[0] in ("all", "yes", "how", "who", "why") or (words[0] == "where" and words[1] in wordlists.ARTICLES):
        return words
    meant = next((word for word in _COMMON_OPENINGS if _one_slip_apart(words[0], word)), words[0])
    return [meant, *words[1:]]


def _one_slip_apart(typed: str, meant: str) -> bool:
    """A letter changed, added or dropped, or the letters out of order."""
    if len(typed) == len(meant):
        return sorted(typed) == sorted(meant) or sum(a != b for a, b in zip(typed, meant, strict=True)) == 1
    short, long = sorted((typed, meant), key=len)
    return any(long[:i] + long[i + 1 :] == short for i in range(len(long)))


def clean(question: str) -> str:
    """The main clause without "not", "in the picture", "do you think" and the like."""
    text = _FRAME.sub("", " ".join(main_clause(plain_words(question))))
    text = _LOOKS_LIKE_A.sub("is it ", text.removeprefix("yes "))
    if lead_in := _LEAD_IN.match(text):
        text = text[lead_in.end() :]
    return sentence(_YOU_SEE.sub("is there ", text))


def sentence(text: str) -> str:
    """Capitalised and ending in a question mark, as the parser expects."""
    return text.replace(" ,", ",").capitalize() + "?"
