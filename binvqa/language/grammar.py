"""Phrases as regular expressions over word classes (the letters in labels.py), and appendix G.2's summary."""

import re
from collections.abc import Sequence

from binvqa.language import wordlists
from binvqa.language.labels import AUXILIARY, COMMA, DETERMINER, POSSESSIVE, Word

_MODIFIED_NOUN = r"(?:[JC](?:[&,]{1,2}(?=[JC]))?R*+)*+N++"  # "big, red and white ball"
_FULL = rf"(?:D++R*+)?{_MODIFIED_NOUN}(?:S(?:{_MODIFIED_NOUN})?)*+"  # "the old man's red hat"
_HEADLESS = r"D*+C++|D++R*+JC?|D++"  # "these two", "the other", "both"
SIMPLE_PHRASE = rf"(?>{_FULL}|P(?:S{_MODIFIED_NOUN})?|{_HEADLESS})"
_WITH_OF = rf"{SIMPLE_PHRASE}(?:O{SIMPLE_PHRASE})*+"  # "a bottle of wine"
PHRASE = rf"{_WITH_OF}(?:(?:,{_WITH_OF})*+,?&{_WITH_OF})*+"  # "the man, the boy and the dog"

NOUN_PHRASE = re.compile(PHRASE)
PREPOSITIONAL_PHRASE = re.compile(rf"R*I+O?(?:{PHRASE}|J)")  # "next to the tree", "in red"

_UNKEPT = (DETERMINER, AUXILIARY, POSSESSIVE, COMMA)  # Stanford's det, aux, cop and punct, and the possessive's case


def end_of(pattern: re.Pattern[str], kinds: str, start: int) -> int:
    """Where the phrase that begins at `start` ends; `start` itself if none begins there."""
    match = pattern.match(kinds, start)
    return match.end() if match else start


def summary(words: Sequence[Word]) -> str:
    """The words that carry meaning."""
    return " ".join(word.text for word in words if word.kind not in _UNKEPT and word.text not in wordlists.FILLERS)


def name(phrase: Sequence[Word]) -> str:
    """A noun phrase's summary. A determiner stays where it is the head: "this", "any of them"."""
    texts = [word.text for word in phrase]
    kept = summary(phrase)
    if kept.startswith("of ") and "of" in texts[1:]:
        return f"{texts[texts.index('of') - 1]} {kept}"
    return kept or "".join(texts[-1:])
