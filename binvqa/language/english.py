"""The English that `reasoner` knows before it sees any data: numbers, quantifiers and other grammatical words."""

import re
from typing import NamedTuple

from binvqa.language import wordlists

MANY = 10_000  # no upper bound
_NUMBER_WORDS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty"""
NUMBERS = {word: str(number) for number, word in enumerate(_NUMBER_WORDS.split())} | {"thirty": "30", "dozen": "12"}

NEGATIONS = frozenset({"not", "never"})
CONJUNCTIONS = {"and": "and", "but": "and", "while": "and", "plus": "and", "or": "or", "nor": "nor", ",": ","}
RELATIVES = frozenset({"that", "which", "who", "where", "whose"})
PREPOSITIONS = wordlists.PREPOSITIONS | {"as", "than", "up", "down", "out", "away", "including", "alongside"}
# Nouns and adjectives that are part of a preposition when "of", "to" or "from" follows.
PLACE_WORDS = frozenset({"left", "right", "front", "next", "close", "far", "adjacent", "closer", "farther", "closest"})
ARTICLES = frozenset({"a", "an", "the"})
THING = "thing"
# Nouns for a dimension on which things differ, as in "two colours".
ASPECTS = frozenset({"color", "shape", "size", "kind", "material", "pattern"})
ANAPHORS = frozenset({"it", "them", "him", "itself", "each-other"})


class Quantifier(NamedTuple):
    kind: str  # count, every, most, more, fewer or as-many
    low: int = 1
    high: int = MANY
    said: str = ""  # its words, with N for a number
    loose: bool = False  # a bare number, which may also mean "at least"
    only: bool = False
    after_article: bool = False


_OF = r"(?: of)?(?: (?:the|these|those|his|her|their|its))?"
_ARTICLE = r"an?|the|this|that|these|those|his|her|their|its|my|your|our|another"
# A pattern, and the quantifier for the numbers in it. The first that fits is taken.
_QUANTIFIERS = [
    (re.compile(rf"(?:an? |the )??(?P<only>only )?(?P<said>{pattern})(?: of (?:the|these|those)(?: \d+)?)? "), make)
    for pattern, make in (
        (r"between (\d+) and (\d+)", lambda low, high: Quantifier("count", low, high)),
        (r"(\d+) (?:or|to) (\d+)", lambda low, high: Quantifier("count", low, high)),
        (r"(?:at least|no (?:fewer|less) than|minimum of) (\d+)", lambda n: Quantifier("count", n)),
        (r"(?:at most|no more than|up to|maximum of) (\d+)", lambda n: Quantifier("count", 0, n)),
        (r"more than (\d+)", lambda n: Quantifier("count", n + 1)),
        (r"(?:fewer|less) than (\d+)", lambda n: Quantifier("count", 0, n - 1)),
        (r"exactly (\d+)", lambda n: Quantifier("count", n, n)),
        (rf"all{_OF} (\d+)", lambda n: Quantifier("every", n)),
        (r"(\d+)", lambda n: Quantifier("count", n, n, loose=n > 0)),
        (rf"both{_OF}", lambda: Quantifier("every", 2)),
        (rf"(?:all|each|every)(?: 1)?{_OF}", lambda: Quantifier("every")),
        (r"(?:no|none|neither)", lambda: Quantifier("count", 0, 0)),
        (r"(?:multiple|several|few)", lambda: Quantifier("count", 2)),
        (r"(?:many|lots? of|bunch of|plenty of)", lambda: Quantifier("count", 4)),
        (rf"(?<!the )most{_OF}", lambda: Quantifier("most")),
        (r"more(?= .*than)", lambda: Quantifier("more")),
        (r"(?:fewer|less)(?= .*than)", lambda: Quantifier("fewer")),
        (r"as-many", lambda: Quantifier("as-many")),
        (rf"(?:at least |exactly )?(?:{_ARTICLE}|any|some)", lambda: Quantifier("count")),
        (r"only", lambda: Quantifier("count", only=True)),
    )
]
SOME = Quantifier("count")


def quantifier_at(words: list[str]) -> tuple[Quantifier, int] | None:
    """The quantifier or article that these words start with, and how many words it takes."""
    if words[0] not in _QUANTIFIER_WORDS and not words[0].isdigit():
        return None
    text = " ".join(words) + " "
    for pattern, make in _QUANTIFIERS:
        if match := pattern.match(text):
            found = make(*(min(int(number[:9]), MANY - 1) for number in match.groups()[2:]))
            only, partitive = found.only or bool(match["only"]), " of " in match[0]
            said = re.sub(r"\d+", "1" if found.low == 1 else "N", match["said"]) + (" of" if partitive else "")
            details = {"loose": found.loose and not only, "after_article": words[0] in ARTICLES}
            return found._replace(said=said, only=only, **details), len(match[0].split())  # type: ignore[arg-type]
    return None


_QUANTIFIER_WORDS = frozenset(word for pattern, _ in _QUANTIFIERS for word in re.findall("[a-z-]{2,}", pattern.pattern))
_QUANTIFIER_WORDS |= {"a", "lots"}
GRAMMATICAL_WORDS = (
    _QUANTIFIER_WORDS - {"said"}
    | {
        *NUMBERS,
        *NEGATIONS,
        *CONJUNCTIONS,
        *RELATIVES,
        *PREPOSITIONS,
        *PLACE_WORDS,
        *ANAPHORS,
        "there",
        "else",
        "if",
        "absent",
    }
    | wordlists.AUXILIARIES
    | wordlists.BE
    | wordlists.SUBJECT_PRONOUNS
    | wordlists.INDEFINITE_PRONOUNS
    | wordlists.QUESTION_WORDS
    | wordlists.CLAUSE_MARKERS
)
